import pytest
from hypothesis import HealthCheck, given, settings

from cujo_service.scan.workflows.model import flattened
from cujo_service.scan.workflows.reading import read_action, read_workflows
from tests.scan.shapes import as_on_windows, quickly, soup

PATH = ".github/workflows/release.yml"
RELEASE = """\
on: {schedule: [], workflow_call: {inputs: {region: {default: eu}}}}
env: {A: outer, B: outer}
defaults: {run: {shell: sh, working-directory: api}}
jobs:
  publish:
    env: {B: own}
    container: python:3.12
    steps:
      - name: Fetch
        uses: Actions/Checkout@v4
      - parallel:
          - run: ./one
          - {run: ./two, shell: bash, background: true}
      - wait-all:
  again:
    uses: $/.github/workflows/other.yml
    secrets: inherit
"""


@pytest.mark.parametrize("saved", [str, as_on_windows])
def test_a_workflow_is_read_whole_and_with_its_lines(tree_with, saved):
    [workflow], problems = read_workflows(tree_with({PATH: saved(RELEASE)}))
    publish, again = workflow.jobs
    fetch, one, two, wait = flattened(publish.steps)
    assert (problems, workflow.triggers) == ({}, ("schedule", "workflow_call"))
    assert (publish.line, publish.env, publish.container.image) == (5, {"A": "outer", "B": "own"}, "python:3.12")
    assert (fetch.line, fetch.uses.line, fetch.uses.name, fetch.uses.ref) == (9, 10, "actions/checkout", "v4")
    assert [(step.line, step.shell, step.folder) for step in (one, two)] == [(12, "sh", "api"), (13, "bash", "api")]
    assert (two.is_background, wait.waits_for_all) == (True, True)
    assert (again.uses.local_path, again.inherits_secrets) == (".github/workflows/other.yml", True)


def test_a_job_that_only_moved_is_the_same_job(tree_with):
    (first, second), _ = read_workflows(tree_with({PATH: RELEASE, ".github/workflows/z.yaml": f"# A\n{RELEASE}"}))
    assert first.jobs == second.jobs


def test_an_action_is_read(tree_with):
    tree = tree_with({"ci/action.yaml": "inputs: {a: {default: b}}\nruns: {using: Node24, main: a.js, post: b.js}\n"})
    action = read_action(tree, "ci")
    assert (action.using, action.input_defaults) == ("node24", {"a": "b"})
    assert (action.programs, read_action(tree, "")) == ({"main": "a.js", "post": "b.js"}, None)


@pytest.mark.parametrize("content", ["jobs: [", "jobs: &a {b: *a}", "jobs: &a [*a, *a, *a]"])
def test_a_file_that_cannot_be_read_is_named(tree_with, content):
    with quickly():
        workflows, problems = read_workflows(tree_with({PATH: content}))
    assert (workflows, PATH in problems[PATH]) == ([], True)


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(soup("{", "}", "[", "]", ",", "a: ", "steps: ", "services: ", "parallel: ", "uses: ", "<<: ", "container: "))
def test_any_text_is_a_workflow_or_a_problem(tree_with, text):
    workflows, problems = read_workflows(tree_with({PATH: f"jobs:\n  test: {text}"}))
    assert len(workflows) + len(problems) == 1
