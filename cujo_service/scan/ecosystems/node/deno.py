"""A project that has a deno.json and no package.json."""

import re
from collections.abc import Sequence

from cujo_service.scan.ecosystems.interface import Runner, Shell
from cujo_service.scan.ecosystems.junit import other_runner
from cujo_service.scan.ecosystems.node.manifests.package_json import Workspace
from cujo_service.scan.ecosystems.node.scripts import DENO_ENV, HELPERS
from cujo_service.scan.model.result import Phase
from cujo_service.scan.model.testing import Readiness, TestRun
from cujo_service.text import last_lines

_TEST_FILE = re.compile(r"(^|[/._])test\.(m?[jt]s|[jt]sx)$")
_TEST = "deno test --allow-all"
_RESULTS = f"{HELPERS}/deno.xml"


class DenoProject:
    def __init__(self, workspace: Workspace) -> None:
        self.folder = workspace.folder
        self._has_tests = any(map(_TEST_FILE.search, workspace.tree.below(workspace.folder)))

    def describe(self) -> tuple[str, str | None]:
        return "true", _TEST if self._has_tests else None

    def install(self, runner: Runner) -> Readiness:
        """Deno fetches what a module imports when it first runs."""
        return Readiness(True)

    def prepare(self, runner: Runner) -> Readiness:
        return Readiness(True)

    def shell(self) -> Shell:
        return Shell(DENO_ENV)

    def test(self, runner: Runner, only: Sequence[str] = ()) -> TestRun | None:
        if not self._has_tests:
            return None
        command = f"mkdir -p {HELPERS} && {_TEST} --junit-path={_RESULTS}"
        report = runner.run(Phase.TEST, "deno test", command, cwd=self.folder, env=DENO_ENV, collect=[_RESULTS])
        return other_runner(report, "deno test", last_lines(report.output))
