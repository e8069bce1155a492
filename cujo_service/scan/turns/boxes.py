"""Opens boxes for one scan, and records every step that runs in them."""

import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, contextmanager
from contextvars import copy_context
from dataclasses import dataclass, field, replace
from pathlib import Path
from threading import Event, Lock
from typing import Any, Protocol

from cujo_sandbox.reports import StepReport
from cujo_sandbox.sandbox import Sandbox
from cujo_sandbox.steps import Code, Step
from cujo_sandbox.turn import Turn
from cujo_service.errors import CancelledError
from cujo_service.scan.analysis.watch_lists import SENSITIVE_PATHS
from cujo_service.scan.ecosystems.interface import Shell
from cujo_service.scan.model.accounting import Skipped
from cujo_service.scan.model.observations import Absent, Side, StepSeen, TurnSeen
from cujo_service.scan.model.result import BEFORE_USE, Environment, Phase
from cujo_service.scan.model.testing import Readiness
from cujo_service.scan.planning.plan import Plan, absent_from_box
from cujo_service.scan.planning.projects import layered
from cujo_service.scan.planning.tools.toolset import Toolset
from cujo_service.scan.request import STARTING, Progress, ScanRequest
from cujo_service.scan.turns.services import TRIAL
from cujo_service.scan.turns.surroundings import Surroundings
from cujo_service.text import clip, last_lines

MAX_TURNS = 8  # at once in one scan
KEPT_OUTPUT = 8_000  # characters of each step's output that are stored


class Start(Protocol):
    def __call__[T](self, turn: Callable[[], T]) -> Future[T]: ...


@dataclass
class Boxes:
    """What the turns of one scan share."""

    sandbox: Sandbox
    request: ScanRequest
    plan: Plan
    scratch: Path
    cancel: Event
    progress: Callable[[Progress], None]
    began: float = field(default_factory=time.monotonic)
    stop: Event = field(default_factory=Event)  # kills every box of this scan
    _codes: dict[str, tuple[Code, tuple[Skipped, ...]]] = field(default_factory=dict)
    _packing: dict[str, Lock] = field(default_factory=dict)
    _toolsets: dict[Side, Toolset] = field(default_factory=dict)
    _choosing: Lock = field(default_factory=Lock)

    def commit(self, side: Side) -> str:
        return self.request.base if side == "base" else self.request.head

    def environment(self, side: Side) -> Environment:
        return self.toolset(side).environment()

    def toolset(self, side: Side) -> Toolset:
        """Chosen, and downloaded if need be, when a box first asks."""
        with self._choosing:
            if side not in self._toolsets:
                heard: list[str] = []

                def hear(doing: str) -> None:
                    if self.cancel.is_set() or self.stop.is_set():
                        raise CancelledError
                    heard.append(doing)
                    self.progress(Progress("tools", doing))

                toolset = Toolset.choose(self.plan.wanted(side), self.sandbox.tools, hear)
                for tool in toolset.tools:
                    self.sandbox.tools.prepare(tool, hear)
                self._toolsets[side] = toolset
                if heard:
                    self.progress(Progress("tools", "done", done=True))
            return self._toolsets[side]

    def absent(self, side: Side) -> Absent:
        absent = absent_from_box(self.plan.base if side == "base" else self.plan.head)
        if not absent.submodules:
            return absent
        _, left_out = self._code(self.commit(side))
        return absent.model_copy(update={"submodules": tuple(skipped.what for skipped in left_out)})

    def fingerprint(self, side: Side) -> str:
        """Changes when what this side's boxes are given besides their commit does."""
        recipes = sorted(repr(each) for each in self.plan.recipes.items())
        given = (self.environment(side).model_dump_json(), self.absent(side).model_dump_json(), *recipes)
        return repr((self.request.registry_logins, *given))

    @contextmanager
    def side_by_side(self) -> Iterator[Start]:
        """Start turns in threads, and wait for all on leaving. An error, a cancel or Ctrl-C stops every box."""
        futures: list[Future[Any]] = []

        def start[T](turn: Callable[[], T]) -> Future[T]:
            futures.append(pool.submit(copy_context().run, turn))
            return futures[-1]

        with ThreadPoolExecutor(MAX_TURNS, thread_name_prefix="turn") as pool:
            try:
                yield start
                while futures:
                    if self.cancel.is_set():
                        raise CancelledError
                    for future in wait(futures, timeout=0.1, return_when=FIRST_EXCEPTION).done:
                        future.result()
                        futures.remove(future)
            except BaseException:
                self.stop.set()
                raise

    @contextmanager
    def open(self, name: str, side: Side) -> Iterator["BoxRunner"]:
        self.progress(Progress(name, STARTING))
        code, left_out = self._code(self.commit(side))
        toolset = self.toolset(side)
        with self.sandbox.turn(
            code,
            run_id=self.request.run_id,
            sensitive=SENSITIVE_PATHS,
            cancel=self.stop,
            logins=self.request.registry_logins,
            tools=toolset.tools,
            host_names=toolset.host_names,
        ) as turn:
            runner = BoxRunner(self, turn, name, side)
            for skipped in (*left_out, *toolset.skipped()):
                runner.skip(skipped)
            yield runner
        self.progress(Progress(name, "done", done=True))

    def _code(self, commit: str) -> tuple[Code, tuple[Skipped, ...]]:
        with self._packing.setdefault(commit, Lock()):
            if commit not in self._codes:
                self._codes[commit] = self.request.code(commit, self.scratch / f"{commit}.pack")
            return self._codes[commit]


class BoxRunner:
    """The `Runner` that ecosystems are given."""

    def __init__(self, boxes: Boxes, turn: Turn, name: str, side: Side) -> None:
        self._boxes, self._turn, self._name, self._side = boxes, turn, name, side
        self._rerunning = False
        self._skipped: list[Skipped] = []
        self._surroundings = Surroundings(boxes.toolset(side))
        self._tracers = Shell()
        self._traced: dict[str, str] = {}
        self._given: list[Step] = []
        self.steps: list[StepSeen] = []

    @property
    def registries(self) -> Collection[str]:
        return self._turn.registries

    @property
    def timeout(self) -> int:
        return self._boxes.plan.timeout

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
        boxes = self._boxes
        name = f"{name} (rerun)" if self._rerunning else name
        hosts = (*boxes.plan.policy.allow_hosts, *(boxes.plan.code_hosts if phase is Phase.INSTALL else ()))
        tracers = self._tracers if phase is Phase.TEST else Shell()
        step = Step(
            name=name,
            command=command,
            timeout=boxes.plan.timeout,
            cwd=cwd or ".",
            env=env or {},
            files=files or {},
            collect=tuple(collect),
            hosts=(*hosts, *(exception.host for exception in boxes.request.exceptions)),
            decoy_variables=phase in BEFORE_USE,
            kernel_witness=not self._rerunning,
            proxy_variables=phase in BEFORE_USE,
            sinkhole=phase is Phase.WAKE,
        )
        tool_registries = (host for host in self.registries if host not in boxes.sandbox.registries)
        record = StepSeen(
            name=name,
            phase=phase,
            command=clip(command, 2_000),
            report=StepReport(),
            packages=tuple(packages),
            hosts=(*hosts, *tool_registries),
            rerun=self._rerunning,
        )
        return self._run(self._surroundings.around(step, phase), record, tracers)

    def repeat_in_sinkhole(self, index: int) -> None:
        """With the decoy variables set and every host answered inside the box, to see what the step sends."""
        name = f"{self.steps[index].name} (in the sinkhole)"
        step = replace(self._given[index], name=name, sinkhole=True, collect=())
        self._run(step, self.steps[index].model_copy(update={"name": name}), Shell())

    def _run(self, step: Step, record: StepSeen, tracers: Shell) -> StepReport:
        boxes = self._boxes
        boxes.progress(Progress(self._name, step.name))
        started = round(time.monotonic() - boxes.began, 3)
        env, files = layered(step.env, tracers.env), {**step.files, **tracers.files}
        report = self._turn.run(replace(step, env=env, files=files, collect=(*step.collect, *tracers.collect)))
        if boxes.stop.is_set():
            raise CancelledError
        self._traced |= {path: report.collected[path] for path in tracers.collect if path in report.collected}
        kept = report.model_copy(update={"collected": {}, "output": report.output[-KEPT_OUTPUT:]})
        self.steps.append(record.model_copy(update={"report": kept, "started": started, "sinkhole": step.sinkhole}))
        self._given.append(step)
        return report

    @contextmanager
    def tracing(self, tracers: Shell) -> Iterator[Mapping[str, str]]:
        """Adds these to each test step, and gives the files that they have written so far."""
        self._tracers = tracers
        try:
            yield self._traced
        finally:
            self._tracers = Shell()

    def skip(self, skipped: Skipped) -> None:
        self._skipped.append(skipped)

    def enter(self, label: str) -> Readiness:
        return self._surroundings.enter(label)

    def start_services(self) -> Readiness:
        if not (names := ", ".join(self._surroundings.service_names)):
            return Readiness(True)
        with self.setting_up():
            report = self.run(Phase.TEST, f"start {names}", TRIAL)
        if report.ok:
            return Readiness(True)
        remedy = "Name another version under `services` in `.cujo.yml`."
        return Readiness(False, last_lines(report.output), f"The box could not start {names}.", remedy, "set-up")

    def setting_up(self) -> AbstractContextManager[None]:
        return self._surroundings.keeping_data()

    @contextmanager
    def rerunning(self) -> Iterator[None]:
        """Steps run without the kernel witness, so that it cannot be what makes a test fail twice."""
        self._rerunning = True
        try:
            yield
        finally:
            self._rerunning = False

    def seen(self) -> TurnSeen:
        commit = self._boxes.commit(self._side)
        return TurnSeen(
            name=self._name,
            side=self._side,
            commit=commit,
            hello=self._turn.hello,
            steps=tuple(self.steps),
            skipped=tuple(dict.fromkeys(self._skipped)),
        )
