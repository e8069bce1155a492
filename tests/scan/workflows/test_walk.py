import json

import pytest
from hypothesis import given

from cujo_service.errors import CujoError
from cujo_service.scan.workflows.instances import JobInstance, called_jobs
from cujo_service.scan.workflows.reading import read_workflows
from cujo_service.scan.workflows.runner_files import assignments, folders
from cujo_service.scan.workflows.walk import NOT_RUN, JobWalk
from tests.scan.shapes import soup

CI, SUITE = ".github/workflows/ci.yml", ".github/workflows/suite.yml"


class NothingRan:
    def context_of(self, _key):
        return NOT_RUN

    def variable(self, _name):
        return None


@pytest.fixture
def walk(tree_with):
    def steps_of(job, files=(), **options):
        written = {CI: {"on": "pull_request", "jobs": {"test": job}}, **dict(files)}
        tree = tree_with({path: json.dumps(content) for path, content in written.items()})
        by_path = {workflow.path: workflow for workflow in read_workflows(tree)[0]}
        [instance] = called_jobs(JobInstance.of(by_path[CI], by_path[CI].jobs[0]), by_path)
        return list(JobWalk(tree, instance, NothingRan(), **options).steps())

    return steps_of


def test_a_reusable_workflow_gets_its_callers_inputs_row_and_secrets(walk):
    script = "${{ inputs.region }} ${{ inputs.size }} ${{ matrix.py }} ${{ secrets.INNER }}|${{ secrets.OUTER }}"
    called = {
        "on": {"workflow_call": {"inputs": {"size": {"default": "big"}}}},
        "jobs": {"a": {"strategy": {"matrix": {"py": "${{ fromJSON(inputs.pys) }}"}}, "steps": [{"run": script}]}},
    }
    caller = {
        "uses": f"./{SUITE}",
        "strategy": {"matrix": {"region": ["eu"]}},
        "with": {"region": "${{ matrix.region }}", "pys": '["3.9", "3.12"]'},
        "secrets": {"INNER": "${{ secrets.OUTER }}"},
    }
    [step] = walk(caller, {SUITE: called}, secrets=lambda name: f"decoy-{name}")
    assert step.script == "eu big 3.12 decoy-OUTER|"


@pytest.mark.parametrize("uses", ["./ci", "$/ci"])
def test_a_composite_actions_steps_have_its_path_its_inputs_and_its_callers_variables(walk, uses):
    inner = [{"run": "${{ github.action_path }}/a ${{ env.A }}"}, {"run": "./b ${{ inputs.Key }}"}]
    caller = {"uses": uses, "env": {"A": "1"}, "with": {"key": "${{ secrets.KEY }}"}}
    first, second = walk({"steps": [caller]}, {"ci/action.yml": {"runs": {"steps": inner}}})
    assert (first.script, first.env["A"], first.lacks) == ("/home/builder/project/ci/a 1", "1", ())
    assert (second.script, second.lacks) == ("./b ", ("secrets.KEY",))


def test_a_step_whose_condition_fails_is_skipped_and_has_no_outputs(walk):
    steps = [{"id": "a", "if": "runner.os == 'Windows'", "run": "./a"}, {"if": "steps.a.outputs.b", "run": "./b"}]
    assert [step.script for step in walk({"steps": [*steps, {"run": "${{ steps.a.outcome }}"}]})] == ["skipped"]


def test_an_action_that_uses_itself_is_refused(walk):
    with pytest.raises(CujoError, match="past Cujo's limit of 200 steps"):
        walk({"steps": [{"uses": "./"}]}, {"action.yml": {"runs": {"steps": [{"uses": "./"}]}}})


def test_the_runners_files_are_read_in_both_forms():
    assert assignments("A=1=<<2\nnoise\nB<<END\nC=3\n\nEND\nA2=\n") == {"A": "1=<<2", "B": "C=3\n", "A2": ""}
    assert folders("/first\n\n/second\n") == ["/second", "/first"]


@given(soup("A", "=", "<<", "\n", "\0", "END"))
def test_any_text_gives_values_that_a_process_can_have(text):
    assert "\0" not in "".join([*assignments(text), *assignments(text).values(), *folders(text)])


@pytest.mark.parametrize(
    ("written", "name"),
    [
        ({"name": "Test • Python ${{ matrix.python-version }}", "run": "pytest"}, "Test • Python <python-version>"),
        ({"name": "Test ${{ matrix.python-version == '3.9' && 'old' || 'new' }}", "run": "pytest"}, "Test …"),
        ({"run": "tox -e py${{matrix.python-version}}"}, "tox -e py<python-version>"),
    ],
)
def test_a_steps_name_shows_no_expression_and_is_the_same_in_every_row(walk, written, name):
    jobs = ({"strategy": {"matrix": {"python-version": [version]}}, "steps": [written]} for version in ("3.9", "3.12"))
    assert [step.name for job in jobs for step in walk(job)] == [name, name]
