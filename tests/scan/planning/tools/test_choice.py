"""From a repository's files to the version that its box gets."""

import json

import pytest

from cujo_sandbox.tools.tool import Tool, ToolError
from cujo_service.scan.ecosystems.interface import Need
from cujo_service.scan.model.ids import ProjectId
from cujo_service.scan.planning.plan import Plan
from cujo_service.scan.planning.tools.choice import Chooser
from cujo_service.scan.planning.tools.toolset import Toolset
from cujo_service.scan.request import ScanRequest
from cujo_service.settings.scan import ScanSettings
from tests.scan.shapes import as_on_windows

RELEASES = {
    "python": ["3.14.1", "3.13.5", "3.12.9", "3.12.1", "3.11.9", "3.8.20", "3.7.12"],
    "node": ["24.1.0", "22.9.0", "20.11.1", "18.20.0", "16.20.0"],
    "postgresql": ["17.2", "16.4"],
}


class Shelf:
    """A store with a fixed list of releases."""

    def __init__(self, held=(), is_reachable=True):
        self._held, self._is_reachable = dict(held), is_reachable

    def at_hand(self, name):
        return [Tool(name, self._held[name])] if name in self._held else []

    def obtainable(self, name):
        if not self._is_reachable:
            raise ToolError("no route")
        return RELEASES.get(name, [])

    def get(self, name, version, progress):
        return Tool(name, version)


def python(required=""):
    return {"pyproject.toml": f'[project]\nname = "a"\nrequires-python = "{required}"\n', "test_a.py": ""}


def node(**fields):
    return {"package.json": json.dumps({"scripts": {"test": "node --test"}, **fields})}


def workflow(version):
    steps = [{"uses": "actions/setup-python@v5", "with": {"python-version": version}}, {"run": "pytest"}]
    return {".github/workflows/ci.yml": json.dumps({"on": "push", "jobs": {"test": {"steps": steps}}})}


@pytest.fixture
def toolset(commits, change_of):
    def choose(before, after=(), side="head", **shelf):
        base, head, _ = change_of(before, dict(after))
        plan = Plan.of(ScanRequest(commits, "run", base.commit, head.commit, base.commit), ScanSettings())
        return Toolset.choose(plan.wanted(side), Shelf(**shelf), lambda _: None)

    return choose


def versions(toolset):
    return list(toolset.environment().tools.values())


@pytest.mark.parametrize(
    ("files", "version"),
    [
        (python(), "3.12.9"),
        (python(">=3.13"), "3.13.5"),
        (python() | {".python-version": as_on_windows("# Ours.\n3.12.1\n3.8\n")}, "3.12.1"),
        (python() | {".tool-versions": as_on_windows("nodejs 20\npython 3.11.9 3.8 # ours\n")}, "3.11.9"),
        (python() | {"mise.toml": as_on_windows('[tools]\npython = [{version = "3.13"}]\n')}, "3.13.5"),
        (python() | {"mise.toml": "[tools", ".python-version": "pypy3.10"}, "3.12.9"),
        (python("<3.14") | workflow("3.x") | {".python-version": "3.8"}, "3.13.5"),
        (python() | workflow("3.13") | {".cujo.yml": "tools: {python: 3.11}"}, "3.11.9"),
        (node(), "22.9.0"),
        (node(engines={"node": ">=18"}) | {".nvmrc": "lts/iron\n"}, "20.11.1"),
        (node(devEngines={"runtime": [{"name": "bun"}, {"name": "node", "version": "^24"}]}), "24.1.0"),
        (node(volta={"node": "18.20.0"}), "18.20.0"),
    ],
    ids=range(12),
)
def test_the_version_is_the_one_that_the_repository_states(toolset, files, version):
    chosen = toolset(files)
    assert (versions(chosen), list(chosen.skipped())) == ([version], [])


@pytest.mark.parametrize(
    ("after", "version"),
    [
        (python(">=3.13"), "3.13.5"),
        ({".python-version": "3.14"}, "3.14.1"),
        ({".python-version": "3.8"}, "3.11.9"),
        (workflow("3.14"), "3.14.1"),
        ({".cujo.yml": "tools: {python: 3.14}"}, "3.11.9"),
    ],
    ids=range(5),
)
def test_a_change_chooses_its_own_version_by_its_manifests_or_its_job(toolset, after, version):
    before = python() | workflow("3.11")
    assert (versions(toolset(before, after)), versions(toolset(before, after, "base"))) == ([version], ["3.11.9"])


@pytest.mark.parametrize(("required", "version"), [(">=3.9", "3.11.2"), (">=3.12", "3.12.9")])
def test_a_tool_at_hand_is_used_if_it_fits(toolset, required, version):
    assert versions(toolset(python(required), held={"python": "3.11.2"})) == [version]


@pytest.mark.parametrize(
    ("files", "used"),
    [
        ({".python-version": "3.13.0"}, "3.13.5"),
        (workflow("3.6"), "3.8.20"),
        ({".cujo.yml": "services: [postgres:12]"}, "16.4"),
    ],
    ids=range(3),
)
def test_a_near_version_stands_in_and_is_on_record(toolset, files, used):
    chosen = toolset(python() | files)
    [skipped] = chosen.skipped()
    assert chosen.readiness(ProjectId("pypi")).ok
    assert skipped.reason.endswith(f"cannot be had, so {used} was used")


@pytest.mark.parametrize(
    ("files", "label", "nearest", "remedy"),
    [
        (python(">=3.99"), ProjectId("pypi"), "3.14.1", "Allow it in pyproject.toml."),
        (node() | {".nvmrc": "16"}, ProjectId("npm"), "18.20.0", 'Name `tools: {node: "18.20.0"}` in `.cujo.yml`.'),
    ],
    ids=range(2),
)
def test_a_version_that_cannot_be_had_names_the_nearest(toolset, files, label, nearest, remedy):
    outcome = toolset(files).readiness(label)
    assert (outcome.ok, outcome.obstacle.remedy) == (False, remedy)
    assert outcome.obstacle.text.endswith(f"cannot be had. The nearest that can is {nearest}.")


def test_a_store_that_cannot_be_reached_is_the_cause(toolset):
    assert (
        toolset(python(), is_reachable=False).readiness(ProjectId("pypi")).obstacle.text
        == "Python cannot be had: no route."
    )


def test_the_environment_says_where_it_was_read(toolset):
    found = toolset(python(">=3.9") | workflow("3.13") | {".cujo.yml": "services: postgres"}).environment()
    assert (found.tools, found.services) == ({"python": "3.13.5", "postgresql": "17.2"}, ("postgresql",))
    assert found.read_from == (".cujo.yml", ".github/workflows/ci.yml", "pyproject.toml")


@pytest.mark.parametrize(
    ("is_reachable", "condition", "version"), [(True, "", "3.12.9"), (False, "", "3.8.20"), (True, "<3.9", "3.8.20")]
)
def test_an_old_version_that_is_in_the_store_is_taken_only_for_want_of_the_usual(is_reachable, condition, version):
    shelf = Shelf(is_reachable=is_reachable)
    shelf.at_hand = lambda name: [Tool(name, "3.8.20", stored=True)]
    assert Chooser("python", [Need("python", condition)], shelf, print).choose().tool.version == version


@pytest.mark.parametrize("alias", ["latest", "current", "node"])
def test_nodes_latest_is_the_newest_that_can_be_had_whatever_the_box_has(alias):
    needs = [Need("node", alias, ".nvmrc", is_preference=True)]
    shelf = Shelf({"node": "22.9.0"})
    assert Chooser("node", needs, shelf, lambda _: None).choose().tool.version == "24.1.0"
