"""Tells a regression from a flaky test by its reruns, and says which rerun would tell more.

A suspect is rerun alone. It runs with its file, and then with the whole suite, only where that proves nothing: it
passes alone on head, or cannot pass alone on base.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from math import comb
from typing import Literal, NamedTuple

from cujo_service.scan.analysis.comparison import Difference
from cujo_service.scan.model.observations import Side
from cujo_service.scan.model.policy import Policy
from cujo_service.scan.model.reruns import Rerun, Scope
from cujo_service.scan.model.testing import TestCase, TestRun

# With the first failure these make eleven in a row, which a test that passes half the time gives once in 2,048 tries.
HEAD_RERUNS = 10
# These guard against a test that fails most of the time. For one that never passes on head they bring `_chance` under
# `STRONG`.
BASE_RERUNS = 3
STRONG = 1 / 1_000
MAX_BASE_RERUNS = 12
# Of a test that is known to be flaky on head, to see whether it is on base too.
BASE_SAMPLES = {Scope.TEST: 8, Scope.SUITE: 2}


@dataclass(frozen=True)
class Suspect:
    """Something that works on base and failed in head's first run."""

    case: TestCase
    kind: Literal["test", "file", "command"]  # a file is one that could not be loaded
    base_id: str | None  # None if base lacks it

    @property
    def narrowest(self) -> Scope:
        return {"test": Scope.TEST, "file": Scope.FILE, "command": Scope.SUITE}[self.kind]

    def is_allowed(self, policy: Policy, day: date) -> bool:
        return self.kind == "test" and policy.allowance_for_test(self.case.id, day) is not None


class WantedRerun(NamedTuple):
    side: Side
    scope: Scope


@dataclass(frozen=True)
class Weight:
    """What the reruns so far make of a suspect. If no more can be had, it stands."""

    standing: Literal["regressed", "flaky", "fails-on-base-too"]
    wanted: WantedRerun | None = None


def suspects_in(difference: Difference, first: TestRun, where: str) -> list[Suspect]:
    """Return the suspects of head's first run. `where` names the project's folder."""
    suspects = [Suspect(case, "test", difference.on_base[case.id].id) for case in difference.regressed]
    suspects += [Suspect(case, "file", None) for case in difference.broken_files]
    if difference.crashed:
        command = TestCase(f"the test command{where}", "failed", first.output)
        suspects.append(Suspect(command, "command", command.id))
    return suspects


def weigh(suspect: Suspect, reruns: Sequence[Rerun]) -> Weight:
    name = suspect.case.id
    own = [rerun for rerun in reruns if name in rerun.passed]
    on_head = [rerun for rerun in own if rerun.side == "head"]
    scope = max((rerun.scope for rerun in on_head), default=suspect.narrowest)
    head = [rerun.passed[name] for rerun in on_head if rerun.scope is scope]
    base = [rerun.passed[name] for rerun in own if rerun.side == "base" and rerun.scope is scope]
    wider = None if scope is Scope.SUITE else WantedRerun("head", Scope(scope + 1))
    passes = sum(bool(rerun.passed[name]) for rerun in on_head)
    so_far: Literal["flaky", "regressed"] = "flaky" if passes else "regressed"

    if True in head and (False in head or not wider):
        return _flaky(suspect, own)
    if wider and (True in head or None in head):
        return Weight(so_far, wider)
    # Each pass in a narrower scope was one more chance for a flaky test to begin a run of failures.
    if len(head) < HEAD_RERUNS + passes:
        return Weight(so_far, WantedRerun("head", scope))
    if suspect.base_id is None:
        return Weight("regressed")
    if len(base) < BASE_RERUNS:
        return Weight("regressed", WantedRerun("base", scope))
    answers = [passed for passed in base if passed is not None]
    if wider and answers and not any(answers):
        return Weight(so_far, wider)
    return _against_base(answers, head_failures=1 + len(head), base_reruns=len(base), scope=scope)


def _against_base(answers: list[bool], head_failures: int, base_reruns: int, scope: Scope) -> Weight:
    """Weigh a suspect that never passes on head, given whether it passed in each of base's reruns."""
    # Base's reruns have a fresh box. A test that passes there once and never again only leaves state behind.
    if all(answers) or (answers[0] and not any(answers[1:])):
        return Weight("regressed")
    passes, runs = 1 + sum(answers), 1 + len(answers)
    if _chance(passes, runs, head_failures) < STRONG:
        return Weight("regressed")
    if 2 * passes < runs or base_reruns >= MAX_BASE_RERUNS:
        return Weight("fails-on-base-too")
    is_heads_turn = head_failures - HEAD_RERUNS <= base_reruns - BASE_RERUNS + 1
    return Weight("fails-on-base-too", WantedRerun("head" if is_heads_turn else "base", scope))


def _chance(base_passes: int, base_runs: int, head_runs: int) -> float:
    """Return the chance that every pass falls to base, if the test is alike on both sides (Fisher's exact test)."""
    return comb(base_runs, base_passes) / comb(base_runs + head_runs, base_passes)


def _flaky(suspect: Suspect, reruns: Sequence[Rerun]) -> Weight:
    """Weigh a suspect that has passed on head. All that is left to learn is whether the change made it flaky."""
    scope = Scope.SUITE if reruns[0].scope is Scope.SUITE else Scope.TEST
    samples = sum(rerun.side == "base" and rerun.scope is scope for rerun in reruns)
    is_settled = suspect.base_id is None or samples >= BASE_SAMPLES[scope] or flaked_on_base(suspect.case.id, reruns)
    return Weight("flaky", None if is_settled else WantedRerun("base", scope))


def flaked_on_base(test_id: str, reruns: Sequence[Rerun]) -> bool:
    """Return whether a test failed in a rerun on base. One that never passes alone may only need the others."""
    outcomes = {(rerun.scope, rerun.passed.get(test_id)) for rerun in reruns if rerun.side == "base"}
    return any((scope, False) in outcomes and (scope is Scope.SUITE or (scope, True) in outcomes) for scope in Scope)
