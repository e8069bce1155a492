"""A suite with its tools, its servers and its set-up steps."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from cujo_sandbox.reports import StepReport
from cujo_sensors.layout import CHECKOUT, SCRATCH
from cujo_service.scan.ecosystems.interface import Runner, Shell, Suite
from cujo_service.scan.model.causes import Cause, box_lacks
from cujo_service.scan.model.ids import ProjectId
from cujo_service.scan.model.result import Phase
from cujo_service.scan.model.testing import Chore, Readiness, TestRun
from cujo_service.scan.planning.recipe import SetupStep
from cujo_service.text import last_lines, one_line

# The project is installed by now, in an environment that its own manager did not make.
_PREAMBLE = """set -e
pip() { uv pip "$@"; }
for manager in poetry pdm pipenv; do eval "$manager() { shift; \\"\\$@\\"; }"; export -f $manager; done
"""
_VARIABLES = {
    "GITHUB_WORKSPACE": CHECKOUT,
    "RUNNER_TEMP": "/tmp",
    "RUNNER_OS": "Linux",
    **dict.fromkeys(("GITHUB_ENV", "GITHUB_OUTPUT", "GITHUB_PATH", "GITHUB_STEP_SUMMARY"), "/dev/null"),
    "UV_NO_SYNC": "1",
    "npm_config_prefix": f"{SCRATCH}/tools",
}


@dataclass
class Prepared:
    project: ProjectId
    suite: Suite
    setup: Sequence[SetupStep]
    altered: Sequence[SetupStep] = ()  # those that this side's own workflow no longer has
    _chores: list[Chore] = field(default_factory=list)

    def install(self, runner: Runner) -> Readiness:
        if not (tools := runner.enter(self.project)).ok:
            return tools
        installed = self.suite.install(runner)
        if not installed.ok and installed.stage == "install":
            return installed
        if not (servers := runner.start_services()).ok:
            return servers
        failed: set[str] = set()
        for step in self.setup:
            # As on a runner, a workflow's step ends at its first failure.
            if step.name in failed:
                continue
            report = self._run(runner, step)
            failed.update(() if report.ok else [step.name])
            output = "" if report.ok else last_lines(report.output)
            if step.path:
                self._chores.append(Chore(one_line(step.script, 60), "set-up", report.ok, output, self._obstacle(step)))
            elif not report.ok:
                return Readiness(False, output, stage="set-up")
        return installed

    def shell(self) -> Shell:
        return self.suite.shell()

    def test(self, runner: Runner, only: Sequence[str] = ()) -> TestRun | None:
        runner.enter(self.project)
        if not (run := self.suite.test(runner, only)):
            return None
        excuses = (chore.obstacle for chore in self._chores if not chore.ok and not run.exit_ok)
        return replace(
            run, chores=(*self._chores, *run.chores), obstacle=run.obstacle or next(filter(None, excuses), None)
        )

    def _run(self, runner: Runner, step: SetupStep) -> StepReport:
        shell = self.shell()
        env = {**_VARIABLES, **step.variables, **shell.env}
        with runner.setting_up():
            name = one_line(step.script.replace("\n", "; "), 60)
            return runner.run(Phase.TEST, name, _PREAMBLE + step.script, cwd=step.folder, env=env, files=shell.files)

    def _obstacle(self, step: SetupStep) -> Cause | None:
        """A change may rename a script and its step together. Cujo still follows the workflow that is merged."""
        if step not in self.altered:
            return None
        text = f"The change alters this step of {step.path}, and Cujo follows the merged one."
        return box_lacks(text, "Merge that part first.")
