"""What a rule yields. Judging numbers the evidence that it cites, so that no rule changes what another reads."""

from cujo_service.scan.model.observations import TurnSeen
from cujo_service.scan.model.result import Evidence, Finding
from cujo_service.scan.model.rules import Rule


class Draft(Finding):
    """A finding that holds its evidence itself, in `cites`."""

    rule: Rule
    cites: tuple[Evidence, ...] = ()


def cite(turn: TurnSeen, step: int | None, kind: str, target: str, detail: str = "") -> Evidence:
    """A row of evidence that is not a sensor's event, and so has no id yet."""
    return Evidence(id="", turn=turn.name, step=step, kind=kind, target=target, detail=detail, new=turn.side == "head")
