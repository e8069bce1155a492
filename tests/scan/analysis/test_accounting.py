"""Nothing that was left out, or failed, goes missing from the result."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cujo_sandbox.reports import Cut, Event, GatewayRow
from cujo_service.scan.model import testing
from cujo_service.scan.model.accounting import Effect, Planned, Skipped
from cujo_service.scan.model.causes import box_lacks
from cujo_service.scan.model.observations import DependenciesSeen, Observations, ProjectSeen, SideSeen, TurnSeen
from cujo_service.scan.model.result import Environment
from cujo_service.scan.model.testing import Chore, Readiness
from cujo_service.scan.rule_book import judge
from tests.scan.analysis.recorded import ARMED, FAILING, PASSING, judged, side, step
from tests.scan.findings import loud, only

FOLDERS = st.sampled_from(["", "a", "b"])
ITEMS = st.builds(Planned, st.sampled_from(["project", "dependencies"]), st.just("x"), FOLDERS)
ENDINGS = st.sampled_from([{}, {}, {"exit_code": 1}, {"exit_code": None, "timed_out": True}, {"exit_code": None}])
PROJECTS = st.dictionaries(FOLDERS, st.tuples(ENDINGS, ENDINGS, ENDINGS, st.booleans()))


def run_of(passed=0, failed=0, skipped=0, message=""):
    statuses = ["passed"] * passed + ["failed"] * failed + ["skipped"] * skipped
    cases = tuple(testing.TestCase(f"a::{number}", status, message) for number, status in enumerate(statuses))
    return testing.TestRun(exit_ok=not failed, complete=True, cases=cases)


def played(name, projects):
    """Each project installs, builds and tests, and each of those steps ends as it is told."""
    steps, suites = [], {}
    for folder, (install, build, test, explained) in projects.items():
        steps.append(step(f"install {folder}", "install", **install))
        suite = {"install": Readiness(not install), "install_step": len(steps) - 1}
        if not install:
            steps += [step(f"build {folder}", **build), step(f"test {folder}", **test)]
            run = run_of(3, 2 if test and explained else 0)
            chores = (Chore(f"build {folder}", "build", not build),)
            suite["tests"] = replace(
                run, exit_ok=not test, complete=test.get("exit_code", 0) is not None, chores=chores
            )
        suites[f"x:{folder}"] = ProjectSeen(**suite, test_step=len(steps) - 1)
    return SideSeen(turn=TurnSeen(name=name, side=name, commit=name, hello=ARMED, steps=steps), projects=suites)


@given(st.lists(ITEMS), st.dictionaries(FOLDERS, st.sampled_from(Effect)), st.sets(FOLDERS), PROJECTS, PROJECTS)
def test_each_item_has_a_result_or_a_record_and_no_failed_step_passes(planned, effects, resolved, on_base, on_head):
    base, head = played("base", on_base), played("head", on_head)
    quiet = {name: TurnSeen(name=f"x on {name}", side=name, commit=name, hello=ARMED) for name in ("base", "head")}
    seen = Observations(
        run_id="r",
        base=base,
        head=head,
        planned=planned,
        skipped=[Skipped(f"x:{folder}", "why", effect) for folder, effect in effects.items()],
        dependencies=[DependenciesSeen(ecosystem="x", folders=resolved, **quiet)],
    )
    result = judge(seen)
    for item in planned:
        if item.folder not in (resolved if item.kind == "dependencies" else {*on_base, *on_head}):
            assert str(item.project) in [row.what for row in result.not_checked]
            assert item.folder in effects or result.verdict in ("inconclusive", "block")
    cited = {each for finding in result.findings for each in finding.evidence}
    answered = {row.step for row in result.evidence if row.id in cited and row.turn == "head"}
    failed = {index for index, each in enumerate(head.turn.steps) if not each.report.ok}
    assert failed <= answered
    assert result.verdict != "pass" or not (failed or set(effects.values()) - {Effect.NONE})
    assert (result.cause is not None) == (result.verdict == "inconclusive")


@pytest.mark.parametrize(("effect", "verdict"), [("none", "pass"), ("warn", "warn"), ("inconclusive", "inconclusive")])
def test_a_record_is_listed_and_weighs_what_it_says(effect, verdict):
    result = judged(
        others={"skipped": [Skipped("composer.json", "it is PHP", Effect(effect), "Read it.", "composer.json", 2)]}
    )
    assert (result.verdict, [tuple(dict(row).values()) for row in result.not_checked]) == (
        verdict,
        [("composer.json", "it is PHP")],
    )
    assert all((each.line, each.advice) == (2, "Read it.") for each in result.findings)


@pytest.mark.parametrize(
    ("passed", "failed", "verdict"),
    [(3, 1, "pass"), (90, 10, "pass"), (89, 11, "warn"), (50, 50, "warn"), (49, 51, "inconclusive")],
)
def test_tests_that_fail_on_both_sides_are_named_and_weigh_by_their_share(passed, failed, verdict):
    both = {"tests": run_of(passed, failed), "exit_code": 1}
    result = judged(base=both, **both)
    assert (result.verdict, len(result.tests.still_failing)) == (verdict, failed)
    assert any(f"a::{passed}" in finding.title + finding.detail for finding in result.findings)


@pytest.mark.parametrize(
    ("kind", "on_base", "expected"),
    [
        ("build", True, {"install-regression": "critical"}),
        ("set-up", True, {"install-regression": "critical"}),
        ("build", False, {"step-failed": "warn"}),
        ("set-up", None, {"step-failed": "warn"}),
        ("check", True, {"step-failed": "warn"}),
        ("check", False, {}),
    ],
)
def test_a_command_beside_the_tests_that_fails_on_head(kind, on_base, expected):
    before = replace(PASSING, chores=() if on_base is None else (Chore("make", kind, on_base),))
    result = judged(base={"tests": before}, tests=replace(PASSING, chores=(Chore("make", kind, False),)))
    assert (loud(result), [row.what for row in result.not_checked]) == (expected, ["make"] if on_base is False else [])


def test_the_tests_still_speak_after_a_failed_build():
    broken = {"installed": Readiness(False, stage="build")}
    assert [judged(**broken).verdict, judged(base=broken, **broken).verdict] == ["block", "warn"]
    assert judged(base=broken, tests=FAILING, **broken).tests.regressions == ("a::b",)


def test_a_sample_that_installs_on_neither_side_holds_nothing_up():
    planned = [Planned("project", "x", "", is_sample=True)]
    assert judged(base={"installed": False}, installed=False, others={"planned": planned}).verdict == "warn"


def test_one_commit_on_both_sides_is_no_plain_pass():
    head = side("head")
    base = head.model_copy(update={"turn": head.turn.model_copy(update={"name": "base", "side": "base"})})
    result = judge(Observations(run_id="r", base=base, head=head))
    assert (loud(result), len(result.not_checked)) == ({"nothing-compared": "warn"}, 1)


def test_new_skipped_tests_are_counted_and_named():
    result = judged(base={"tests": run_of(1)}, tests=run_of(1, skipped=2))
    assert (result.verdict, result.tests.new_skipped) == ("pass", ("a::1", "a::2"))
    assert result.findings[0].title.startswith("2 new tests")


def test_plain_http_to_an_allowed_host_is_no_regression():
    row = GatewayRow(host="rates.invalid", port=80, allowed=False, cause="not-tls")
    rows = {"hosts": [row.host], "gateway": [row]}
    cause = judged(tests=FAILING, **rows).cause
    assert (cause.kind, cause.remedy) == ("host", "Use https://rates.invalid in its place.")
    assert judged(base=rows, tests=FAILING, **rows).verdict == "block"


def test_a_new_need_for_a_database_is_no_regression_unless_the_box_runs_it():
    base, refused = {"tests": run_of(1)}, run_of(failed=1, message="connect ECONNREFUSED 127.0.0.1:5432")
    assert "services: [postgresql]" in judged(base=base, tests=refused).cause.remedy
    running = {"environment": Environment(services=["postgresql"])}
    assert judged(base=base, tests=refused, others=running).verdict == "block"
    assert judged(base=base, tests=run_of(failed=1, message="psycopg.OperationalError: no table")).verdict == "block"


def test_the_cause_that_brings_on_the_others_leads():
    missing = Readiness(False, obstacle=box_lacks("Python 3.99 cannot be had.", "Ask for 3.14."))
    result = judged(installed=missing, others={"skipped": [Skipped("a", "b", Effect.INCONCLUSIVE)]})
    assert result.cause == missing.obstacle


def test_a_step_that_hit_a_cap_is_named_as_such():
    result = judged(exit_code=None, timed_out=True, exhausted=["memory"])
    assert (result.cause.kind, only(result, "step-incomplete").advice[:26]) == ("cap", "The box ran out of memory.")


def test_a_rerun_that_cannot_name_its_actor_repeats_base_without_blame():
    lookup = Event(kind="lookup", target="rates.invalid")
    again = [step(rerun=True, events=[lookup])]
    assert [judged(base={"events": events}, then=again).verdict for events in ([lookup], [])] == ["pass", "warn"]


@pytest.mark.parametrize(
    ("output", "release"),
    [
        ("ERR_PNPM_FETCH_404  GET https://mirror.invalid/pad/-/pad-1.3.0.tgz: Not Found - 404", "pad-1.3.0"),
        ("No matching version found for pad@^9.", "pad@^9"),
        ("Because there is no version of pad==9 and you require pad==9", "pad==9"),
    ],
)
def test_a_release_that_the_registry_lacks_is_the_cause_only_on_both_sides(output, release):
    failed = Readiness(False, output)
    cause = judged(base={"installed": failed}, installed=failed).cause
    assert (cause.kind, release in cause.text) == ("registry", True)
    assert judged(installed=failed).verdict == "block"


@pytest.mark.parametrize(("language", "words"), [("", "No tests were found"), ("PHP", "how to test PHP projects")])
def test_a_repository_in_a_language_that_cujo_lacks_is_told_so(language, words):
    [finding] = judged(base={"tests": None}, tests=None, others={"foreign_language": language}).notable
    assert (finding.rule, words in finding.title) == ("no-tests", True)


@pytest.mark.parametrize("cap", [{"cuts": [Cut(what="connect events", dropped=9)]}, {"exhausted": ["memory"]}])
def test_waking_that_met_a_cap_is_listed(cap):
    woken = step("wake kit", "wake", **cap).model_copy(update={"sinkhole": True})
    result = judged(then=[woken])
    assert result.verdict == "pass"
    assert ["`wake kit`" in row.what for row in result.not_checked] == [True]
