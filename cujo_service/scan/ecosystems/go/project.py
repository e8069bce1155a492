"""One Go module in one box."""

import posixpath
from collections.abc import Sequence
from functools import partial

from cujo_service.scan.ecosystems.go.install import RECORDER, SET_UP, variables
from cujo_service.scan.ecosystems.go.manifests import MANIFEST, Module
from cujo_service.scan.ecosystems.go.tests import read_results
from cujo_service.scan.ecosystems.interface import Runner, Shell
from cujo_service.scan.model.result import Phase
from cujo_service.scan.model.testing import Readiness, TestRun
from cujo_service.text import last_lines

_DOWNLOAD = "go mod download"
_TEST = "go test ./..."
_TEST_FUNCTION = "func[[:space:]]+(Test|Example|Fuzz)"


class GoProject:
    def __init__(self, module: Module) -> None:
        self.folder = module.folder
        self._module = module

    def describe(self) -> tuple[str, str | None]:
        install = "true" if self._module.is_vendored else _DOWNLOAD
        return install, _TEST if self._has_tests() else None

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
        report = runner.run(Phase.TEST, "go test", _TEST, cwd=self.folder, env=shell.env, collect=shell.collect)
        return shell.results(report) or TestRun(report.ok, complete=False, output=last_lines(report.output))

    def _step(self, runner: Runner, name: str, command: str) -> Readiness:
        script = f"{command}\n) && {RECORDER.set_up}"
        report = runner.run(Phase.INSTALL, name, f"{SET_UP} && ({script}", cwd=self.folder, env=variables(self._module))
        return Readiness(report.ok, "" if report.ok else last_lines(report.output))

    def _has_tests(self) -> bool:
        """Test files that hold only benchmarks do not count."""
        tree = self._module.tree
        below = tree.below(self.folder)
        others = ("vendor/", *(f"{posixpath.dirname(path)}/" for path in below if path.endswith(f"/{MANIFEST}")))
        own = (path for path in below if not path.startswith(others) and "testdata/" not in path)
        files = (posixpath.join(self.folder, path) for path in own if path.endswith("_test.go"))
        return any(path in tree.containing(_TEST_FUNCTION) for path in files)
