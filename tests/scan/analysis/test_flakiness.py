"""A seeded simulation of the reruns, through the code that schedules and weighs them in a scan."""

import random
from collections import Counter

import pytest

from cujo_service.scan.analysis.flakiness import BASE_RERUNS, HEAD_RERUNS, Suspect, flaked_on_base, weigh
from cujo_service.scan.model import testing
from cujo_service.scan.model.reruns import Rerun, Scope
from cujo_service.scan.turns.reruns import MAX_AT_ONCE, gather_evidence

SCANS = 10_000


def suspect(name="a.py::t"):
    return Suspect(testing.TestCase(name, "failed"), "test", name)


def retried(passes, suspects=None, known=()):
    """The standing of the first suspect, and the reruns, given a function that says whether a test passes."""
    suspects = suspects or [suspect()]

    def rerun(wanted, chosen):
        return Rerun(*wanted, {each.case.id: passes(*wanted) for each in chosen})

    reruns = gather_evidence(suspects, rerun, known)
    return weigh(suspects[0], reruns).standing, reruns


def cost(reruns):
    return Counter((rerun.side, rerun.scope) for rerun in reruns)


@pytest.mark.parametrize(
    ("on_base", "on_head", "alone"),
    [(0.1, 0.1, 1), (1 / 3, 1 / 3, 1), (0.5, 0.5, 1), (0.5, 0.5, 0), (0, 0.5, 1), (0, 0.5, 0)],
)
def test_a_test_that_fails_up_to_half_the_time_blocks_under_one_scan_in_a_thousand(on_base, on_head, alone):
    """With `alone` 0 it flakes only beside the other tests, as one does that depends on the load."""
    dice = random.Random(27)

    def passes(side, scope):
        return dice.random() >= (on_base if side == "base" else on_head) * (1 if scope is Scope.SUITE else alone)

    suspected = sum(passes("base", Scope.SUITE) and not passes("head", Scope.SUITE) for _ in range(SCANS))
    blocks = sum(retried(passes, known=["a.py::t"])[0] == "regressed" for _ in range(suspected))
    assert suspected > SCANS / 20
    assert blocks < SCANS / 1_000


def test_a_regression_blocks_at_the_cost_of_its_own_reruns():
    standing, reruns = retried(lambda side, _scope: side == "base")
    assert (standing, cost(reruns)) == (
        "regressed",
        {("head", Scope.TEST): HEAD_RERUNS, ("base", Scope.TEST): BASE_RERUNS},
    )


def test_of_many_regressions_only_a_few_are_rerun_more_than_once():
    standing, reruns = retried(lambda side, _scope: side == "base", [suspect(f"a.py::t{n}") for n in range(500)])
    assert (standing, [len(rerun.passed) for rerun in reruns]) == ("regressed", [500] + [MAX_AT_ONCE] * 12)


@pytest.mark.parametrize("scope", [Scope.FILE, Scope.SUITE])
def test_a_regression_that_shows_only_after_other_tests_blocks(scope):
    standing, reruns = retried(lambda side, ran: side == "base" or ran < scope)
    assert (standing, reruns[-1].scope) == ("regressed", scope)


def test_a_regression_blocks_though_its_test_cannot_pass_alone():
    assert retried(lambda side, scope: side == "base" and scope > Scope.TEST)[0] == "regressed"


def test_a_regression_blocks_though_its_test_passes_only_once_in_a_box():
    first = iter([True])
    assert retried(lambda side, _scope: side == "base" and next(first, False))[0] == "regressed"


def test_a_regression_of_a_flaky_test_mostly_blocks():
    dice = random.Random(27)
    standings = Counter(retried(lambda side, _: side == "base" and dice.random() > 1 / 3)[0] for _ in range(200))
    assert standings["regressed"] > 160
    assert standings.keys() == {"regressed", "fails-on-base-too"}


def test_a_test_that_has_begun_to_fail_on_base_too_is_no_regression():
    assert retried(lambda _side, _scope: False)[0] == "fails-on-base-too"


def test_base_is_asked_whether_a_flake_is_old_unless_that_is_known():
    turns = {side: iter([False, True]) for side in ("base", "head")}
    standing, reruns = retried(lambda side, _scope: next(turns[side]))
    assert (standing, flaked_on_base("a.py::t", reruns)) == ("flaky", True)
    assert {rerun.side for rerun in retried(lambda _side, _scope: True, known=["a.py::t"])[1]} == {"head"}
