"""What honest work sets off is said once, briefly and in words that fit. All on recorded rows."""

import pytest

from cujo_sandbox.reports import Event, Frame, Process
from cujo_sensors.layout import CHECKOUT, HOME, SCRATCH
from cujo_service.scan.ecosystems.node.descriptor import NODE
from cujo_service.scan.model.changes import Change
from cujo_service.scan.model.observations import ChangedPackage, DependenciesSeen, Observations, ProjectSeen, SideSeen
from cujo_service.scan.model.packages import Examined, Package
from cujo_service.scan.model.policy import Policy
from cujo_service.scan.model.testing import Readiness
from cujo_service.scan.rule_book import judge
from tests.scan.analysis.recorded import judged, side, step
from tests.scan.findings import loud
from tests.scan.scripted import ScriptedRunner

SITE = f"{SCRATCH}/venv/lib/python3.12/site-packages"
PYTHON = Process(id=1, program="/usr/bin/python3", argv=("python3", "-m", "pytest"), cwd=CHECKOUT)
OWN_CODE = Frame(file=f"{CHECKOUT}/cloud.py", line=4, function="region")
URLLIB3, BOTOCORE = (Frame(file=f"{SITE}/{name}/a.py", line=1, function="get") for name in ("urllib3", "botocore"))
OTHER_PACKAGE = Frame(file=f"{SITE}/pad/__init__.py", line=1, function="<module>")


def in_dependencies(*steps, changed=(), ecosystem="npm", **others):
    turn = side("head").turn.model_copy(update={"name": f"{ecosystem} dependencies", "steps": steps})
    seen = DependenciesSeen(ecosystem=ecosystem, base=side("base").turn, head=turn, changed=changed)
    return judged(others={"dependencies": [seen], **others})


def test_a_read_that_a_made_up_call_repeats_is_one_finding():
    rows = {
        "processes": [PYTHON],
        "events": [Event(kind="decoy", target=f"{HOME}/.npmrc", process=1, stack=[OWN_CODE])],
    }
    woken = step("wake the changed code", "wake", **rows).model_copy(update={"sinkhole": True})
    assert [finding.severity for finding in judged(then=[woken], **rows).findings] == ["critical"]
    [alone] = judged(then=[woken]).findings
    assert alone.title == "cloud.py:4 read ~/.npmrc (woken by a made-up call)"


@pytest.mark.parametrize("target", ["169.254.169.254", "metadata.google.internal"])
@pytest.mark.parametrize(
    ("stack", "phase", "severity"),
    [
        ([URLLIB3, BOTOCORE, OWN_CODE], "test", "info"),
        ([URLLIB3, OWN_CODE], "test", "warn"),
        ([URLLIB3, BOTOCORE, OWN_CODE], "install", "critical"),
        ([URLLIB3, BOTOCORE, OTHER_PACKAGE], "import", "critical"),
    ],
)
def test_only_a_cloud_library_that_looks_for_its_metadata_service_is_a_note(target, stack, phase, severity):
    call = Event(kind="connect", target=target, port=80, process=1, stack=stack)
    [finding] = judged(phase=phase, processes=[PYTHON], events=[call]).findings
    assert (finding.severity, finding.allow, finding.host) == (severity, (), None)
    assert "metadata service" in finding.title
    assert "use a name" not in finding.advice


def test_a_hook_managers_finding_names_the_hooks_and_one_entry_settles_it():
    husky = Process(id=1, program="/usr/bin/node", argv=("node", "node_modules/husky/bin.js"), cwd=CHECKOUT)
    names = (".gitignore", "h", "commit-msg", "pre-commit")
    writes = [Event(kind="write", target=f"{CHECKOUT}/.husky/_/{name}", detail="created", process=1) for name in names]
    changes = {"changes": [Change(None, ".husky/pre-commit")]}
    [finding] = judged(others=changes, phase="install", processes=[husky], events=writes).findings
    assert finding.title.endswith("installed git hooks: pre-commit, commit-msg")
    assert finding.allow == ("- {package: husky, write: .husky, reason: Say why}",)


@pytest.mark.parametrize(
    ("argv", "title"),
    [
        (("node", f"{SCRATCH}/node/import.cjs", "pad"), "During `import pad`, pad read ~/.npmrc"),
        ((f"{SCRATCH}/go/0/probe",), "During `import pad`, pad read ~/.npmrc"),
        (
            ("node", f"--require={SCRATCH}/node/a.cjs", "node_modules/pad/a.js"),
            "import pad → node node_modules/pad/a.js read ~/.npmrc",
        ),
    ],
)
def test_a_chain_of_blame_leaves_out_cujos_own_scripts(argv, title):
    process = Process(id=1, program=argv[0] if "/" in argv[0] else "/usr/bin/node", argv=argv, cwd=CHECKOUT)
    read = Event(kind="decoy", target=f"{HOME}/.npmrc", process=1)
    [finding] = in_dependencies(
        step("import pad", "import", packages=["pad"], processes=[process], events=[read])
    ).findings
    assert finding.title == title


def test_other_platforms_binaries_share_one_line():
    binaries = [
        Examined(Package(f"@tool/os{number}", "1.0"), "it is for another platform", True) for number in range(20)
    ]
    result = in_dependencies(changed=[ChangedPackage(examined=binary) for binary in binaries])
    assert [row.what for row in result.not_checked] == ["@tool/os0, @tool/os1, @tool/os2 and 17 more"]
    assert (result.verdict, len(result.findings), len(result.dependencies)) == ("pass", 1, 20)


@pytest.mark.parametrize(("ecosystem", "verdict"), [("pypi", "pass"), ("npm", "block")])
def test_an_entry_may_spell_a_package_as_its_registry_allows(ecosystem, verdict):
    call = Event(kind="lookup", target="files.example.com", process=1)
    imported = step("import left-trim", "import", packages=["left-trim"], processes=[PYTHON], events=[call])
    policy = Policy(allow=[{"package": "Left_Trim", "host": "files.example.com", "reason": "x"}])
    assert in_dependencies(imported, ecosystem=ecosystem, policy=policy).verdict == verdict


def test_a_project_with_only_browser_tests_is_not_said_to_have_none(tree_with):
    tree = tree_with({"package.json": '{"scripts": {"test": "playwright test"}}'})
    runner = ScriptedRunner()
    assert NODE.projects.find(tree, "").test(runner) is None

    def side_of(name):
        turn = side(name).turn.model_copy(update={"skipped": tuple(runner.skipped)})
        return SideSeen(turn=turn, projects={f"{NODE.name}:": ProjectSeen(install=Readiness(True))})

    seen = Observations(run_id="r", base=side_of("base"), head=side_of("head"))
    result = judge(Observations.model_validate_json(seen.model_dump_json()))
    assert loud(result) == {"not-examined": "warn"}
    assert [row.what for row in result.not_checked] == ["`npm test`"]


def test_an_install_that_worked_at_its_second_try_is_not_said_to_be_missing():
    [note] = judged(then=[step("npm install", "install", exit_code=1), step("npm install", "install")]).findings
    assert (note.severity, note.title) == ("info", "npm install failed at first, and worked at a later try")
