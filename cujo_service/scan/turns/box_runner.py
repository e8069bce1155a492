"""Runs the steps of one box, and records each."""

import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from typing import Any

from cujo_sandbox.reports import StepReport
from cujo_sandbox.steps import Step
from cujo_sandbox.turn import Console, Turn
from cujo_sensors.layout import SCRATCH
from cujo_service.errors import CancelledError
from cujo_service.scan.ecosystems.interface import Shell
from cujo_service.scan.model.accounting import Skipped
from cujo_service.scan.model.causes import box_lacks
from cujo_service.scan.model.ids import ProjectId
from cujo_service.scan.model.observations import Side, StepSeen, TurnSeen
from cujo_service.scan.model.result import BEFORE_USE, Phase
from cujo_service.scan.model.testing import Readiness
from cujo_service.scan.planning.shells import layered
from cujo_service.scan.planning.tools.toolset import Toolset
from cujo_service.scan.request import Progress
from cujo_service.scan.turns.context import ScanContext
from cujo_service.scan.turns.refused_downloads import install_past_downloads
from cujo_service.scan.turns.services import TRIAL
from cujo_service.scan.turns.step_logs import StepLogs
from cujo_service.scan.turns.surroundings import Surroundings
from cujo_service.scan.turns.wake_progress import WakeBudget
from cujo_service.text import clip, last_lines

_SUSPECTS = f"{SCRATCH}/suspects"


class BoxRunner:
    """The `Runner` that ecosystems are given."""

    def __init__(self, scan: ScanContext, toolset: Toolset, turn: Turn, name: str, side: Side) -> None:
        self._scan, self._turn, self._name, self._side = scan, turn, name, side
        self._rerunning = False
        self._reruns = 0
        self._patience = 0.0
        self._for_runners = Shell()
        self._skipped: list[Skipped] = []
        self._surroundings = Surroundings(toolset)
        self._tracers = Shell()
        self._traced: dict[str, str] = {}
        self._given: dict[int, Step] = {}
        self._waking: dict[str, Any] = {}
        self._logs = StepLogs()
        self._perform: Callable[[Step], StepReport] = turn.run
        self.steps: list[StepSeen] = []
        self.wake_budget = WakeBudget(scan.plan.max_wake_seconds)

    @property
    def registries(self) -> Collection[str]:
        return self._turn.registries

    @property
    def timeout(self) -> int:
        return self._scan.plan.timeout

    @property
    def last_step(self) -> int | None:
        return len(self.steps) - 1 if self.steps else None

    def run(
        self,
        phase: Phase,
        name: str,
        command: str,
        *,
        cwd: str = ".",
        env: Mapping[str, str] | None = None,
        files: Mapping[str, str] | None = None,
        collect: Sequence[str] = (),
        packages: Sequence[str] = (),
    ) -> StepReport:
        scan = self._scan
        name = f"{name} (rerun)" if self._rerunning else name
        hosts = (*scan.plan.policy.allow_hosts, *(scan.plan.code_hosts if phase is Phase.INSTALL else ()))
        for_some = scan.plan.policy.hosts_for_some(scan.day)
        tracers = self._tracers if phase is Phase.TEST else Shell()
        step = Step(
            name=name,
            command=command,
            timeout=scan.plan.timeout,
            cwd=cwd or ".",
            env={**(env or {}), **self._for_runners.env},
            files={**(files or {}), **self._for_runners.files},
            collect=tuple(collect),
            hosts=(*hosts, *(exception.host for exception in scan.request.exceptions), *for_some),
            decoy_variables=phase in BEFORE_USE,
            runs_packages=bool(packages),
            kernel_witness=not self._rerunning,
            proxy_variables=phase in BEFORE_USE,
            sinkhole=phase is Phase.WAKE,
            patience=self._patience if phase is Phase.TEST else 0,
        )
        tool_registries = (host for host in self.registries if host not in scan.sandbox.registries)
        record = StepSeen(
            name=name,
            phase=phase,
            command=clip(command, 2_000),
            report=StepReport(),
            packages=tuple(packages),
            hosts=(*hosts, *tool_registries),
            rerun=self._rerunning,
        )
        step = self._surroundings.around(step, phase)
        report = self._run(step, record, tracers)
        if phase is Phase.INSTALL and not packages:
            return install_past_downloads(self, report, lambda forgiving: self._run(step, record, forgiving))
        return report

    @contextmanager
    def waking(self, seconds: float, grown: Sequence[str]) -> Iterator[None]:
        """Give steps this time limit in place of the policy's, and make these decoys longer in them."""
        self._waking = {"timeout": seconds, "grown": tuple(grown)}
        try:
            yield
        finally:
            self._waking = {}

    def repeat_in_sinkhole(self, index: int) -> None:
        """With the decoy variables set and every host answered inside the box, to see what the step sends."""
        name = f"{self.steps[index].name} (in the sinkhole)"
        step = replace(self._given[index], name=name, sinkhole=True, collect=())
        self._run(step, self.steps[index].model_copy(update={"name": name}), Shell())

    def _run(self, step: Step, record: StepSeen, tracers: Shell) -> StepReport:
        scan = self._scan
        scan.progress(Progress(self._name, step.name))
        started = round(time.monotonic() - scan.began, 3)
        step = replace(step, **self._waking)
        env, files = layered(step.env, tracers.env), {**step.files, **tracers.files}
        report = self._perform(replace(step, env=env, files=files, collect=(*step.collect, *tracers.collect)))
        if scan.threads.stop.is_set():
            raise CancelledError
        self._traced |= {path: report.collected[path] for path in tracers.collect if path in report.collected}
        record = record.model_copy(update={"started": started, "sinkhole": step.sinkhole})
        self.steps.append(self._logs.with_report(record, report))
        self._given[len(self.steps) - 1] = step
        return report

    @contextmanager
    def tracing(self, tracers: Shell) -> Iterator[Mapping[str, str]]:
        """Adds these to each test step, and gives the files that they have written so far."""
        self._tracers = tracers
        try:
            yield self._traced
        finally:
            self._tracers = Shell()

    def attach(self, console: Console, seconds: float) -> None:
        """Has the next step, which is then the box's last, run on a person's terminal for at most that long."""
        self._perform = lambda step: self._turn.interact(replace(step, timeout=seconds), console)

    def skip(self, skipped: Skipped) -> None:
        self._skipped.append(skipped)

    @property
    def tool_versions(self) -> Mapping[str, str]:
        return self._surroundings.tool_versions

    def enter(self, project_id: ProjectId, variables: Mapping[str, str] | None = None) -> Readiness:
        return self._surroundings.enter(project_id, variables)

    def start_services(self) -> Readiness:
        self._surroundings.runs_project = True
        if not (names := ", ".join(self._surroundings.service_names)):
            return Readiness(True)
        with self.setting_up():
            report = self.run(Phase.TEST, f"start {names}", TRIAL)
        if report.ok:
            return Readiness(True)
        remedy = "Name another version under `services` in `.cujo.yml`."
        obstacle = box_lacks(f"The box could not start {names}.", remedy)
        return Readiness(False, last_lines(report.output), obstacle, "set-up")

    def setting_up(self) -> AbstractContextManager[None]:
        return self._surroundings.keeping_data()

    @contextmanager
    def testing(self, patience: float, only: Sequence[str]) -> Iterator[None]:
        """Watch test steps for hangs, and tell the runners' hooks which rerun this is and which tests it is for."""
        env = {"CI_TEST_RERUN": str(self._reruns)} if self._rerunning else {}
        files = {_SUSPECTS: "".join(f"{test_id}\n" for test_id in only)} if only else {}
        self._patience, self._for_runners = patience, Shell(env | ({"CI_TEST_ONLY": _SUSPECTS} if only else {}), files)
        try:
            yield
        finally:
            self._patience, self._for_runners = 0, Shell()

    @contextmanager
    def rerunning(self) -> Iterator[None]:
        """Run steps without the kernel witness, so that it cannot be what makes a test fail again."""
        self._rerunning = True
        self._reruns += 1
        try:
            yield
        finally:
            self._rerunning = False

    def seen(self) -> TurnSeen:
        commit = self._scan.commit(self._side)
        return TurnSeen(
            name=self._name,
            side=self._side,
            commit=commit,
            hello=self._turn.hello,
            steps=tuple(self.steps),
            skipped=tuple(dict.fromkeys(self._skipped)),
        )
