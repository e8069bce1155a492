"""Which way a project's tests are run in, with no box."""

import json

import pytest

from cujo_service.scan.ecosystems.interface import Shell
from cujo_service.scan.ecosystems.python.descriptor import PYTHON
from cujo_service.scan.model.ids import ProjectId
from cujo_service.scan.model.policy import Policy
from cujo_service.scan.model.result import Phase
from cujo_service.scan.model.testing import Readiness
from cujo_service.scan.model.testing import TestCase as Case
from cujo_service.scan.model.testing import TestRun as Run
from cujo_service.scan.planning.prepared import Prepared
from cujo_service.scan.planning.ways import SharedByProjects, Ways
from cujo_service.scan.planning.workflows.choice import Workflows
from tests.scan.scripted import ScriptedRunner, fails

CRASH = Run(exit_ok=False, complete=False)


def passing(*names, ways=("detection",)):
    return Run(True, True, tuple(Case(name, "passed") for name in names), ways=ways)


class Detected:
    """A project whose job gives `by_job`, and whose detected command gives two passing tests."""

    def __init__(self, by_job, installs=True):
        self._by_job, self._installs = by_job, installs

    def install(self, _runner):
        return Readiness(self._installs)

    def shell(self):
        return Shell(results=lambda _report: self._by_job)

    def test(self, runner, _only=()):
        runner.run(Phase.TEST, "detected", "")
        return passing("a", "b")


@pytest.fixture
def prepare(tree_with):
    def prepared(project, *steps, on_base=None, others=(), policy=None):
        jobs = {"test": steps, **{f"test-{number}": [step] for number, step in enumerate(others)}}
        written = {key: {"steps": [{"run": step} for step in job]} for key, job in jobs.items()}
        tree = tree_with({".github/workflows/ci.yml": json.dumps({"on": "push", "jobs": written}), "unit/a.py": ""})
        recipe, shared = Workflows(tree).recipe(PYTHON, ""), SharedByProjects(tree, policy or Policy())
        ways = Ways(ProjectId("pypi"), project, shared, recipe, recipe if on_base else None, lambda: on_base)
        return Prepared(ProjectId("pypi"), project, shared.policy.setup or "", ways)

    return prepared


def run_of(suite, runner):
    assert suite.install(runner).ok
    return suite.test(runner)


def test_only_a_step_that_does_nothing_but_install_is_judged_as_an_install(prepare):
    runner = ScriptedRunner()
    steps = ("echo a; pip install a", "pip install b && ./fill", "ruff check", "pip install c && pytest", "./upload")
    run_of(prepare(Detected(passing("a")), *steps), runner)
    assert [(step.name, step.phase) for step in runner.steps] == [
        (steps[0], Phase.INSTALL),
        (steps[1], Phase.TEST),
        (steps[3], Phase.TEST),
    ]
    assert [skipped.what for skipped in runner.skipped] == ['the step "ruff check"']


def test_a_rerun_repeats_only_the_tests_and_what_runs_beside_them(prepare):
    runner, suite = ScriptedRunner(), prepare(Detected(passing("a")), "./fill", "./serve &", "pytest")
    run_of(suite, runner)
    suite.test(runner, ["a"])
    assert runner.names == ["./fill", "pytest", "pytest"]
    assert "./serve &" in runner.steps[-1].command


def test_the_policys_set_up_takes_the_place_of_the_jobs(prepare):
    runner = ScriptedRunner()
    run_of(prepare(Detected(passing("a")), "pip install a", "./fill", "pytest", policy=Policy(setup="./own")), runner)
    assert runner.names == ["pip install a", "./own", "pytest"]


def test_detected_commands_stand_in_for_a_job_that_cannot_run_in_a_box(prepare):
    runner = ScriptedRunner()
    assert run_of(prepare(Detected(CRASH), "pytest"), runner).cases == passing("a", "b").cases
    assert [skipped.what for skipped in runner.skipped] == ["the tests of the job test of .github/workflows/ci.yml"]


def test_they_do_not_hide_that_the_change_broke_a_job_which_worked_on_base(prepare):
    runner = ScriptedRunner()
    run = run_of(prepare(Detected(CRASH), "pytest", on_base=passing("a", ways=("job",))), runner)
    assert (run.exit_ok, runner.names) == (False, ["pytest"])


def test_they_add_the_tests_that_another_job_runs(prepare):
    run = run_of(prepare(Detected(passing("a")), "pytest unit", others=["pytest -k slow"]), ScriptedRunner())
    assert ([case.id for case in run.cases], run.ways) == (["a", "b"], ("job", "detection"))


def test_a_project_that_only_its_job_can_install_is_tested_once(prepare):
    collected = {"/home/builder/.ci/jobs/0/0/code": "0\n"}
    runner = ScriptedRunner({"pip.*": fails(exit_code=0).model_copy(update={"collected": collected})})
    run = run_of(prepare(Detected(passing("a"), installs=False), "pip install a", "pytest"), runner)
    assert (runner.names, [chore.ok for chore in run.chores]) == (["pip install a", "pytest"], [False, True, True])


def test_an_install_that_fails_in_both_ways_is_a_failed_install(prepare):
    runner = ScriptedRunner(otherwise=fails())
    assert not prepare(Detected(passing("a"), installs=False), "pip install a", "pytest").install(runner).ok
    assert runner.names == ["pip install a"]
