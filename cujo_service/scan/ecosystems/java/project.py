"""One Maven or Gradle build in one box."""

from collections.abc import Sequence
from functools import partial

from cujo_service.scan.ecosystems.interface import Runner, Shell
from cujo_service.scan.ecosystems.java.builds import GRADLE, MAVEN, Build
from cujo_service.scan.ecosystems.java.install import SET_UP, VARIABLES
from cujo_service.scan.ecosystems.java.tests import REPORTS, build_error, read_results
from cujo_service.scan.model.result import Phase
from cujo_service.scan.model.testing import Readiness, TestRun

_TEST = {MAVEN: "mvn test", GRADLE: "gradle test"}
_COMPILE = {MAVEN: "mvn compile", GRADLE: "gradle assemble"}


class JavaProject:
    def __init__(self, build: Build) -> None:
        self.folder = build.folder
        self._build, self._tool = build, build.tools[0]

    def describe(self) -> tuple[str, str | None]:
        return ("true", _TEST[self._tool]) if self._build.has_tests else (_COMPILE[self._tool], None)

    def prepare(self, runner: Runner) -> Readiness:
        return self._set_up(runner, "set up Java", "true")

    def install(self, runner: Runner) -> Readiness:
        """A project that has tests is built by the command that runs them, which spares a start of the tool."""
        if self._build.has_tests:
            return self.prepare(runner)
        return self._set_up(runner, _COMPILE[self._tool], _COMPILE[self._tool])

    def shell(self) -> Shell:
        return Shell(VARIABLES, collect=REPORTS, results=partial(read_results, build=self._build))

    def test(self, runner: Runner, only: Sequence[str] = ()) -> TestRun | None:
        if not self._build.has_tests:
            return None
        command = _TEST[self._tool]
        report = runner.run(Phase.TEST, command, command, cwd=self.folder, env=VARIABLES, collect=REPORTS)
        run = read_results(report, self._build)
        return run or TestRun(report.ok, complete=report.ok, output=build_error(report.output))

    def _set_up(self, runner: Runner, name: str, command: str) -> Readiness:
        script = f"{SET_UP.command('tools')} && {command}"
        report = runner.run(Phase.INSTALL, name, script, cwd=self.folder, env=VARIABLES, files=SET_UP.files)
        return Readiness(report.ok, "" if report.ok else build_error(report.output))
