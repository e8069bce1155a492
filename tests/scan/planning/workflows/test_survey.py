import json

import pytest

from cujo_sensors.layout import CHECKOUT
from cujo_service.scan.ecosystems.node.descriptor import NODE
from cujo_service.scan.planning.workflows.choice import Workflows
from tests.scan.shapes import as_on_windows, quickly

ACTION = """\
inputs: {version: {default: "3.9"}, what: {default: tables}}
runs:
  steps:
    - {uses: actions/setup-python@v5, with: {python-version: "${{ inputs.version }}"}}
    - run: ./make ${{ inputs.what }}
"""


def needs(recipe):
    return [(each.tool, each.versions) for each in recipe.needs]


def scripts(recipe):
    return [read.step.script for read in recipe.job.rows[0].steps if read.step.script]


def skipped(recipe):
    return [f"{each.what}: {each.reason}" for each in recipe.skipped]


@pytest.mark.parametrize(
    ("uses", "inputs", "expected"),
    [
        ("actions/setup-python@v5", {"python-version": "3.9\n3.12\n"}, ("python", "3.12")),
        ("Actions/Setup-Node@v4", {"node-version": "lts/*"}, ("node", "lts/*")),
        ("actions/setup-node@v4", {"node-version-file": "./.nvmrc"}, ("node", "v20")),
        ("actions/setup-go@v5", {"go-version-file": "go.mod"}, ("go", "")),
        ("dtolnay/rust-toolchain@1.80", {}, ("rust", "1.80")),
        ("dtolnay/rust-toolchain@master", {"toolchain": "stable"}, ("rust", "stable")),
    ],
)
def test_a_set_up_action_names_a_version(follow, uses, inputs, expected):
    recipe = follow({"uses": uses, "with": inputs}, files={".nvmrc": as_on_windows("# Ours.\n\nv20\n")})
    assert (needs(recipe), skipped(recipe)) == ([expected], [])


def test_other_rows_versions_serve_too(follow):
    python = {"uses": "actions/setup-python@v5", "with": {"python-version": "${{ matrix.py }}"}}
    recipe = follow(python, {"uses": "astral-sh/setup-uv@v6"}, strategy={"matrix": {"py": ["3.9", "3.13", "pypy3.11"]}})
    assert needs(recipe) == [("python", "3.13 || 3.9")]


@pytest.mark.parametrize(
    "command",
    [
        "uv run --python=${{ matrix.py }} --isolated -- pytest",
        "uv sync -p python${{ matrix.py }}",
        "uv python install ${{ matrix.py }}",
    ],
)
def test_uv_is_given_the_python_that_it_would_download(follow, command):
    recipe = follow({"uses": "astral-sh/setup-uv@v6"}, command, strategy={"matrix": {"py": ["3.9", "3.13"]}})
    assert needs(recipe) == [("python", "3.13 || 3.9")]


def test_a_tool_that_is_set_up_after_the_tests_is_not_theirs(follow):
    later = {"uses": "actions/setup-python@v5", "with": {"python-version": "3.9"}}
    assert needs(follow("pytest", last=later)) == []


def test_a_local_action_is_followed(follow):
    recipe = follow({"uses": "./ci", "with": {"version": "3.12"}}, files={"ci/action.yml": ACTION})
    assert (needs(recipe), scripts(recipe)) == ([("python", "3.12")], ["./make tables", "pytest"])


@pytest.mark.parametrize("matrix", ["${{ fromJSON(needs.a.outputs.b) }}", {"py": "${{ fromJSON(needs.a.outputs.b) }}"}])
def test_a_computed_matrix_is_unknown_and_not_empty(follow, matrix):
    recipe = follow(strategy={"matrix": matrix}, env={"PY": "${{ matrix.py }}"})
    assert (recipe.variables, skipped(recipe)) == ({}, ["the variable PY: it needs a computed matrix"])


def test_system_packages_come_from_the_store(follow):
    assert needs(follow("sudo apt-get update && sudo A=b apt-get -y install libpq-dev git")) == [("postgresql", "")]


@pytest.mark.parametrize(
    ("step", "files"),
    [
        ({"uses": "./"}, {"action.yml": "runs: {steps: [uses: ./, uses: ./]}"}),
        ("./a.sh", {"a.sh": "./a.sh\n"}),
        ("./a.sh", {"a.sh": "make x\n" * 300, "Makefile": "a: b\n" * 1_000}),
        ("echo A=" + " " * 60_000 + "b", {}),
        ({"run": "./fill", "env": {f"A{number}": "${{ env.BIG }}." for number in range(3_000)}}, {}),
    ],
    ids=range(5),
)
def test_loops_and_repeats_cost_little(follow, step, files):
    with quickly():
        recipe = follow(step, files=files, env={"BIG": "x" * 30_000})
    rows = recipe.job.rows if recipe.job else ()
    assert sum(len(value) for row in rows for read in row.steps for value in read.step.env.values()) < 100_000


@pytest.mark.parametrize(
    ("step", "record"),
    [
        ({"name": "Fill", "run": "./fill ${{ secrets.KEY }}"}, 'the step "Fill": it needs secrets.KEY'),
        ({"run": "./fill", "env": {"A": "${{ vars.REGION }}"}}, 'the step "./fill": it needs vars.REGION'),
        ({"run": "./fill", "if": "vars.FILL == 'yes'"}, 'the step "./fill": it needs vars.FILL'),
        ("sudo apt-get install -y libodd-dev make", "the system packages libodd-dev: "),
        ({"uses": "acme/odd@v1"}, "the action acme/odd: "),
        ({"uses": "actions/download-artifact@v4"}, "it needs what another job built"),
        ({"uses": "actions/checkout@v4", "with": {"repository": "acme/data"}}, "the repository acme/data"),
    ],
)
def test_what_a_step_will_not_get_is_on_record(follow, step, record):
    [found] = skipped(follow(step))
    assert record in found


def test_a_secret_is_empty_and_a_configuration_variable_stays_unset(follow):
    env = {
        "KEY": "${{ secrets.KEY }}",
        "ZONE": "${{ vars.ZONE }}",
        "PIP_INDEX_URL": "a",
        "https_proxy": "b",
        "PATH": "c",
    }
    recipe = follow(last={"run": "C=3 D=$HOME pytest", "env": {"E": "${{ github.workspace }}"}}, env=env)
    assert (recipe.variables, recipe.test_variables) == ({"KEY": ""}, {"C": "3", "E": CHECKOUT})
    assert skipped(recipe) == ["the variable KEY: it needs secrets.KEY", "the variable ZONE: it needs vars.ZONE"]


def test_a_container_gives_its_version_and_variables(follow):
    recipe = follow(container={"image": "python:3.11-slim", "env": {"A": "1", "B": "1"}}, env={"B": "2"})
    assert (needs(recipe), recipe.variables) == ([("python", "3.11")], {"A": "1", "B": "2"})
    assert "the container acme/ci" in skipped(follow(container="acme/ci"))[0]


@pytest.mark.parametrize(
    ("last", "files"),
    [
        ("./ci.sh", {"ci.sh": "./fill\npytest -x\n"}),
        ("scripts/ci", {"scripts/ci": as_on_windows("#!/usr/bin/env bash\nset -e\n./fill\n\npytest \\\n -x\n")}),
        ("make", {"Makefile": ".PHONY: all\nall:\n\t./fill\n\tpytest -x\nother:\n\t./other\n"}),
        ("make A=b", {"Makefile": ".DEFAULT_GOAL := all\nother:\n\t./other\nall:\n\t./fill\n\tpytest -x\n"}),
        ("make check", {"Makefile": as_on_windows("RUN ?= pytest\ncheck: db # all\n\t@$(RUN) -x\ndb:\n\t./fill\n")}),
        ("./run-tests.rb", {"run-tests.rb": "#!/usr/bin/ruby\n"}),
        ("timeout 600 pytest", {}),
    ],
)
def test_a_step_that_reaches_the_tests_by_a_script_is_kept_as_written(follow, last, files):
    assert scripts(follow(last=last, files=files)) == [last]


@pytest.mark.parametrize(
    ("last", "is_partial"),
    [("pytest tests", False), ("pytest ${{ matrix.part }}", True), ("pytest -k ${{ matrix.part }}", True)],
)
def test_one_row_of_split_tests_is_not_all_of_them(follow, last, is_partial):
    files = {"a/test_a.py": "", "b/test_b.py": ""}
    assert follow(last=last, strategy={"matrix": {"part": ["a", "b"]}}, files=files).job.is_partial == is_partial


@pytest.mark.parametrize(
    ("command", "is_partial"),
    [("npm run test", False), ("npm test", False), ("npm test -- --shard 1/2", True), ("PART=a npm test", True)],
)
def test_a_job_that_runs_the_detected_command_leaves_nothing_to_add(tree_with, command, is_partial):
    jobs = {"test": {"steps": [{"run": command}]}, "other": {"steps": [{"run": "npm run test:slow"}]}}
    files = {
        ".github/workflows/ci.yml": json.dumps({"on": "push", "jobs": jobs}),
        "package.json": json.dumps({"scripts": {"test": "jest", "test:slow": "jest slow"}}),
    }
    assert Workflows(tree_with(files)).recipe(NODE, "").job.is_partial == is_partial


def test_the_row_that_runs_is_the_one_for_the_version_that_the_box_has(follow):
    python = {"uses": "actions/setup-python@v5", "with": {"python-version": "${{ matrix.py }}"}}
    job = follow(python, last="tox -e py${{ matrix.py }}", strategy={"matrix": {"py": ["3.12", "3.14"]}}).job
    chosen = [job.row_for({"python": version}).steps[-1].step.script for version in ("3.12.4", "3.14.0", "3.9.1")]
    assert chosen == ["tox -e py3.12", "tox -e py3.14", "tox -e py3.14"]
