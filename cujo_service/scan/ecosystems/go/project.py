"""One Go module in one box."""

import posixpath
import shlex
from collections.abc import Sequence
from functools import partial

from cujo_service.scan.ecosystems.go.install import RECORDER, SET_UP, variables
from cujo_service.scan.ecosystems.go.manifests import MANIFEST, Module
from cujo_service.scan.ecosystems.go.tests import read_results
from cujo_service.scan.ecosystems.interface import Runner, Shell, WorkflowCommands
from cujo_service.scan.model.result import Phase
from cujo_service.scan.model.testing import Readiness, TestRun
from cujo_service.text import last_lines

_DOWNLOAD = "go mod download"
_TEST_FUNCTION = "func[[:space:]]+(Test|Example|Fuzz)"


class GoProject:
    def __init__(self, module: Module, stated: WorkflowCommands | None = None) -> None:
        self.folder = module.folder
        self._module, self._stated = module, stated

    def describe(self) -> tuple[str, str | None]:
        install = "true" if self._module.is_vendored else _DOWNLOAD
        return install, self._command() if self._has_tests() else None

    def prepare(self, runner: Runner) -> Readiness:
        return self._step(runner, "set up Go", "true")

    def install(self, runner: Runner) -> Readiness:
        """With tests, `go test` builds every package, and one that does not build spares the others."""
        commands = [] if self._module.is_vendored else [_DOWNLOAD]
        commands += [] if self._has_tests() else ["go build ./..."]
        return self._step(runner, " && ".join(commands) or "set up Go", " && ".join(commands) or "true")

    def shell(self) -> Shell:
        env = variables(self._module) | RECORDER.env
        env["PATH"] = RECORDER.env["PATH"].replace("${PATH}", variables(self._module)["PATH"])
        results = partial(read_results, module=self._module.name, folder=self.folder)
        return Shell(env, collect=(f"{RECORDER.results}/*",), results=results)

    def test(self, runner: Runner, only: Sequence[str] = ()) -> TestRun | None:
        if not self._has_tests():
            return None
        shell = self.shell()
        report = runner.run(
            Phase.TEST, "go test", self._command(), cwd=self.folder, env=shell.env, collect=shell.collect
        )
        return shell.results(report) or TestRun(report.ok, complete=False, output=last_lines(report.output))

    def _step(self, runner: Runner, name: str, command: str) -> Readiness:
        script = f"{command}\n) && {RECORDER.set_up}"
        report = runner.run(Phase.INSTALL, name, f"{SET_UP} && ({script}", cwd=self.folder, env=variables(self._module))
        return Readiness(report.ok, "" if report.ok else last_lines(report.output))

    def _command(self) -> str:
        """With the workflow's options that say which tests can run."""
        stated = next((each for each in (self._stated.tests if self._stated else ()) if each.program != "make"), None)
        options = [
            f"{name}={value}" for name in ("-tags", "-skip") for value in (stated.values(name) if stated else ())
        ]
        options += ["-short"] if stated and "-short" in stated.words else []
        return shlex.join(["go", "test", *(each for each in options if "$" not in each), "./..."])

    def _has_tests(self) -> bool:
        """Test files that hold only benchmarks do not count."""
        tree = self._module.tree
        below = tree.below(self.folder)
        others = ("vendor/", *(f"{posixpath.dirname(path)}/" for path in below if path.endswith(f"/{MANIFEST}")))
        own = (path for path in below if not path.startswith(others) and "testdata/" not in path)
        files = (posixpath.join(self.folder, path) for path in own if path.endswith("_test.go"))
        return any(path in tree.containing(_TEST_FUNCTION) for path in files)
