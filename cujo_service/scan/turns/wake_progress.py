"""How far the waking of one package or project has got, and the records of what it left out."""

import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

from pydantic import BaseModel

from cujo_service.scan.ecosystems.boxed.wake_task import NOT_CALLED
from cujo_service.scan.model.accounting import Effect, Skipped
from cujo_service.scan.model.result import Woken
from cujo_service.text import one_line, plural, some_of

FOLLOW_UP_SECONDS = 60
OWN_CODE = "the change"


class WakeBudget:
    """The operator's cap on the time that one box spends waking. It runs from the first time that it is asked."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._deadline: float | None = None

    def left(self, *, following_up: bool = False) -> float:
        """Return the seconds left. What was found in time may be followed up for a little longer."""
        self._deadline = self._deadline or time.monotonic() + self.seconds
        return self._deadline + (FOLLOW_UP_SECONDS if following_up else 0) - time.monotonic()

    @property
    def reason(self) -> str:
        return f"waking stops after {self.seconds:g} s"


class WakeProgress(BaseModel):
    """boxed/wake_pool.py brings it up to date in each step. With it, a later step or scan carries on from there."""

    # "waiting" has had no turn. "missing" is not in the box, or is of a kind that cannot be woken.
    stage: Literal["waiting", "begun", "missing", "crashed"] = "waiting"
    tasks: int = 0
    tasks_left: int = 0
    finished: list[str] = []  # the ids of tasks
    tried: dict[str, list[str]] = {}  # the labels that each unfinished task is through with
    loaded: list[str] = []
    left: list[str] = []  # the files of the unfinished tasks
    failed: dict[str, str] = {}  # why each file's functions could not be called
    cut: dict[str, str] = {}  # why each call was stopped, by its label
    has_crashed: bool = False  # a driver did, and not in a call
    is_unproven: bool = False  # time ran out before what it sent was measured
    called: list[str] = []  # the names of the functions, where only some calls were asked for
    hosts_named: list[str] = []  # of those that were asked about

    @property
    def is_cut_short(self) -> bool:
        """Whether another try might get further."""
        return self.stage in ("waiting", "crashed") or self.tasks_left > 0 or self.has_crashed or self.is_unproven

    @property
    def can_be_carried_on(self) -> bool:
        return self.stage == "begun" and not self.has_crashed and not self.is_unproven

    @property
    def extent(self) -> Woken:
        has_run = self.loaded or self.cut or (self.finished and not self.failed)
        if self.stage != "begun" or not (has_run or self.tasks == len(self.failed) == 0):
            return "not"
        if self.is_cut_short or self.failed or self.cut:
            return "partly"
        return "fully" if self.tasks else "nothing-to-wake"


def left_asleep(subjects: Sequence[tuple[str, WakeProgress]], budget: WakeBudget) -> Iterator[Skipped]:
    """Give a record of all that was not woken. Each subject comes with its package's name, or `OWN_CODE`."""
    remedy = "Scan again, which carries on from here, or have the operator raise `scan.max_wake_seconds`."
    crash = "Scan again. If it repeats, read the code: honest code seldom stops what watches it."
    for stage, reason, advice in (("waiting", budget.reason, remedy), ("crashed", "waking crashed", crash)):
        if names := [name for name, progress in subjects if progress.stage == stage]:
            yield Skipped(f"the unused code of {_named(names)}", reason, Effect.WARN, advice)
    if names := [name for name, progress in subjects if progress.is_unproven]:
        yield Skipped(f"whether {_named(names)} scrambles what it sends", budget.reason, Effect.NONE)
    begun = [(name, progress) for name, progress in subjects if progress.stage == "begun"]
    unfinished = {name: progress.left or ["its commands"] for name, progress in begun if progress.tasks_left}
    yield from _grouped("unused code", {name: dict.fromkeys(left, budget.reason) for name, left in unfinished.items()})
    yield from _grouped("unused code", {name: progress.failed for name, progress in begun if progress.failed})
    for name, progress in begun:
        for why, labels in _by_reason(progress.cut).items():
            what = some_of(labels) + ("" if name == OWN_CODE else f" of {name}")
            if why.startswith(NOT_CALLED):
                yield Skipped(one_line(what), f"it {why}", Effect.NONE)
            else:
                yield Skipped(one_line(f"the rest of {what}"), f"the made-up call was cut off: it {why}", Effect.NONE)


def _grouped(what: str, files: Mapping[str, Mapping[str, str]]) -> Iterator[Skipped]:
    """Give a record for each subject, which names some of its files and why the first was left."""
    for name, reasons in files.items():
        first, *others = dict.fromkeys(reasons.values())
        reason = first + (f"; and {plural(len(others), 'other reason')}" if others else "")
        yield Skipped(one_line(f"{what} of {name} in {some_of(list(reasons))}"), one_line(reason), Effect.NONE)


def _by_reason(reasons: Mapping[str, str]) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for subject, reason in sorted(reasons.items()):
        groups[reason].append(subject)
    return groups


def _named(names: Sequence[str]) -> str:
    return names[0] if len(names) == 1 else f"{plural(len(names), 'package')} ({some_of(names, 5)})"
