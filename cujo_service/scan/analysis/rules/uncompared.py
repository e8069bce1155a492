"""Keeps a registry's trouble from blocking an update whose old version it would not serve."""

from cujo_service.scan.analysis.drafts import Draft
from cujo_service.scan.analysis.evidence import Facts
from cujo_service.scan.analysis.rules.obstacles import registry_trouble
from cujo_service.scan.model.result import Severity


def unless_uncompared(facts: Facts, drafts: list[Draft]) -> list[Draft]:
    """Return the findings, with each block on what such an update did made inconclusive: it may always have done it."""
    causes = {
        change.examined.package.name: cause
        for turns in facts.seen.dependencies
        if (cause := registry_trouble(turns.base))
        for change in turns.changed
        if change.lacks_previous
    }

    def weighed(draft: Draft) -> Draft:
        is_about_an_act = any(row.id for row in draft.cites)
        if draft.severity is not Severity.CRITICAL or draft.package not in causes or not is_about_an_act:
            return draft
        cause = causes[draft.package]
        advice = f"Its old version could not be fetched, so this may not be new. {cause}"
        return draft.model_copy(
            update={"severity": Severity.WARN, "inconclusive": True, "cause": cause, "advice": advice}
        )

    return [weighed(draft) for draft in drafts]
