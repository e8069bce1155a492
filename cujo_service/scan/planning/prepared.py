"""A project with its tools, its servers, and the set-up of its job or its policy."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from cujo_service.scan.ecosystems.interface import ProjectCommands, Runner, Shell
from cujo_service.scan.model.ids import ProjectId
from cujo_service.scan.model.result import Phase
from cujo_service.scan.model.testing import Chore, Readiness, TestRun
from cujo_service.scan.planning.beyond_box import marked_if_beyond_box
from cujo_service.scan.planning.ways import Ways
from cujo_service.text import last_lines, one_line

_OWN_INSTALL = "the install from its manifests"


@dataclass
class Prepared:
    """The project is first installed from its manifests, whatever its job does.

    So an install is always watched as one, no edit to a workflow can hide its scripts, and the job finds warm caches.
    """

    project: ProjectId
    project_commands: ProjectCommands
    setup: str = ""  # the policy's
    ways: Ways | None = None  # if either side has a job for the project
    _installed: Readiness | None = None
    _tried: TestRun | None = None  # the run by which the job has shown that its own install is enough

    def install(self, runner: Runner) -> Readiness:
        if not (tools := runner.enter(self.project)).ok:
            return tools
        self._installed = installed = self.project_commands.install(runner)
        may_recover = self.ways is not None and self.ways.has_job
        if not installed.allows_tests and not may_recover:
            return installed
        if not (servers := runner.start_services()).ok:
            return servers if installed.allows_tests else installed
        job_installed = self.ways.set_up(runner, is_installed=installed.allows_tests) if self.ways else False
        if not (installed.allows_tests or job_installed):
            return installed
        if self.setup and not (set_up := self._run_declared_setup(runner)).ok:
            return set_up
        if installed.allows_tests or not self.ways:
            return installed
        # Some projects can be installed only in the way that their job does it.
        self._tried = self.ways.test(runner)
        return Readiness(True) if self._tried and self._tried.cases and not self._tried.by_exit_code else installed

    def shell(self) -> Shell:
        return self.project_commands.shell()

    def test(self, runner: Runner, only: Sequence[str] = ()) -> TestRun | None:
        runner.enter(self.project)
        if not self.ways:
            run = self.project_commands.test(runner, only)
        elif run := self._tried if self._tried and not only else self.ways.test(runner, only):
            run = replace(run, chores=(*self._install_as_chore(self.ways), *run.chores))
        self._tried = None
        return marked_if_beyond_box(run) if run else None

    def _install_as_chore(self, ways: Ways) -> list[Chore]:
        """A job that works without it must not hide that the change broke it, unless the change edits that job."""
        if not (installed := self._installed) or ways.is_edited:
            return []
        return [Chore(_OWN_INSTALL, "install", installed.allows_tests, installed.output, installed.obstacle)]

    def _run_declared_setup(self, runner: Runner) -> Readiness:
        runner.enter(self.project)
        shell, name = self.shell(), one_line(self.setup.replace("\n", "; "), 60)
        with runner.setting_up():
            report = runner.run(Phase.TEST, name, f"set -e\n{self.setup}", env=shell.env, files=shell.files)
        return Readiness(report.ok, "" if report.ok else last_lines(report.output), stage="set-up")
