"""What a scan asks of an ecosystem in order to wake code that nothing runs, and the part of that which all share.

An ecosystem without it is still scanned, and the result says that its code was not woken.
"""

import json
import math
import shlex
import time
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cache
from importlib import resources
from typing import NamedTuple, Protocol, runtime_checkable

from pydantic import BaseModel, FiniteFloat, TypeAdapter, ValidationError

from cujo_sensors.layout import SCRATCH
from cujo_service.scan.ecosystems.interface import Runner
from cujo_service.scan.model.made_up import CALL_FILE
from cujo_service.scan.model.packages import Package
from cujo_service.scan.model.result import Phase

WAKE_SECONDS = 20  # for all that one box wakes
MIN_SECONDS = 1  # with less left than this, nothing more is started
FAIR_SECONDS = 5  # that a package gets while there is time, however many wait behind it
SURVEY_SECONDS = 5
DOWNLOAD_SECONDS = 6
MAX_DOWNLOADS = 40  # earlier versions to compare with; the other packages count as wholly new

FOLDER = f"{SCRATCH}/wake"

_SCORES = TypeAdapter(list[FiniteFloat | None])


@dataclass(frozen=True)
class WakeTarget:
    """Some code in a box: a package, or the changed files of a project."""

    root: str
    package: str | None = None
    endings: tuple[str, ...] = ()  # of the files to look through, unless `lines` names them
    old: str = ""  # the root of another version; what both have is left asleep
    lines: Mapping[str, Sequence[int]] | None = None  # by path below the root; no lines stands for all
    sites: tuple[str, ...] = ()  # folders that the driver needs in order to find other code
    commands: tuple[str, ...] = ()
    scripts: tuple[str, ...] = ()
    world: str = ""  # the only platform that it is for


@dataclass(frozen=True)
class Driver:
    """A program that is given a task; boxed/wake_pool.py says how."""

    command: tuple[str, ...]
    files: Mapping[str, str]
    env: Mapping[str, str] = field(default_factory=dict)


@runtime_checkable
class WakesPackages(Protocol):
    """A `Resolution` that has this too."""

    def sleepers(self, others: Mapping[Package, str | None]) -> tuple[Driver, list[WakeTarget]]:
        """After `examine`. Each package comes with the version to compare it with. One that it lacks is left out."""


class WakeProgress(BaseModel):
    """What boxed/wake_pool.py got through."""

    files: int = 0
    left: list[str] = []
    out_of_time: bool = False


class Woken(NamedTuple):
    subject: WakeTarget
    summary: WakeProgress | None  # None if it never had its turn


def wake(runner: Runner, driver: Driver, subjects: Sequence[WakeTarget], deadline: float) -> list[Woken]:
    """The most suspect first, each in a step of its own, until `time.monotonic()` reaches the deadline."""
    scores = _survey(runner, driver, subjects)
    waiting = sorted((number for number in scores if scores[number] >= 0), key=lambda number: -scores[number])
    woken = [Woken(subject, None) for number, subject in enumerate(subjects) if number not in scores]
    for place, number in enumerate(waiting):
        left = deadline - time.monotonic()
        seconds = min(left, max(FAIR_SECONDS, left / math.sqrt(len(waiting) - place)))
        summary = _wake_one(runner, driver, subjects[number], number, seconds) if left >= MIN_SECONDS else None
        woken.append(Woken(subjects[number], summary))
    return woken


def downloads(commands: Collection[str]) -> str:
    """One command that runs these side by side for a short while. Whatever has not arrived by then is done without."""
    listed = " ".join(map(shlex.quote, commands))
    return (
        f"printf '%s\\0' {listed} | timeout -s KILL {DOWNLOAD_SECONDS} xargs -0 -n 1 -P 6 sh -c >/dev/null 2>&1; true"
    )


def _survey(runner: Runner, driver: Driver, subjects: Sequence[WakeTarget]) -> dict[int, float]:
    """How urgent each is, by its place in `subjects`, as far as the time went."""
    request, answer = f"{FOLDER}/request.json", f"{FOLDER}/scores.json"
    rows = [asdict(subject) | {"orders": _orders(number)} for number, subject in enumerate(subjects)]
    report = runner.run(
        Phase.WAKE,
        "choose what to wake",
        f"timeout -s KILL {SURVEY_SECONDS} python3 -I {FOLDER}/wake_orders.py {request} {answer}; true",
        env=driver.env,
        files={request: json.dumps(rows), **_boxed("wake_orders.py")},
        collect=[answer],
    )
    try:
        scores = _SCORES.validate_json(report.collected.get(answer, ""))[: len(subjects)]
    except ValidationError:
        return {}
    return {number: score for number, score in enumerate(scores) if score is not None}


def _wake_one(runner: Runner, driver: Driver, subject: WakeTarget, number: int, seconds: float) -> WakeProgress | None:
    summary = f"{FOLDER}/summary.json"
    pool = ["python3", "-I", f"{FOLDER}/wake_pool.py", _orders(number), summary, f"{seconds:.1f}", *driver.command]
    report = runner.run(
        Phase.WAKE,
        f"wake {subject.package or 'the changed code'}",
        f"timeout -s KILL {seconds + 2:.0f} {shlex.join(pool)}; true",
        env={**driver.env, "CI_CALL_FILE": CALL_FILE},
        files={**driver.files, **_boxed("wake_pool.py")},
        collect=[summary],
        packages=[subject.package] if subject.package else [],
    )
    try:
        return WakeProgress.model_validate_json(report.collected.get(summary, ""))
    except ValidationError:
        return None


def _orders(number: int) -> str:
    return f"{FOLDER}/orders/{number}"


@cache
def _boxed(name: str) -> Mapping[str, str]:
    return {f"{FOLDER}/{name}": resources.files(__package__).joinpath("boxed", name).read_text()}
