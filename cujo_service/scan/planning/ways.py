"""Chooses, by what comes of each, among the ways to run a project's tests.

A side's own job comes first. The commands that Cujo detects take its place if it cannot run in a box, and add to it if
it runs only some of the tests. If the change edits the job and tests go missing, base's way runs on head too.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from cujo_sensors.layout import JOBS
from cujo_service.scan.ecosystems.interface import ProjectCommands, Runner
from cujo_service.scan.model.accounting import Effect, Skipped
from cujo_service.scan.model.ids import ProjectId
from cujo_service.scan.model.policy import Policy
from cujo_service.scan.model.result import Phase
from cujo_service.scan.model.testing import TestCase, TestRun, Way
from cujo_service.scan.planning.recipe import Recipe
from cujo_service.scan.planning.workflows.chosen_job import ChosenJob
from cujo_service.scan.planning.workflows.guests import shell_for_job
from cujo_service.scan.planning.workflows.job_run import JobRun, JobSetting
from cujo_service.scan.planning.workflows.survey import REMEDY
from cujo_service.scan.repository.tree import Tree
from cujo_service.scan.workflows.shells import StepOutcome
from cujo_service.text import one_line

# Runs the tests, or only those with these ids.
_Test = Callable[[Sequence[str]], TestRun | None]


@dataclass(frozen=True)
class SharedByProjects:
    """What the projects of one box share."""

    tree: Tree
    policy: Policy
    done: dict[str, StepOutcome] = field(default_factory=dict)  # the set-up steps that have worked
    roots: list[str] = field(default_factory=list)  # the folder of each run of a job


class Ways:
    """`base` is given on head only, and `on_base` waits for base's run of the same project."""

    def __init__(
        self,
        project: ProjectId,
        project_commands: ProjectCommands,
        shared: SharedByProjects,
        recipe: Recipe,
        base: Recipe | None = None,
        on_base: Callable[[], TestRun | None] = lambda: None,
    ) -> None:
        self._project, self._project_commands, self._shared = project, project_commands, shared
        self._recipe, self._base, self._on_base = recipe, base, on_base
        self._job: JobRun | None = None
        self._chosen: list[_Test] = []  # the first is the main one

    @property
    def has_job(self) -> bool:
        return self._recipe.job is not None and self._recipe.job.tests_the_project

    @property
    def is_edited(self) -> bool:
        own = self._recipe.job
        return self._base is not None and not (own.runs_as(self._base.job) if own else self._base.job is None)

    def set_up(self, runner: Runner, is_installed: bool) -> bool:
        """Run the job's steps before its tests. Returns whether there is a job, and its installs worked."""
        self._chosen = []
        if self._recipe.job:
            self._job = self._started(runner, self._recipe.job, stops_at_failed_install=not is_installed)
        return self._job is not None and not self._job.install_failed

    def test(self, runner: Runner, only: Sequence[str] = ()) -> TestRun | None:
        run = self._again(only) if self._chosen else self._first(runner, only)
        runner.enter(self._project)
        return replace(run, chores=(*self._job.chores, *run.chores)) if run and self._job else run

    def _again(self, only: Sequence[str]) -> TestRun | None:
        run = self._chosen[0](only)
        for other in self._chosen[1:]:
            run = self._with_more(run, other(only))
        return run

    def _first(self, runner: Runner, only: Sequence[str]) -> TestRun | None:
        run = self._own(runner, only)
        if self._base and self.is_edited and (before := self._on_base()) and self._lost(before, run):
            for test in self._as_on_base(runner, self._base, before):
                self._chosen.append(test)
                run = self._with_more(run, test(only))
        return run

    def _own(self, runner: Runner, only: Sequence[str]) -> TestRun | None:
        detect = partial(self._detect, runner, self._recipe)
        job = self._recipe.job
        if not (job and self._job and self.has_job):
            return self._choose(detect, detect(only), "detection")
        by_job = partial(self._run_job, runner, self._job)
        run = by_job(only)
        if _works(run, only):
            adds_detection = job.is_partial
        elif run and (self._job.timed_out or self._counted_on_base("job")):
            adds_detection = not self._job.timed_out and self._counted_on_base("detection")
        else:
            return self._better_of(runner, job, by_job, run, only)
        run = self._choose(by_job, run, "job")
        return self._add(detect, run, detect(only)) if adds_detection else run

    def _better_of(
        self, runner: Runner, job: ChosenJob, by_job: _Test, run: TestRun | None, only: Sequence[str]
    ) -> TestRun | None:
        """Return the detected commands' run in place of the job's, if it says more."""
        detect = partial(self._detect, runner, self._recipe)
        detected = detect(only)
        if detected and not _works(detected, only) and not (run and run.cases and not run.by_exit_code):
            # The job may have removed files or packages before it failed.
            runner.run(Phase.INSTALL, "git checkout", "git checkout --quiet HEAD -- .")
            detected = detect(only) if self._project_commands.install(runner).allows_tests else detected
        if run and _merit(detected) <= _merit(run):
            return self._choose(by_job, run, "job")
        if run and run.exit_ok:
            return self._add(detect, self._choose(by_job, run, "job"), detected)
        if detected:
            said = one_line(run.output.rstrip().rpartition("\n")[2], 120) if run else "no step ran them"
            reason = f"they gave too few results in the box, so Cujo chose the commands itself ({said})"
            runner.skip(Skipped(f"the tests of {job.title}", reason, Effect.NONE, REMEDY))
        return self._choose(detect, detected, "detection")

    def _choose(self, test: _Test, run: TestRun | None, way: Way) -> TestRun | None:
        self._chosen = [test]
        return replace(run, ways=(way,)) if run else None

    def _add(self, detect: _Test, run: TestRun | None, detected: TestRun | None) -> TestRun | None:
        more = self._with_more(run, detected)
        if more is None or more is run:
            return run
        self._chosen.append(detect)
        return replace(more, ways=("job", "detection"))

    def _counted_on_base(self, way: Way) -> bool:
        """The same job on both sides is held to base's result: if it worked there, the change broke it."""
        before = None if self.is_edited else self._on_base()
        return before is not None and way in before.ways

    def _lost(self, before: TestRun, run: TestRun | None) -> bool:
        ran = {self._project.prefix + case.id for case in (run.cases if run else ()) if case.status != "skipped"}
        return any(case.status == "passed" and case.id not in ran for case in before.cases)

    def _as_on_base(self, runner: Runner, base: Recipe, before: TestRun) -> list[_Test]:
        tests: list[_Test] = []
        if base.job and "job" in before.ways:
            tests.append(partial(self._run_job, runner, self._started(runner, base.job)))
        if "detection" in before.ways:
            tests.append(partial(self._detect, runner, base))
        return tests

    def _with_more(self, run: TestRun | None, other: TestRun | None) -> TestRun | None:
        """Return the run with those of the other's tests that it did not run itself."""
        if not run or not other or other.by_exit_code:
            return run or other
        ran = {case.id for case in run.cases if case.status != "skipped"}
        added = {case.id: case for case in other.cases if case.id not in ran and case.status != "skipped"}
        errors = [error for error in other.collection_errors if self._had_tests_on_base(error, run)]
        if not added and not errors:
            return run
        has_failures = bool(errors) or any(case.status == "failed" for case in added.values())
        return replace(
            run,
            exit_ok=run.exit_ok and not has_failures,
            cases=(*(case for case in run.cases if case.id not in added), *added.values()),
            collection_errors=(*run.collection_errors, *errors),
            by_exit_code=False,
        )

    def _had_tests_on_base(self, error: TestCase, run: TestRun) -> bool:
        """A file that the job leaves out may load on neither side, which says nothing of the change."""
        before, file = self._on_base(), self._project.prefix + error.id
        is_known = any(error.id == known.id for known in run.collection_errors)
        cases = before.cases if before and not is_known else ()
        return any(case.status == "passed" and case.id.startswith((f"{file}::", f"{file}/")) for case in cases)

    def _started(self, runner: Runner, job: ChosenJob, stops_at_failed_install: bool = False) -> JobRun:
        shared, policy = self._shared, self._shared.policy
        runner.enter(self._project, policy.env)
        shared.roots.append(root := f"{JOBS}/{len(shared.roots)}")
        shell = shell_for_job(runner, shared.tree, job, self._project_commands.shell())
        base_job = self._base.job if self._base and job is self._recipe.job else None
        setting = JobSetting(shared.tree, runner, shell, root, policy.env, shared.done, bool(policy.setup), base_job)
        run = JobRun(job, setting)
        run.set_up(stops_at_failed_install)
        return run

    def _run_job(self, runner: Runner, job: JobRun, _only: Sequence[str]) -> TestRun | None:
        """The runners' hooks narrow a rerun, so the steps stay as they are."""
        runner.enter(self._project, self._shared.policy.env)
        return job.test()

    def _detect(self, runner: Runner, recipe: Recipe, only: Sequence[str]) -> TestRun | None:
        left: Mapping[str, str] = self._job.variables if self._job and recipe is self._recipe else {}
        runner.enter(self._project, {**recipe.variables, **recipe.test_variables, **left})
        return self._project_commands.test(runner, only)


def _merit(run: TestRun | None) -> tuple[bool, bool, int]:
    """Return how much a run says, as a value to compare."""
    passed = sum(case.status == "passed" for case in run.cases) if run else 0
    has_results = run is not None and bool(passed) and not run.by_exit_code
    return has_results, has_results and run is not None and run.complete and not run.collection_errors, passed


def _works(run: TestRun | None, only: Sequence[str]) -> bool:
    """Return whether the run has a result for each test, and most of them pass."""
    if not run or run.by_exit_code or not run.complete or run.collection_errors:
        return False
    passed = sum(case.status == "passed" for case in run.cases)
    return bool(run.cases) if only else passed > len(run.failures)
