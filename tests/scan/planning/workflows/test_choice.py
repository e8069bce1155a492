import json

import pytest
from hypothesis import given

from cujo_service.scan.ecosystems.python.descriptor import PYTHON
from cujo_service.scan.ecosystems.rust.descriptor import RUST
from cujo_service.scan.planning.workflows.choice import Workflows
from cujo_service.scan.planning.workflows.deadline import Deadline
from tests.scan.shapes import as_on_windows, few, fields, quickly

CI = ".github/workflows/ci.yml"
PLAIN = "on: [pull_request]\njobs:\n  test:\n    env: {V: 3.10}\n    steps:\n      - run: |\n          pytest\n"


def job(name, run="pytest", **more):
    return {name: {"env": {"JOB": name}, "steps": [{"run": run}], **more}}


@pytest.fixture
def chosen(tree_with):
    def choose(jobs, folder="", on="pull_request"):
        tree = tree_with({CI: json.dumps({"on": on, "jobs": jobs}), "api/pyproject.toml": "[project]\n"})
        return Workflows(tree).recipe(PYTHON, folder).variables.get("JOB")

    return choose


@pytest.mark.parametrize(
    ("jobs", "expected"),
    [
        (job("lint", "ruff check") | job("build"), "build"),
        (job("test-e2e") | job("build") | job("unit-tests"), "unit-tests"),
        (job("test", **{"runs-on": "windows-latest"}), None),
        (job("test", **{"runs-on": ["self-hosted", "macOS"]}), None),
        (job("test", **{"runs-on": {"labels": "windows-8-cores"}}), None),
        (job("test", **{"runs-on": "${{ matrix.os }}"}, strategy={"matrix": {"os": ["macos", "ubuntu"]}}), "test"),
        (job("test", **{"if": "github.event_name == 'schedule'"}), None),
        (job("test", **{"if": "needs.changes.outputs.python == 'true'"}), "test"),
        (job("test", **{"if": "github.actor == 'bot'"}) | job("test-all"), "test-all"),
        (job("test", "npm test"), None),
        (job("all", "pytest tests/integration") | job("longer", "pytest tests/unit"), "longer"),
    ],
)
def test_the_job_is_the_one_that_tests_a_pull_request_on_linux(chosen, jobs, expected):
    assert chosen(jobs) == expected


@pytest.mark.parametrize("place", ["job", "step"])
def test_a_job_that_tests_a_special_build_is_not_followed(tree_with, place):
    env = {"env": {"RUSTFLAGS": "--cfg loom"}}
    special = {"steps": [{"run": "cargo test", **(env if place == "step" else {})}], **(env if place == "job" else {})}
    tree = tree_with({CI: json.dumps({"on": "push", "jobs": {"test": special} | job("stable", "cargo test")})})
    assert Workflows(tree).recipe(RUST, "").variables == {"JOB": "stable"}


@pytest.mark.parametrize(("on", "expected"), [({"push": {}}, "test"), (["schedule", "release"], None)])
def test_a_workflow_for_other_events_is_not_followed(chosen, on, expected):
    assert chosen(job("test"), on=on) == expected


@pytest.mark.parametrize(("uses", "servers"), [("acme/ci/plugins-ci-redis.yml@v5", ["redis"]), ("./redis-ci.yml", [])])
def test_another_repositorys_workflow_is_known_only_by_its_name(tree_with, uses, servers):
    tree = tree_with({CI: json.dumps({"on": "push", "jobs": {"test": {"uses": uses}}})})
    recipe = Workflows(tree).recipe(PYTHON, "")
    assert ([each.tool for each in recipe.services], len(recipe.skipped)) == (servers, len(servers))


def test_each_project_has_its_own_job_or_one_above_it(chosen):
    jobs = job("a", "cd api && pytest") | job("bb", "cd tests && pytest")
    assert [chosen(jobs, ""), chosen(jobs, "api"), chosen(jobs, "web"), chosen(job("c"), "web")] == [
        "bb",
        "a",
        None,
        "c",
    ]


@pytest.mark.parametrize(
    "text", [as_on_windows(PLAIN), PLAIN.encode("utf-16"), "# Ours.\n---\n\n" + PLAIN], ids=range(3)
)
def test_a_file_as_people_save_it_means_the_same(tree_with, text):
    recipe = Workflows(tree_with({CI: text})).recipe(PYTHON, "")
    assert (recipe.variables, recipe.job.rows[0].steps[0].step.script) == ({"V": "3.10"}, "pytest\n")


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("jobs: [", "not valid YAML"),
        ("#" * 600_000, "larger than 512 KB"),
        ("a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)), "past Cujo's limit"),
        (f"a: &a {'x' * 200_000}\nb: [{'*a, ' * 10_000}]", "past Cujo's limit"),
    ],
    ids=range(4),
)
def test_a_bad_file_is_on_record_and_hides_no_other(tree_with, text, reason):
    with quickly():
        workflows = Workflows(tree_with({".github/workflows/a.yml": text, CI: PLAIN}))
    [skipped] = workflows.skipped()
    assert (skipped.path, reason in skipped.reason) == (".github/workflows/a.yml", True)
    assert workflows.recipe(PYTHON, "").read_from == (CI,)


def test_reading_that_takes_too_long_is_given_up_and_on_record(tree_with):
    workflow = json.dumps(
        {"on": "push", "jobs": {f"t{number}": {"steps": [{"run": "./a.sh\n" * 100}] * 20} for number in range(30)}}
    )
    with quickly():
        recipe = Workflows(tree_with({CI: workflow, "a.sh": "./a.sh\n" * 100}), Deadline(0.2)).recipe(PYTHON, "")
    assert (recipe.job, [each.what for each in recipe.skipped]) == (None, ["the workflows"])


@few
@given(fields("env", "if", "uses", "with", "run", "shell", "defaults", "strategy", "matrix", "runs-on", "${{ a }}"))
def test_a_workflow_of_any_shape_can_be_read(tree_with, part):
    jobs = {"a": part | {"steps": [part, "", {"run": "pytest"}]}, "b": [part]}
    workflows = Workflows(tree_with({CI: json.dumps(part | {"on": "push", "jobs": jobs}, ensure_ascii=False)}))
    workflows.recipe(PYTHON, "")
