import pytest

from cujo_sensors.layout import CHECKOUT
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


def setup(recipe):
    return [(each.folder, each.script) for each in recipe.setup]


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


def test_a_tool_that_is_set_up_after_the_tests_is_not_theirs(follow):
    later = {"uses": "actions/setup-python@v5", "with": {"python-version": "3.9"}}
    assert needs(follow("pytest", last=later)) == []


def test_a_local_action_is_followed(follow):
    recipe = follow({"uses": "./ci", "with": {"version": "3.12"}}, files={"ci/action.yml": ACTION})
    assert (needs(recipe), setup(recipe)) == ([("python", "3.12")], [("", "./make tables")])


@pytest.mark.parametrize(
    ("step", "kept"),
    [
        ("make lint; just vet; make tables", [("", "make tables")]),
        ("pip install -e . && python manage.py migrate", [("", "python manage.py migrate")]),
        ("cd db || exit 1\n./fill", [("db", "./fill")]),
        ("cd db\ncd $GITHUB_WORKSPACE/web\n./fill", [("web", "./fill")]),
        ({"run": "./fill", "working-directory": "${{ github.workspace }}/db"}, [("db", "./fill")]),
        ("echo a > settings.ini", [("", "echo a > settings.ini")]),
        ({"run": "./fill", "shell": "${{ matrix.shell || 'bash' }}"}, [("", "./fill")]),
        ("./fi\0ll", [("", "./fill")]),
        ("npm ci", [("", "npm ci")]),
        ("echo hello; python --version; ruff check .; go test ./...", []),
        ('source $VENV; . "$(poetry env info -p)/bin/activate"; . ~/.cargo/env; source env/Scripts/activate', []),
        ("source $GITHUB_WORKSPACE/fill.sh", [("", "source $GITHUB_WORKSPACE/fill.sh")]),
        ("echo a=b >> $GITHUB_OUTPUT", []),
        ({"run": "./fill", "if": "runner.os == 'Windows'"}, []),
        ({"uses": "actions/checkout@v4"}, []),
    ],
)
def test_only_set_up_is_kept(follow, step, kept):
    recipe = follow(step, last="pytest\n./upload")
    assert (setup(recipe), skipped(recipe)) == (kept, [])


@pytest.mark.parametrize(
    ("step", "record"),
    [
        ({"name": "Fill", "run": "./fill ${{ secrets.KEY }}"}, 'the step "Fill": it needs secrets.KEY'),
        ({"run": "./fill", "shell": "pwsh"}, 'the step "./fill": it needs the shell pwsh'),
        ("sudo mkdir /data", "it needs root"),
        ("sh fetch.sh", "it needs the internet"),
        ("npx playwright install", "it needs the internet"),
        ("docker build .", "it needs Docker"),
        ("sudo apt-get install -y libodd-dev make", "the system packages libodd-dev: "),
        ({"uses": "acme/odd@v1"}, "the action acme/odd: "),
    ],
)
def test_what_a_box_cannot_do_is_on_record(follow, step, record):
    recipe = follow(step, files={"fetch.sh": "curl -O https://data.invalid/a\n"})
    [found] = skipped(recipe)
    assert (setup(recipe), record in found) == ([], True)


def test_a_step_that_unpacks_another_jobs_build_is_left_out_whole(follow):
    download = {"uses": "actions/download-artifact@v4", "with": {"path": "dist"}}
    recipe = follow(download, {"name": "Unpack", "run": "tar xf dist/a.tar.gz\nrm -rf src"}, "./fill")
    assert (setup(recipe), skipped(recipe)) == (
        [("", "./fill")],
        ['the step "Unpack": it needs what another job built'],
    )


@pytest.mark.parametrize("matrix", ["${{ fromJSON(needs.a.outputs.b) }}", {"py": "${{ fromJSON(needs.a.outputs.b) }}"}])
def test_a_computed_matrix_is_unknown_and_not_empty(follow, matrix):
    recipe = follow(strategy={"matrix": matrix}, env={"PY": "${{ matrix.py }}"})
    assert (recipe.variables, skipped(recipe)) == ({}, ["the variable PY: it needs a computed matrix"])


def test_a_jobs_defaults_hold_for_its_steps(follow):
    defaults = {"run": {"working-directory": "api", "shell": "pwsh"}}
    recipe = follow("./a", {"run": "./b", "shell": "bash -e {0}"}, defaults=defaults, folder="api")
    assert (setup(recipe), skipped(recipe)) == ([("api", "./b")], ['the step "./a": it needs the shell pwsh'])


def test_variables_are_literal_and_never_the_runners_own(follow):
    recipe = follow(
        'echo "ROOT=$GITHUB_WORKSPACE" >> "$GITHUB_ENV"; echo "DAY=$(date)" >> $GITHUB_ENV',
        last={"run": "export A=1 B=$HOME\nC=3 pytest", "env": {"D": "${{ env.REGION }}", "E": "${{ env.KEY }}"}},
        env={"REGION": "eu", "KEY": "${{ secrets.KEY }}", "PIP_INDEX_URL": "a", "https_proxy": "b", "PATH": "c"},
    )
    assert recipe.variables == {"REGION": "eu", "ROOT": CHECKOUT}
    assert recipe.test_variables == {"A": "1", "C": "3", "D": "eu"}
    assert skipped(recipe) == [f"the variable {name}: it needs secrets.KEY" for name in ("E", "KEY")]


def test_system_packages_come_from_the_store(follow):
    assert needs(follow("sudo apt-get update && sudo A=b apt-get -y install libpq-dev git")) == [("postgresql", "")]


@pytest.mark.parametrize(
    ("last", "files"),
    [
        ("./ci.sh", {"ci.sh": "./fill\npytest -x\n"}),
        ("scripts/ci", {"scripts/ci": as_on_windows("#!/usr/bin/env bash\nset -e\n./fill\n\npytest \\\n -x\n")}),
        ("make", {"Makefile": ".PHONY: all\nall:\n\t./fill\n\tpytest -x\nother:\n\t./other\n"}),
        ("make A=b", {"Makefile": ".DEFAULT_GOAL := all\nother:\n\t./other\nall:\n\t./fill\n\tpytest -x\n"}),
        ("make check", {"Makefile": as_on_windows("RUN ?= pytest\ncheck: db # all\n\t@$(RUN) -x\ndb:\n\t./fill\n")}),
    ],
)
def test_scripts_and_make_targets_are_looked_into(follow, last, files):
    recipe = follow(last=last, files=files)
    assert ([each.words for each in recipe.stated.tests], len(recipe.setup)) == ([("pytest", "-x")], 1)


@pytest.mark.parametrize(("last", "is_whole"), [("pytest tests", True), ("pytest ${{ matrix.part }}", False)])
def test_one_row_of_split_tests_is_not_all_of_them(follow, last, is_whole):
    assert follow(last=last, strategy={"matrix": {"part": ["a", "b"]}}).stated.is_whole == is_whole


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
    assert sum(len(value) for each in recipe.setup for value in each.variables.values()) < 100_000
