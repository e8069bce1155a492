"""One Cargo workspace in one box."""

import shlex
from collections.abc import Sequence
from functools import partial

from cujo_service.scan.ecosystems.interface import Runner, Shell, WorkflowCommands
from cujo_service.scan.ecosystems.rust.install import RECORDER, VARIABLES, failure, first_error
from cujo_service.scan.ecosystems.rust.manifests import Workspace
from cujo_service.scan.ecosystems.rust.needs import is_nightly
from cujo_service.scan.ecosystems.rust.tests import read_results
from cujo_service.scan.model.result import Phase
from cujo_service.scan.model.testing import Readiness, TestRun
from cujo_service.scan.repository.fields import mapping


class RustProject:
    def __init__(self, workspace: Workspace, stated: WorkflowCommands | None = None) -> None:
        self.folder = workspace.folder
        self._workspace, self._stated = workspace, stated
        self._env = VARIABLES | ({"RUSTC_BOOTSTRAP": "1"} if is_nightly(workspace) else {})

    def describe(self) -> tuple[str, str | None]:
        return f"{self._command()} --no-run", self._command()

    def prepare(self, runner: Runner) -> Readiness:
        return self._step(runner, "set up Cargo", "true")

    def install(self, runner: Runner) -> Readiness:
        """Build scripts and macros run here, so the build is watched as an install is."""
        return self._step(runner, "cargo build", f"{self._command()} --no-run --quiet")

    def shell(self) -> Shell:
        results = partial(read_results, folder=self.folder)
        return Shell(self._env | RECORDER.env, collect=(f"{RECORDER.results}/*",), results=results)

    def test(self, runner: Runner, only: Sequence[str] = ()) -> TestRun | None:
        shell = self.shell()
        report = runner.run(
            Phase.TEST, "cargo test", self._command(), cwd=self.folder, env=shell.env, collect=shell.collect
        )
        run = shell.results(report) or TestRun(report.ok, complete=False, output=first_error(report.output))
        return None if run.is_clean and not run.cases else run

    def _step(self, runner: Runner, name: str, command: str) -> Readiness:
        report = runner.run(Phase.INSTALL, name, f"{command} && {RECORDER.set_up}", cwd=self.folder, env=self._env)
        return Readiness(True) if report.ok else failure(report.output)

    def _command(self) -> str:
        """Every member, with the features that the workflow tests, as far as this commit still has them."""
        tests = [each for each in (self._stated.tests if self._stated else ()) if each.program == "cargo"]
        usual = [each for each in tests if "--no-default-features" not in each.words]
        manifests = self._workspace.manifests.values()
        known = {
            name
            for each in manifests
            for name in (*mapping(each.fields.get("features")), *(d.name for d in each.declared))
        }
        written = " ".join(value for each in usual[:1] for value in each.values("--features", "-F"))
        features = [name for name in written.replace(",", " ").split() if name.rpartition("/")[2] in known]
        options = [f"--features={','.join(features)}"] if features else []
        if any("--all-features" in each.words for each in usual):
            options = ["--all-features"]
        options += [f"--exclude={name}" for each in usual[:1] for name in each.values("--exclude")]
        return shlex.join(["cargo", "test", "--workspace", *options])
