"""Joins the parts of a result for the run page, and spends the page's room on what is new."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import count

from cujo_service.report.packages import does_something_new, words_for
from cujo_service.scan.model.result import (
    Dependency,
    Evidence,
    Finding,
    Phase,
    ScanResult,
    Severity,
    StepRecord,
    TurnRecord,
)
from cujo_service.web.process_tree import ProcessTree

MAX_LISTED_STEPS = 8  # in a longer turn, the steps that did nothing new are folded
MAX_OPEN_STEPS = 6
MAX_QUIET_ROWS = 10_000  # processes and lines of output, on one page, in steps that did nothing new

_NOTABLE = (Severity.CRITICAL, Severity.WARN)

# The kinds of evidence that are something a process did, as the page words them.
ACTS = {
    "decoy": "opened decoy",
    "leak": "leaked decoy",
    "lookup": "looked up",
    "connect": "connection to",
    "write": "wrote",
    "tamper": "tampered with",
    "startup-hook": "start-up hook",
    "linger": "left running",
}


@dataclass
class StepView:
    number: int  # as `cujo logs` counts
    record: StepRecord
    tree: ProcessTree
    new_acts: set[tuple[str, str]]  # kinds and targets
    severity: Severity | None  # of the worst finding that cites the step
    open: bool = False
    detailed: bool = True

    @property
    def anchor(self) -> str:
        return f"step-{self.number}"

    @property
    def failed(self) -> bool:
        return self.record.exit_code != 0

    @property
    def stands_out(self) -> bool:
        return self.failed or bool(self.new_acts) or self.severity in _NOTABLE


@dataclass
class TurnView:
    record: TurnRecord
    steps: list[StepView]

    def split_steps(self) -> tuple[list[StepView], list[StepView]]:
        """The steps to list, and those to fold."""
        if len(self.steps) <= MAX_LISTED_STEPS:
            return self.steps, []
        ranked = sorted(self.steps, key=_rank)
        return [step for step in ranked if step.stands_out], [step for step in self.steps if not step.stands_out]


class Outline:
    def __init__(self, result: ScanResult) -> None:
        self._evidence = {row.id: row for row in result.evidence}
        # Findings come most severe first, so the worst one is written last.
        self.severity = {cited: finding.severity for finding in reversed(result.findings) for cited in finding.evidence}
        by_step: dict[tuple[str, int | None], list[Evidence]] = defaultdict(list)
        for row in result.evidence:
            # Any change to the dependencies makes an installer download what base did not.
            is_ordinary = row.from_registry and self.severity.get(row.id) not in _NOTABLE
            by_step[row.turn, row.step].append(row.model_copy(update={"new": False}) if is_ordinary else row)

        self.turns: list[TurnView] = []
        self._steps: dict[tuple[str, int | None], StepView] = {}
        numbers = count(1)
        for turn in result.turns:
            steps = [self._view(next(numbers), step, by_step[turn.name, i]) for i, step in enumerate(turn.steps)]
            self._steps.update({(turn.name, i): step for i, step in enumerate(steps)})
            self.turns.append(TurnView(turn, steps))
        self.turns.sort(key=lambda turn: turn.record.side == "base")
        self._ration_quiet_steps()
        _open_the_telling([step for turn in self.side("head") for step in turn.steps])

        records = [step.record for step in self._steps.values()]
        self.seconds = max([result.seconds, 0.001, *(step.started + step.seconds for step in records)])
        self.new_acts = len(set().union(*(step.new_acts for step in self._steps.values())))
        self.processes = sum(step.tree.root.size for turn in self.side("head") for step in turn.steps)
        self.acts_matter = any(self.severity.get(row.id) in _NOTABLE for row in result.evidence if row.kind in ACTS)
        self.blamed = {finding.package for finding in result.notable}
        self.dependencies = sorted(result.dependencies, key=self._interest_of)
        self.words_for = words_for
        self.sensors = list(dict.fromkeys(sensor.name for turn in result.turns for sensor in turn.sensors))

    def _interest_of(self, package: Dependency) -> tuple[bool, bool, bool, int]:
        """What a finding names comes first, then what does something new, and then what the pull request declared."""
        return package.name not in self.blamed, not does_something_new(package), not package.examined, len(package.via)

    def side(self, side: str) -> list[TurnView]:
        return [turn for turn in self.turns if turn.record.side == side]

    def cited(self, finding: Finding) -> list[Evidence]:
        """One row for each act in each step. The tree has the repeats."""
        rows = (self._evidence[cited] for cited in finding.evidence if cited in self._evidence)
        return list({(row.turn, row.step, row.kind, row.target): row for row in rows}.values())

    def step_of(self, row: Evidence) -> StepView | None:
        return self._steps.get((row.turn, row.step))

    def _view(self, number: int, step: StepRecord, evidence: list[Evidence]) -> StepView:
        severities = {self.severity.get(row.id) for row in evidence}
        worst = next((severity for severity in Severity if severity in severities), None)
        acts = [row for row in evidence if row.kind in ACTS]
        return StepView(
            number, step, ProcessTree(step, acts), {(row.kind, row.target) for row in acts if row.new}, worst
        )

    def _ration_quiet_steps(self) -> None:
        room = MAX_QUIET_ROWS
        for step in (step for turn in self.turns for step in turn.steps):
            if not step.stands_out:
                room -= len(step.record.processes) + step.record.output.count("\n")
                step.detailed = room >= 0


def _rank(step: StepView) -> int:
    return _NOTABLE.index(step.severity) if step.severity in _NOTABLE else len(_NOTABLE)


def _open_the_telling(steps: list[StepView]) -> None:
    """A package acts alike in each step that installs it, so a step opens only for an act that none has shown yet."""
    told: set[tuple[str, str]] = set()
    room = MAX_OPEN_STEPS
    for step in sorted(steps, key=_rank):
        # A failing test is told of by its finding.
        if room and (step.new_acts - told or (step.failed and step.record.phase is not Phase.TEST)):
            step.open, room = True, room - 1
            told |= step.new_acts
    if room == MAX_OPEN_STEPS and (first := next((step for step in steps if step.tree.root.new), None)):
        first.open = True
