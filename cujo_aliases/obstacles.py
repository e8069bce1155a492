"""The released forms of two functions that now give a typed cause."""

from cujo_service.scan.analysis.evidence import Facts
from cujo_service.scan.analysis.rules.obstacles import obstacle_on_both, obstacle_on_head, symptoms_of
from cujo_service.scan.result import Phase


def new_obstacle(facts: Facts, step: int | None, phase: Phase, failure: str) -> str:
    return str(obstacle_on_head(facts, step, phase, symptoms_of(failure)) or "")


def standing_obstacle(facts: Facts, step: int | None, phase: Phase, failure: str) -> str:
    return str(obstacle_on_both(facts, step, phase, symptoms_of(failure)) or "")
