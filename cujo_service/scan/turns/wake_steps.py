"""Wakes some targets in a box: surveys them, and gives each its turn, the most suspect first.

Targets share steps, so that one's waiting is another's time to work. In each round a target may use a share of CPU
time, which grows from round to round, so that a huge one cannot keep the others from their turn.
"""

import json
import shlex
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, field
from itertools import batched

from pydantic import BaseModel, FiniteFloat, TypeAdapter, ValidationError

from cujo_sensors.layout import SYSTEM_PYTHON
from cujo_sensors.made_up import CALL_FILE, PADDING_CHARACTERS, TEXTS
from cujo_service.scan.ecosystems.boxed.wake_orders import MAX_FILE_BYTES
from cujo_service.scan.ecosystems.waking import FOLDER, Driver, WakeTarget, boxed_program
from cujo_service.scan.model.result import Phase
from cujo_service.scan.turns.box_runner import BoxRunner
from cujo_service.scan.turns.shares import split
from cujo_service.scan.turns.sizes import padding
from cujo_service.scan.turns.wake_progress import WakeProgress

TARGETS_A_STEP = 20
FIRST_SHARE_SECONDS = 20  # of CPU time
SHARE_GROWTH = 4
# Of a parameter or a property, in lower case and without underscores.
SECRET_NAMES = (
    r"secret|passw|passphrase|mnemonic|credential|keypair|priv(ate)?key|(api|access|signing|master|auth)key"
    r"|^(pwd|pass|seed|entropy|wif|xprv|jwt|token)$|seed(phrase|hex|words)|(recovery|wallet|master)(seed|phrase)"
    r"|(auth|access|api|refresh|session|bearer|bot)token$"
)

_REQUEST, _ANSWER = f"{FOLDER}/request.json", f"{FOLDER}/answer.json"
_PROGRESS = TypeAdapter(list[WakeProgress])
_LAST_WORDS_SECONDS = 30  # for a program whose time is up to write its answer
# What a shell script would ask of its world.
_PROGRAMS = {
    "uname": (
        "#!/bin/sh\ncase $CI_WORLD in macOS) echo Darwin ;; Windows) echo MINGW64_NT ;;\n"
        '*) exec /bin/uname "$@" ;; esac\n'
    ),
    "date": '#!/bin/sh\ncase $CI_WORLD in later) exec /bin/date -d "10 years" "$@" ;; *) exec /bin/date "$@" ;; esac\n',
    "sleep": "#!/bin/sh\n",
}


class _Survey(BaseModel):
    """What boxed/wake_orders.py says of one target."""

    tasks: int
    score: FiniteFloat
    too_large: list[str]
    hosts_named: list[str]
    is_missing: bool


@dataclass(eq=False)
class Sleeper:
    """A target, how far its waking has got, and the steps of the box that hold what it did."""

    target: WakeTarget
    progress: WakeProgress = field(default_factory=WakeProgress)
    steps: list[int] = field(default_factory=list)
    orders: str = ""
    score: float = 0


class Waker:
    def __init__(
        self, runner: BoxRunner, driver: Driver, *, following_up: bool = False, grown: Collection[str] = ()
    ) -> None:
        """`grown` names the decoys and made-up texts that are longer than usual."""
        self._runner, self._driver, self._following_up, self._grown = runner, driver, following_up, tuple(grown)

    def wake(self, sleepers: Sequence[Sleeper]) -> None:
        """Carry each on from its `progress`, until all are finished or the box's time for waking is up."""
        waiting = sorted(self._survey(sleepers), key=_place_in_line)
        share, total = FIRST_SHARE_SECONDS, len(sleepers)
        while waiting:
            done = total - len(waiting)
            for number, batch in enumerate(batched(waiting, TARGETS_A_STEP)):
                if self._seconds_left <= 0:
                    return
                self._wake_together(batch, share, f"waking {done + number * TARGETS_A_STEP + 1} of {total}")
            waiting = [sleeper for sleeper in waiting if sleeper.progress.tasks_left]
            waiting = [sleeper for sleeper in waiting if sleeper.progress.stage != "crashed"]
            share *= SHARE_GROWTH

    @property
    def _seconds_left(self) -> float:
        return self._runner.wake_budget.left(following_up=self._following_up)

    def _survey(self, sleepers: Sequence[Sleeper]) -> list[Sleeper]:
        """Have each one's tasks written, and return those that have any."""
        if not sleepers or self._seconds_left <= 0:
            return []
        for number, sleeper in enumerate(sleepers):
            sleeper.orders = f"{FOLDER}/orders/{len(self._runner.steps)}-{number}"
        common = {"worlds": self._driver.worlds, "files_a_task": self._driver.files_a_task}
        request = [asdict(sleeper.target) | common | {"orders": sleeper.orders} for sleeper in sleepers]
        answer = self._run("choose what to wake", "boxed.wake_orders", request, (), self._seconds_left)
        surveyed = []
        for sleeper, line in zip(sleepers, [*answer.splitlines(), *[""] * len(sleepers)], strict=False):
            try:
                survey = _Survey.model_validate_json(line)
            except ValidationError:
                sleeper.progress.stage = "crashed" if self._seconds_left > 0 else sleeper.progress.stage
                continue
            progress, sleeper.score = sleeper.progress, survey.score
            progress.tasks, progress.hosts_named = survey.tasks, survey.hosts_named
            progress.failed |= dict.fromkeys(survey.too_large, f"it is over {MAX_FILE_BYTES // 2**20} MiB")
            if survey.tasks:
                surveyed.append(sleeper)
            else:
                progress.stage = "missing" if survey.is_missing else "begun"
        return surveyed

    def _wake_together(self, batch: Sequence[Sleeper], share: float, name: str) -> None:
        """Wake these in one step. If that leaves in doubt who did what, each has a step of its own after all."""
        runner = self._runner
        if len(batch) == 1:
            self._wake_alone(batch[0], share)
            return
        answers = self._run_pool(batch, share, name)
        parts = split(runner.steps[-1], {sleeper.orders: str(sleeper.target.package) for sleeper in batch})
        runner.steps[-1] = parts.rest
        for sleeper in batch:
            if sleeper.orders in parts.shares:
                sleeper.steps.append(len(runner.steps))
                runner.steps.append(parts.shares[sleeper.orders])
        for place, sleeper in enumerate(batch):
            if answers and parts.is_clear:
                _advance(sleeper, answers[place])
            elif self._seconds_left > 0:
                self._wake_alone(sleeper, share)

    def _wake_alone(self, sleeper: Sleeper, share: float) -> None:
        answers = self._run_pool([sleeper], share, f"wake {sleeper.target.package or 'the changed code'}")
        sleeper.steps.append(len(self._runner.steps) - 1)
        if answers:
            _advance(sleeper, answers[0])
        else:
            sleeper.progress.stage = "crashed"

    def _run_pool(self, batch: Sequence[Sleeper], share: float, name: str) -> list[WakeProgress] | None:
        seconds = self._seconds_left
        texts = {name: text + padding(PADDING_CHARACTERS) * (name in self._grown) for name, text in TEXTS.items()}
        request = {
            "subjects": [{"orders": sleeper.orders, "progress": sleeper.progress.model_dump()} for sleeper in batch],
            "driver": self._driver.command,
            "programs": f"{FOLDER}/bin",
            "made_up": texts | {"secret_names": SECRET_NAMES},
            "seconds": seconds,
            "share_seconds": share,
            "load_seconds": self._driver.load_seconds,
        }
        packages = [sleeper.target.package for sleeper in batch if sleeper.target.package]
        try:
            answers = _PROGRESS.validate_json(
                self._run(name, "boxed.wake_pool", request, packages, seconds + _LAST_WORDS_SECONDS)
            )
        except ValidationError:
            return None
        return answers if len(answers) == len(batch) else None

    def _run(self, name: str, module: str, request: object, packages: Sequence[str], seconds: float) -> str:
        """Run one of the shared programs, and return its answer."""
        script, files = boxed_program(module)
        programs = {f"{FOLDER}/bin/{program}": text for program, text in _PROGRAMS.items()}
        command = shlex.join([SYSTEM_PYTHON, "-I", "-S", script, _REQUEST, _ANSWER])
        with self._runner.waking(seconds + _LAST_WORDS_SECONDS, self._grown):
            report = self._runner.run(
                Phase.WAKE,
                name,
                f"timeout -s KILL {max(seconds, 0.1):.1f} {command}; true",
                env={**self._driver.env, "CI_CALL_FILE": CALL_FILE},
                files={**self._driver.files, **files, **programs, _REQUEST: json.dumps(request)},
                collect=[_ANSWER],
                packages=packages,
            )
        return report.collected.get(_ANSWER, "")


def _place_in_line(sleeper: Sleeper) -> tuple[bool, float]:
    """Those that no scan has given a turn go first."""
    return sleeper.progress.stage != "waiting", -sleeper.score


def _advance(sleeper: Sleeper, answer: WakeProgress) -> None:
    """One that the time did not last for is still waiting."""
    if answer.finished or answer.loaded or answer.failed or any(answer.tried.values()):
        answer.stage = "begun"
    sleeper.progress = answer
