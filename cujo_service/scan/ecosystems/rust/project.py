"""One Cargo workspace in one box."""

from collections.abc import Sequence
from functools import partial

from cujo_service.scan.ecosystems.interface import Runner, Shell
from cujo_service.scan.ecosystems.rust.install import RECORDER, VARIABLES, failure, first_error
from cujo_service.scan.ecosystems.rust.manifests import Workspace
from cujo_service.scan.ecosystems.rust.needs import is_nightly
from cujo_service.scan.ecosystems.rust.tests import read_results
from cujo_service.scan.model.result import Phase
from cujo_service.scan.model.testing import Readiness, TestRun

_TEST = "cargo test --workspace"


class RustProject:
    def __init__(self, workspace: Workspace) -> None:
        self.folder = workspace.folder
        self._workspace = workspace
        self._env = VARIABLES | ({"RUSTC_BOOTSTRAP": "1"} if is_nightly(workspace) else {})

    def describe(self) -> tuple[str, str | None]:
        return f"{_TEST} --no-run", _TEST

    def prepare(self, runner: Runner) -> Readiness:
        return self._step(runner, "set up Cargo", "true")

    def install(self, runner: Runner) -> Readiness:
        """Build scripts and macros run here, so the build is watched as an install is."""
        return self._step(runner, "cargo build", f"{_TEST} --no-run --quiet")

    def shell(self) -> Shell:
        results = partial(read_results, folder=self.folder)
        return Shell(self._env | RECORDER.env, collect=(f"{RECORDER.results}/*",), results=results)

    def test(self, runner: Runner, only: Sequence[str] = ()) -> TestRun | None:
        shell = self.shell()
        report = runner.run(Phase.TEST, "cargo test", _TEST, cwd=self.folder, env=shell.env, collect=shell.collect)
        run = shell.results(report) or TestRun(report.ok, complete=False, output=first_error(report.output))
        return None if run.is_clean and not run.cases else run

    def _step(self, runner: Runner, name: str, command: str) -> Readiness:
        report = runner.run(Phase.INSTALL, name, f"{command} && {RECORDER.set_up}", cwd=self.folder, env=self._env)
        return Readiness(True) if report.ok else failure(report.output)
