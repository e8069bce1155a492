"""Joins the parts of a result for the run page, and spends the page's room on what is new."""

from collections import defaultdict
from dataclasses import dataclass

from cujo_service.scan.result import Evidence, Finding, ScanResult, Severity, StepRecord, TurnRecord
from cujo_service.web.process_tree import ProcessTree

MAX_LISTED_STEPS = 8  # in a longer turn, the steps that did nothing new are folded
MAX_OPEN_STEPS = 6  # in one turn
MAX_QUIET_ROWS = 10_000  # processes and lines of output, on one page, in steps that did nothing new

# The kinds of evidence that are something a process did, as the page words them.
ACTS = {
    "decoy": "opened decoy",
    "leak": "leaked decoy",
    "lookup": "looked up",
    "connect": "connected to",
    "write": "wrote",
    "tamper": "tampered with",
    "startup-hook": "start-up hook",
    "linger": "left running",
}


@dataclass
class StepView:
    anchor: str
    record: StepRecord
    tree: ProcessTree
    severity: Severity | None  # of the worst finding that cites the step
    open: bool = False
    detailed: bool = True

    @property
    def failed(self) -> bool:
        return self.record.exit_code != 0

    @property
    def stands_out(self) -> bool:
        return self.failed or bool(self.tree.root.new_touches) or self.severity in (Severity.CRITICAL, Severity.WARN)


@dataclass
class TurnView:
    record: TurnRecord
    steps: list[StepView]

    def split_steps(self) -> tuple[list[StepView], list[StepView]]:
        """The steps to list, and those to fold."""
        if len(self.steps) <= MAX_LISTED_STEPS:
            return self.steps, []
        return [step for step in self.steps if step.stands_out], [step for step in self.steps if not step.stands_out]


class Outline:
    def __init__(self, result: ScanResult) -> None:
        self._evidence = {row.id: row for row in result.evidence}
        # Findings come most severe first, so the worst one is written last.
        self.severity = {cited: finding.severity for finding in reversed(result.findings) for cited in finding.evidence}
        by_step: dict[tuple[str, int | None], list[Evidence]] = defaultdict(list)
        for row in result.evidence:
            by_step[row.turn, row.step].append(row)

        self.turns: list[TurnView] = []
        self._steps: dict[tuple[str, int | None], StepView] = {}
        for number, turn in enumerate(sorted(result.turns, key=lambda turn: turn.side == "base")):
            steps = [self._view(f"step-{number}-{i}", step, by_step[turn.name, i]) for i, step in enumerate(turn.steps)]
            self._steps.update({(turn.name, i): step for i, step in enumerate(steps)})
            self.turns.append(TurnView(turn, steps))
            if turn.side == "head":
                _open_the_telling(steps)
        self._ration_quiet_steps()

        records = [step.record for step in self._steps.values()]
        self.seconds = max([result.seconds, 0.001, *(step.started + step.seconds for step in records)])
        self.new_acts = sum(row.new and row.kind in ACTS for row in result.evidence)
        self.processes = sum(step.tree.root.size for turn in self.side("head") for step in turn.steps)
        self.sensors = list(dict.fromkeys(sensor.name for turn in result.turns for sensor in turn.sensors))
        self.unarmed = {sensor.name for turn in result.turns for sensor in turn.sensors if not sensor.armed}

    def side(self, side: str) -> list[TurnView]:
        return [turn for turn in self.turns if turn.record.side == side]

    def cited(self, finding: Finding) -> list[Evidence]:
        return [self._evidence[cited] for cited in finding.evidence if cited in self._evidence]

    def step_of(self, row: Evidence) -> StepView | None:
        return self._steps.get((row.turn, row.step))

    def _view(self, anchor: str, step: StepRecord, evidence: list[Evidence]) -> StepView:
        severities = {self.severity.get(row.id) for row in evidence}
        worst = next((severity for severity in Severity if severity in severities), None)
        return StepView(anchor, step, ProcessTree(step, (row for row in evidence if row.kind in ACTS)), worst)

    def _ration_quiet_steps(self) -> None:
        room = MAX_QUIET_ROWS
        for step in self._steps.values():
            if not step.stands_out:
                room -= len(step.record.processes) + step.record.output.count("\n")
                step.detailed = room >= 0


def _open_the_telling(steps: list[StepView]) -> None:
    telling = [step for step in steps if step.stands_out]
    for step in sorted(telling, key=lambda step: step.severity is not Severity.CRITICAL)[:MAX_OPEN_STEPS]:
        step.open = True
