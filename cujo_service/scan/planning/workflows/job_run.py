"""Runs the job that tests a project, in that project's box, and reads what came of it."""

import re
import shlex
from collections.abc import Iterator, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field, replace

from cujo_sandbox.reports import StepReport
from cujo_sensors.preload import PREFIXES
from cujo_service.errors import CancelledError, CujoError
from cujo_service.scan.ecosystems.catalogue import ECOSYSTEMS
from cujo_service.scan.ecosystems.commands import Command, Role
from cujo_service.scan.ecosystems.interface import Runner, Shell
from cujo_service.scan.ecosystems.junit import other_runner
from cujo_service.scan.model.accounting import Effect, Skipped
from cujo_service.scan.model.result import Phase
from cujo_service.scan.model.testing import Chore, TestRun, merged
from cujo_service.scan.planning.workflows.chosen_job import ChosenJob
from cujo_service.scan.planning.workflows.queued_step import QueuedStep, needing, refused_hosts
from cujo_service.scan.planning.workflows.step_reading import ReadCommand, ReadStep, read_step
from cujo_service.scan.planning.workflows.survey import REMEDY, skipped_step
from cujo_service.scan.planning.workflows.variables import usable
from cujo_service.scan.planning.workflows.wrappers import StepWrappers
from cujo_service.scan.repository.tree import Tree
from cujo_service.scan.workflows.shells import Batch, JobShells, StepOutcome
from cujo_service.scan.workflows.walk import JobWalk, ReadyStep, StepKey
from cujo_service.text import last_lines

_JUNIT = ("*.xml", "*/*.xml", "test-results/**/*.xml", "reports/**/*.xml")


@dataclass(frozen=True)
class JobSetting:
    """What a job's run is given besides the job."""

    tree: Tree
    runner: Runner
    shell: Shell  # the project's, over those of the other ecosystems that the job uses
    root: str  # a folder in the box for this run alone
    declared: Mapping[str, str]  # the policy's variables, which the job cannot change
    # The set-up steps that have worked in this box, for any project.
    done: dict[str, StepOutcome] = field(default_factory=dict)
    skips_set_up: bool = False  # the policy declares its own
    base_job: ChosenJob | None = None  # on head: what a step is compared with, to tell whether the change edits it


class JobRun:
    """First `set_up`, then `test` as often as needed."""

    def __init__(self, job: ChosenJob, setting: JobSetting) -> None:
        self._job, self._setting, self._runner = job, setting, setting.runner
        self._row = job.row_for(setting.runner.tool_versions)
        self._instance = self._row.job.instance
        self._shells = JobShells(self._instance, setting.root, self._execute, self._usable, self._may_serve)
        self._walk = JobWalk(setting.tree, self._instance, self._shells)
        self._steps = self._steps_to_the_last_test()
        self._next: ReadStep | None = None
        self._records: dict[StepKey, QueuedStep] = {}
        self._with_tests: list[Batch] = []
        self._runs: list[TestRun] = []
        self._has_run = False
        opens = next(each.jobs.open_commands for each in ECOSYSTEMS if each.name == job.ecosystem)
        self._opened = opens(setting.tree) if opens else None
        self._chores: dict[str, Chore] = {}
        self.install_failed = False
        self.timed_out = False

    @property
    def chores(self) -> tuple[Chore, ...]:
        return tuple(self._chores.values())

    @property
    def variables(self) -> dict[str, str]:
        """Those that the job's steps have left for the steps after them."""
        path = {"PATH": ":".join([*self._shells.written_path, "${PATH}"])}
        return {**usable(self._usable(self._shells.written_env)), **path}

    def set_up(self, stops_at_failed_install: bool = False) -> None:
        """Run the steps before the first tests, but for those that have to wait for the tests' batch."""
        for read in self._steps:
            if self._has_tests(read):
                self._next = read
                break
            self._take(read)
            if not self._shells.has_background:
                self._shells.run()
            if self.timed_out or (self.install_failed and stops_at_failed_install):
                break
        if not self._job.tests_the_project:
            self._shells.run()

    def test(self) -> TestRun | None:
        """Run the rest of the job or, after the first time, its tests again. None if no step ran any."""
        self._runs = []
        if self._has_run:
            for batch in self._with_tests[-1:] if self._shells.has_background else list(self._with_tests):
                self._execute(batch)
        else:
            for read in (self._next,) if self._next else ():
                self._take(read)
            for read in self._steps:
                self._take(read)
            for record in self._records.values():
                if record.has_tests:
                    self._shells.end(record.step)
            self._shells.run()
            self._has_run = True
        return merged(self._runs)

    def _steps_to_the_last_test(self) -> Iterator[ReadStep]:
        last = self._row.steps[-1].step.key
        try:
            for step in self._walk.steps():
                if step.key <= last:
                    yield read_step(self._setting.tree, self._instance, step, self._walk.env)
                if step.key >= last:
                    return
        except CancelledError:
            raise
        except CujoError as error:
            self._runner.skip(Skipped(f"the rest of {self._job.title}", str(error), Effect.WARN, REMEDY))

    def _is_own_test(self, read: ReadCommand) -> bool:
        return read.tests(self._job.ecosystem, self._job.owns)

    def _has_tests(self, read: ReadStep) -> bool:
        return any(map(self._is_own_test, read.commands))

    def _take(self, read: ReadStep) -> None:
        step = read.step
        if not step.script:
            self._shells.add_control(step)
        elif reason := read.why_not_run:
            place = (step.written.path, step.written.line)
            self._runner.skip(Skipped(f'the step "{step.name}"', reason, Effect.NONE, "", *place))
        elif (earlier := self._setting.done.get(_identity(step))) and not self._shells.has_background:
            self._shells.adopt(step, earlier)
        elif self._is_wanted(read):
            self._queue(read)

    def _is_wanted(self, read: ReadStep) -> bool:
        if self._has_tests(read):
            return True
        if read.only(Role.TEST, Role.CHECK, Role.BROWSER_TEST) and "GITHUB_" not in read.step.script:
            return False  # another project's tests, which it runs itself
        if read.only(Role.INSTALL):
            # A project around this one would replace this one's packages with its own.
            return self._job.tests_the_project or not any(self._job.ecosystem in each.roles for each in read.commands)
        return not self._setting.skips_set_up

    def _queue(self, read: ReadStep) -> None:
        step, folder, provisions = read.step, self._shells.folder_of(read.step), self._row.provisions
        has_tests = self._has_tests(read)
        stand_ins = ["redis-server"] if any(service.tool == "redis" for service in provisions.services) else []
        stand_ins += ["sleep"] if provisions.lacks_container and not has_tests else []
        used = (earlier.step.written.uses for earlier in self._row.steps)
        set_up = {word for uses in used if uses for word in re.split(r"\W", uses.name.partition("/")[2])}
        wrappers = StepWrappers(read, folder, self._is_own_test, self._script_for, stand_ins, set_up)
        own = {
            "CI_STEP": folder,
            "CI_STEP_SCRIPT": f"{folder}/script",
            "CI_STEP_HAS_TESTS": "1" if has_tests else "",
            "CI_JOB_HAS_SERVERS": "1" if provisions.services else "",
            "CI_KNOWN_PACKAGES": " ".join(name.partition("=")[0] for name in provisions.packages),
        }
        prelude = [
            shlex.join(["export", *(f"{name}={value}" for name, value in own.items())]),
            f'rm -f "$CI_STEP/suites"; PATH={wrappers.path}$PATH',
            *filter(None, (ecosystem.jobs.prelude for ecosystem in ECOSYSTEMS)),
        ]
        self._records[step.key] = QueuedStep(read, folder, self._name_of(step), has_tests, wrappers.checks)
        self._shells.add(step, self._walk.env, "\n".join(prelude), wrappers.files)
        for needed in step.lacks:
            self._runner.skip(skipped_step(step, needed))

    def _script_for(self, command: Command) -> str | None:
        return self._opened.script_for(command) if self._opened else None

    def _name_of(self, step: ReadyStep) -> str:
        """Return a name that only the same step has on base, so that an edited step is not held to base's result."""
        base = self._setting.base_job
        is_changed = base is not None and all(read.step.written != step.written for read in base.rows[0].job.steps)
        namesakes = sum(record.step.name == step.name for record in self._records.values())
        return step.name + (f" ({namesakes + 1})" if namesakes else "") + (" (edited)" if is_changed else "")

    def _usable(self, variables: Mapping[str, str]) -> dict[str, str]:
        """Return those that the job may set. The project's own are kept, as a virtual environment's is."""
        own = {name for name, value in self._setting.shell.env.items() if f"${{{name}}}" not in value}
        fixed = (own - PREFIXES.keys()) | self._setting.declared.keys()
        return {name: value for name, value in usable(variables, in_job=True).items() if name not in fixed}

    def _may_serve(self, batch: Batch) -> bool:
        """What an install or a build leaves running is the tool's own helper."""
        records = (self._records[step.key] for step in batch.steps)
        return any(not record.has_tests and not record.read.only(Role.INSTALL, Role.BUILD) for record in records)

    def _execute(self, batch: Batch) -> StepReport:
        records = [self._records[step.key] for step in batch.steps]
        testing = [record for record in records if record.has_tests]
        shell, runner = self._setting.shell, self._runner
        collect = [*batch.collect, *(pattern for record in records for pattern in record.collect)]
        command = batch.command
        if testing:
            collect += [*shell.collect, *_JUNIT, *(self._opened.collect if self._opened else ())]
            command += "".join(f"\n{record.exit_if_tests_failed}" for record in testing) + "\nexit 0"
        # The project's own install has already been watched as one. A step that does more is judged as tests are.
        is_install = not self._shells.has_background and all(record.read.only(Role.INSTALL) for record in records)
        phase, name = Phase.INSTALL if is_install else Phase.TEST, (testing or records)[0].name
        keeps_data = not testing and not is_install and not self._shells.has_background
        with runner.setting_up() if keeps_data else nullcontext():
            report = runner.run(
                phase, name, command, env=shell.env, files={**shell.files, **batch.files}, collect=collect
            )
        self.timed_out |= report.exit_code is None
        if not self._has_run:
            for record in records:
                self._take_in(record, self._shells.outcome_in(report, batch, record.step), report, keeps_data)
            self._with_tests += [batch] if testing else []
        if testing:
            # A batch with a background repeats the one before it.
            self._runs = [*([] if self._shells.has_background else self._runs), self._test_run(report, testing[0])]
        return report

    def _take_in(self, record: QueuedStep, outcome: StepOutcome, report: StepReport, is_lasting: bool) -> None:
        lacks = record.lacks(outcome, report, self._runner.registries)
        for needed in lacks:
            self._runner.skip(skipped_step(record.step, needed))
        if outcome.exit_code and any(
            skipped.reason.endswith("another job built") for skipped in self._row.provisions.skipped
        ):
            lacks.append("what another job built")
        self._chores |= {chore.name: chore for chore in record.chores(outcome, report, [*record.step.lacks, *lacks])}
        if record.read.only(Role.INSTALL):
            self.install_failed |= outcome.exit_code != 0 and not record.step.written.may_fail
        elif is_lasting and outcome.exit_code == 0 and not any(event.kind == "linger" for event in report.events):
            is_shareable = not any(read.has(Role.INSTALL) for read in record.read.commands)
            self._setting.done.update({_identity(record.step): outcome} if is_shareable else {})

    def _test_run(self, report: StepReport, first: QueuedStep) -> TestRun:
        output = last_lines(report.output)
        run = self._setting.shell.results(report) or other_runner(report, first.step.name, output)
        run = self._opened.amend(self._runner, run, report) if self._opened else run
        if run.by_exit_code or not run.complete or not run.cases or run.failures:
            return run
        # A command such as tox also fails if one of its environments needs a download, though every test passes.
        hosts = [] if run.exit_ok else refused_hosts(report, self._runner.registries)
        if hosts:
            self._runner.skip(skipped_step(first.step, hosts[0]))
            return replace(
                run, exit_ok=True, chores=(*run.chores, Chore(first.name, "set-up", False, output, needing(hosts[0])))
            )
        return replace(run, chores=(*run.chores, Chore(first.name, "set-up", ok=True))) if run.exit_ok else run


def _identity(step: ReadyStep) -> str:
    return repr((step.key, step.script, step.shell, step.folder, step.env))
