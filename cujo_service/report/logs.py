"""A run's steps with their whole outputs, numbered as `cujo logs` and the run page count them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from cujo_service.errors import CujoError
from cujo_service.scan.model.result import ScanResult, StepRecord
from cujo_service.text import one_line, visible


@dataclass(frozen=True)
class LoggedStep:
    number: int
    turn: str
    record: StepRecord
    output: str

    @property
    def title(self) -> str:
        return one_line(f"{self.turn}: {self.record.name}")

    @property
    def heading(self) -> str:
        step = self.record
        ending = "timed out" if step.timed_out else "did not finish"
        if step.exit_code is not None:
            ending = f"exit {step.exit_code}"
        return f"{self.number}  {self.title} ({ending}, {step.seconds:.1f} s)"

    @property
    def text(self) -> str:
        """The output, safe for a terminal. Each state of a progress bar gets a line."""
        return visible(re.sub(r"\r+\n?", "\n", self.output)).rstrip("\n")


def logged_steps(result: ScanResult, logs: Sequence[str] | None = None) -> list[LoggedStep]:
    """Without `logs`, each step has the end of its output that the result holds."""
    steps = [(turn.name, step) for turn in result.turns for step in turn.steps]
    outputs = logs or [step.output for _, step in steps]
    return [
        LoggedStep(number, turn, step, output)
        for number, ((turn, step), output) in enumerate(zip(steps, outputs, strict=True), 1)
    ]


def failed_steps(result: ScanResult) -> list[LoggedStep]:
    """On head's side. The sinkhole makes honest code fail, so its steps are left out."""
    on_head = {turn.name for turn in result.turns if turn.side == "head"}
    steps = (step for step in logged_steps(result) if step.turn in on_head and step.record.exit_code != 0)
    return [step for step in steps if "(in the sinkhole)" not in step.record.name]


def steps_named(steps: Sequence[LoggedStep], name: str) -> list[LoggedStep]:
    """The step with that number, or else those whose title holds that text."""
    if name.isdecimal():
        found = [step for step in steps if str(step.number) == name]
    else:
        found = [step for step in steps if name.casefold() in step.title.casefold()]
    if not found:
        raise CujoError(f"None of this run's {len(steps):,} steps is {name!r}. `cujo logs RUN --list` names them.")
    return found
