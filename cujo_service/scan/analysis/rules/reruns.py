"""Sorts head's new failures by what their reruns showed, and by whose doing they are."""

from collections import defaultdict
from dataclasses import dataclass, field

from cujo_service.scan.analysis.evidence import Facts, ProjectPair
from cujo_service.scan.analysis.flakiness import flaked_on_base, suspects_in, weigh
from cujo_service.scan.analysis.rules.obstacles import obstacle_on_head, symptoms_of
from cujo_service.scan.model.causes import Cause
from cujo_service.scan.model.result import Phase
from cujo_service.scan.model.testing import TestCase


@dataclass
class SecondLook:
    regressed: list[TestCase] = field(default_factory=list)
    broken_files: list[TestCase] = field(default_factory=list)
    crashed: list[TestCase] = field(default_factory=list)  # the command itself, as a case
    obstructed: dict[Cause, list[TestCase]] = field(default_factory=lambda: defaultdict(list))
    allowed: list[TestCase] = field(default_factory=list)  # by the policy, and so not rerun
    # The three kinds of flaky test.
    newly_flaky: list[TestCase] = field(default_factory=list)
    unreliable: list[TestCase] = field(default_factory=list)  # it never passes on head, and often fails on base
    flaky_anyway: dict[str, list[TestCase]] = field(default_factory=lambda: defaultdict(list))  # by how that is known

    @property
    def flaky(self) -> list[TestCase]:
        return [*self.newly_flaky, *self.unreliable, *(case for cases in self.flaky_anyway.values() for case in cases)]


def second_look(facts: Facts, pair: ProjectPair) -> SecondLook:
    look, head = SecondLook(), pair.head
    if not (head and head.tests) or head.test_step is None:
        return look
    suspects = suspects_in(pair.difference, head.tests, pair.where)
    suspects = [suspect for suspect in suspects if suspect.kind != "command" or facts.finished(head.test_step)]
    symptoms = {suspect: symptoms_of(suspect.case.message) for suspect in suspects}
    causes = {signs: obstacle_on_head(facts, head.test_step, Phase.TEST, signs) for signs in set(symptoms.values())}
    flaky = list(pair.difference.retried)
    for suspect in suspects:
        case, standing = suspect.case, weigh(suspect, head.reruns).standing
        if suspect.is_allowed(facts.seen.policy, facts.seen.day):
            look.allowed.append(case)
        elif standing == "flaky":
            flaky.append(case)
        elif cause := head.tests.obstacle or causes[symptoms[suspect]]:
            look.obstructed[cause].append(case)
        elif standing == "fails-on-base-too":
            look.unreliable.append(case)
        else:
            {"test": look.regressed, "file": look.broken_files, "command": look.crashed}[suspect.kind].append(case)
    for case in flaky:
        if flaked_on_base(case.id, head.reruns):
            look.flaky_anyway["on base too"].append(case)
        elif case.id in facts.seen.known_flaky:
            look.flaky_anyway["in other changes too"].append(case)
        elif facts.seen.is_inert:
            look.flaky_anyway["though the change touches no code"].append(case)
        else:
            look.newly_flaky.append(case)
    return look
