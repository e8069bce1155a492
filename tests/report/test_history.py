from dataclasses import replace
from datetime import date

from cujo_service.report.history import Commit, History
from cujo_service.scan.model.policy import Policy
from tests.scan.analysis.recorded import FAILING, PASSING, judged

DAY = date(2027, 1, 1)


def test_a_row_has_heads_tests_and_the_first_thing_that_kept_it_from_passing():
    passed, blocked = Commit.of(judged(), "Add"), Commit.of(result := judged(tests=FAILING), "Break")
    assert (passed.verdict, str(passed.tests), passed.cause) == ("pass", "1 passed", "")
    assert (str(blocked.tests), blocked.cause) == ("1 failed", result.findings[0].title)


def test_totals_have_every_verdict():
    commits = [Commit(head="h", base="b", subject="", verdict=each, seconds=0.1) for each in ("pass", "warn", "pass")]
    history = History.of(commits, [], Policy(), DAY).model_dump(mode="json")
    assert history["totals"] == {"pass": 2, "warn": 1, "block": 0, "inconclusive": 0}
    assert (history["seconds"], history["policy"]) == (0.3, [])


def test_flaky_tests_and_entries_that_do_nothing_are_named():
    entries = [{"test": name, "reason": "x"} for name in ("a::b", "a::gone")]
    policy = Policy(allow=[*entries, {"test": "a::old", "reason": "x", "until": "2026-01-01"}])
    allowed = Commit.of(judged(others={"policy": policy}, tests=FAILING), "Break")
    retried = replace(PASSING, cases=(replace(PASSING.cases[0], retried=True),))
    flaky = Commit.of(judged(tests=retried), "Wobble")
    history = History.of([allowed, flaky, flaky], [], policy, DAY)
    assert (history.flaky, history.unmatched) == ({"a::b": 2}, ["{test: a::gone, reason: x}"])
    assert history.lapsed == ["{test: a::old, reason: x, until: 2026-01-01}"]
