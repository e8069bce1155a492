"""Keeps a package from being blocked when Cujo could not run the release that might have excused it."""

from collections.abc import Iterator
from dataclasses import dataclass

from cujo_service.scan.analysis.drafts import Draft
from cujo_service.scan.analysis.evidence import Facts
from cujo_service.scan.analysis.precedent import ESTABLISHABLE
from cujo_service.scan.analysis.rules.obstacles import registry_trouble
from cujo_service.scan.model.causes import Cause, CauseKind
from cujo_service.scan.model.observations import TurnSeen
from cujo_service.scan.model.result import Severity


@dataclass(frozen=True)
class _Doubt:
    text: str
    cause: Cause


def unless_uncompared(facts: Facts, drafts: list[Draft]) -> list[Draft]:
    """Return the findings, with each block on what such a package did made inconclusive: it may always have done it."""

    def weighed(draft: Draft) -> Draft:
        is_about_an_act = any(row.id for row in draft.cites)
        if draft.severity is not Severity.CRITICAL or not is_about_an_act:
            return draft
        if not (doubt := next(_doubts(facts, draft), None)):
            return draft
        advice = f"{doubt.text} {doubt.cause}"
        return draft.model_copy(
            update={"severity": Severity.WARN, "inconclusive": True, "cause": doubt.cause, "advice": advice}
        )

    return [weighed(draft) for draft in drafts]


def _doubts(facts: Facts, draft: Draft) -> Iterator[_Doubt]:
    for turns in facts.seen.dependencies:
        for change in turns.changed:
            if change.examined.package.name != draft.package:
                continue
            if change.lacks_previous and (cause := registry_trouble(turns.base)):
                yield _Doubt("Its old version could not be fetched, so this may not be new.", cause)
            if draft.woken_by and change.old and change.old.is_cut_short:
                remedy = "Split the change, or have the operator raise `scan.max_wake_seconds`."
                cause = Cause(kind=CauseKind.TIMEOUT, text="The time for waking ran out.", remedy=remedy)
                yield _Doubt("Its old version was not woken to the end, so this may not be new.", cause)
    if draft.rule in ESTABLISHABLE and draft.package in facts.seen.undated:
        text = "Its registry did not answer when asked for the dates of its releases."
        cause = Cause(kind=CauseKind.REGISTRY, text=text, remedy="Scan again when it is back.")
        yield _Doubt("No long-standing release could be chosen, so this may be its habit.", cause)
    for precedent in facts.seen.precedents if draft.rule in ESTABLISHABLE else ():
        if precedent.package == draft.package and (cause := _why_unfinished(precedent.turn)):
            yield _Doubt("A long-standing release could not be run, so this may be its habit.", cause)


def _why_unfinished(turn: TurnSeen) -> Cause | None:
    if turn.faults:
        return Cause(kind=CauseKind.BOX, text=f"Its box failed: {turn.faults[0]}.", remedy="Scan again.")
    if any(step.report.timed_out and not step.sinkhole for step in turn.steps):
        return Cause(kind=CauseKind.TIMEOUT, text="It did not finish in time.", remedy="Scan again.")
    return registry_trouble(turn)
