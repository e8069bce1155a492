"""Sorts head's new failures by what a rerun showed, and by whose doing they are."""

from collections import defaultdict
from dataclasses import dataclass, field

from cujo_service.scan.analysis.comparison import passed_later
from cujo_service.scan.analysis.evidence import Facts, SuitePair
from cujo_service.scan.analysis.rules.obstacles import obstacle_on_head, symptoms_of
from cujo_service.scan.model.causes import Cause
from cujo_service.scan.model.result import Phase
from cujo_service.scan.model.testing import TestCase, TestRun


@dataclass
class SecondLook:
    regressed: list[TestCase] = field(default_factory=list)
    broken_files: list[TestCase] = field(default_factory=list)
    crashed: list[TestCase] = field(default_factory=list)  # the command itself, as a case
    flaky: list[TestCase] = field(default_factory=list)
    obstructed: dict[Cause, list[TestCase]] = field(default_factory=lambda: defaultdict(list))


def second_look(facts: Facts, pair: SuitePair) -> SecondLook:
    look, head, difference = SecondLook(), pair.head, pair.difference
    if not (head and head.tests) or head.test_step is None:
        return look
    first, again = head.tests, head.rerun or TestRun(exit_ok=False, complete=False)
    report = facts.seen.head.turn.steps[head.test_step].report
    failed_again = {error.id for error in again.collection_errors}
    passed_again = passed_later(first, again) if difference.regressed else set()
    command = TestCase(f"the test command{pair.where}", "failed", first.output)

    suspects = [(case, case.id in passed_again, look.regressed) for case in difference.regressed]
    loaded = again.complete and bool(again.cases)
    suspects += [(case, loaded and case.id not in failed_again, look.broken_files) for case in difference.broken_files]
    if difference.crashed and report.exit_code is not None:
        suspects.append((command, again.complete and again.exit_ok, look.crashed))
    symptoms = {case.id: symptoms_of(case.message) for case, _, _ in suspects}
    causes = {each: obstacle_on_head(facts, head.test_step, Phase.TEST, each) for each in set(symptoms.values())}
    for case, recovered, group in suspects:
        if recovered:
            look.flaky.append(case)
        elif cause := first.obstacle or causes[symptoms[case.id]]:
            look.obstructed[cause].append(case)
        else:
            group.append(case)
    return look
