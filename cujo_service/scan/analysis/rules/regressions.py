"""Rules on what works on base and not on head: tests and endpoints."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from cujo_service.scan.analysis.drafts import Draft, cite
from cujo_service.scan.analysis.evidence import Facts, ProjectPair
from cujo_service.scan.analysis.failure_text import failing_alike
from cujo_service.scan.analysis.rules.complaints import Complainer, Complaint, named
from cujo_service.scan.analysis.rules.diagnosis import recognised_cause
from cujo_service.scan.analysis.rules.gaps import MOST, hang_in, incomplete, why_tests_fail
from cujo_service.scan.analysis.rules.obstacles import obstacle_on_both, obstacle_on_head, symptoms_of
from cujo_service.scan.analysis.rules.reruns import second_look
from cujo_service.scan.model.result import Phase, Severity
from cujo_service.scan.model.rules import Rule
from cujo_service.scan.model.testing import TestCase
from cujo_service.scan.repository.host_names import matches
from cujo_service.text import excerpt, last_lines, plural

MANY = 0.1  # of a project's tests; if more fail on both sides, that is worth a warning


def regression_severity(facts: Facts) -> Severity:
    return Severity.WARN if facts.seen.policy.regressions == "warn" else Severity.CRITICAL


def regressions(facts: Facts) -> Iterator[Draft]:
    """A failure is the author's if reruns show that it is no chance, and the box did not stand in the way."""
    rule, severity = Rule.TEST_REGRESSION, regression_severity(facts)
    for pair in facts.projects:
        hung = pair.head.tests if pair.head and pair.head.tests and pair.head.tests.hung else None
        advice = str(hang_in(hung)) if hung else "Fix the change or, if the new behaviour is meant, the test."
        look, complain = second_look(facts, pair), Complainer(facts, pair)
        for cause, cases in look.obstructed.items():
            title = f"{named(cases)} could not pass in the box"
            yield incomplete(title, "", complain.cite(cases)[0], excerpt(cases[0].message), obstacle=cause)
        failing = [*look.regressed, *look.allowed]
        yield from complain.each(failing, Complaint(rule, severity, "passes on base and fails on head", advice))
        deed = "does not load or finish on head" if hung else "cannot be loaded on head"
        yield from complain.each(look.broken_files, Complaint(rule, severity, deed, advice, can_be_allowed=False))
        if not (look.regressed or look.broken_files):  # else these say where the command broke
            deed = "fails on head, and not on base"
            yield from complain.each(look.crashed, Complaint(rule, severity, deed, advice, can_be_allowed=False))


def flaky_tests(facts: Facts) -> Iterator[Draft]:
    rule, advice = Rule.FLAKY_TEST, "It depends on timing, order or chance. Find out whether this change made it so."
    for pair in facts.projects:
        look, complain = second_look(facts, pair), Complainer(facts, pair)
        deed = "failed on head, then passed on a rerun"
        yield from complain.each(look.newly_flaky, Complaint(rule, Severity.WARN, deed, advice))
        deed = "never passes on head, but fails too often on base to call that a regression"
        yield from complain.each(look.unreliable, Complaint(rule, Severity.WARN, deed, "Read how it fails on head."))
        for where, cases in look.flaky_anyway.items():
            yield from complain.each(cases, Complaint(rule, Severity.INFO, f"is flaky, {where}"))


def failing_on_both(facts: Facts) -> Iterator[Draft]:
    """A test that fails on base can show a regression only by failing in another way."""
    for pair in facts.projects:
        complain, alike = Complainer(facts, pair), failing_alike(pair, facts.origins.changed)
        alike_ids = {case.id for case in alike}
        changed = [case for case in pair.difference.still_failing if case.id not in alike_ids]
        advice = "Its failure on base may hide a regression. Check that the change means the new one."
        deed = "fails on base too, but in another way on head"
        on_base = {case.id: pair.difference.on_base[case.id].message for case in changed}
        yield from complain.each(changed, Complaint(Rule.TESTS_FAILING, Severity.WARN, deed, advice), on_base)
        if alike:
            yield from _failing_alike(facts, pair, alike)


def _failing_alike(facts: Facts, pair: ProjectPair, cases: Sequence[TestCase]) -> Iterator[Draft]:
    """One alone is a known bug, however small the suite."""
    complain, deed = Complainer(facts, pair), "failed on base too"
    counted = [case for case in cases if not facts.seen.policy.allowance_for_test(case.id, facts.seen.day)]
    if not max(1, MANY * pair.tests_run) < len(counted) <= MOST * pair.tests_run:
        return complain.together(cases, Complaint(Rule.TEST_REGRESSION, Severity.INFO, deed))
    title = f"{len(counted):,} of {pair.tests_run:,} tests{pair.where} fail on base too, and so can show no regression"
    cause = why_tests_fail(facts, pair, counted)
    advice = str(cause or "If they pass elsewhere, give the box what they need in `.cujo.yml`.")
    complaint = Complaint(Rule.TESTS_FAILING, Severity.WARN, deed, advice, offers_entries=False)
    return complain.together(cases, complaint, title)


def new_test_failing(facts: Facts) -> Iterator[Draft]:
    for pair in facts.projects:
        by_host: dict[str, list[TestCase]] = defaultdict(list)
        for case in pair.difference.new_failing:
            by_host[_refused_host(facts, case)].append(case)
        deed = "fails on head, and could not run on base" if pair.mends_install else "is new, and fails"
        for host, cases in by_host.items():
            why = f" because the box refused {host}" if host else ""
            advice = (
                "Have it use a stand-in, or allow that host."
                if host
                else "Make it pass, or mark it as an expected failure."
            )
            yield from Complainer(facts, pair).each(
                cases, Complaint(Rule.NEW_TEST_FAILING, Severity.WARN, deed + why, advice)
            )


def _refused_host(facts: Facts, case: TestCase) -> str:
    """Return the host that a test failed for want of: its failure names it, or blames the network."""
    refused = [act for act in facts.outside_policy if act.turn is facts.seen.head.turn and act.step.phase is Phase.TEST]
    refused = [act for act in refused if not matches(act.target, facts.open_to_some)]
    likeliest = [act for act in refused if act.target in case.message]
    if not likeliest and refused and symptoms_of(case.message).offline:
        likeliest = sorted(refused, key=lambda act: (act.actor.place.path != case.path, not act.new))
    return likeliest[0].target if likeliest else ""


def new_test_skipped(facts: Facts) -> Iterator[Draft]:
    for pair in facts.projects:
        if cases := pair.difference.new_skipped:
            title = f"{plural(len(cases), 'new test')} got skipped: {named(cases)}"
            complaint = Complaint(Rule.NEW_TEST_SKIPPED, Severity.INFO, "", can_be_allowed=False)
            yield from Complainer(facts, pair).together(cases, complaint, title)


def tests_removed(facts: Facts) -> Iterator[Draft]:
    rule, advice, retired_ids = (
        Rule.TESTS_REMOVED,
        "Check that no failure is being hidden.",
        set(facts.seen.retired_tests),
    )
    for pair in facts.projects:
        complain, difference = Complainer(facts, pair), pair.difference
        retired = [case for case in difference.removed if case.id in retired_ids]
        missing = [case for case in difference.removed if case.id not in retired_ids]
        deed = "passed on base and no longer ran on head"
        yield from complain.together(missing, Complaint(rule, Severity.WARN, deed, advice, can_be_allowed=False))
        deed = "passed on base and got skipped on head"
        yield from complain.together(difference.newly_skipped, Complaint(rule, Severity.WARN, deed, advice))
        yield from complain.together(retired, Complaint(rule, Severity.INFO, "went with the code under test"))


def smoke(facts: Facts) -> Iterator[Draft]:
    base, head = facts.seen.base.smoke, facts.seen.head
    if not head.smoke or not facts.finished(head.smoke.step):
        return
    step = head.smoke.step
    output = last_lines(head.turn.steps[step].report.output)
    for check, problem in head.smoke.problems.items():
        if not problem:
            continue
        cited = cite(head.turn, step, "step", check, problem)
        if not base or base.problems.get(check) != "":
            cause = obstacle_on_both(facts, step, Phase.SMOKE, symptoms_of(output))
            cause = cause or recognised_cause(output)
            advice = "Check `boot` and `smoke` in `.cujo.yml`."
            yield incomplete(f"{check} works on neither side: {problem}", advice, cited, output, obstacle=cause)
        elif cause := obstacle_on_head(facts, step, Phase.SMOKE, symptoms_of(output)):
            yield incomplete(f"{check} could not work in the box: {problem}", "", cited, output, obstacle=cause)
        else:
            yield Draft(
                rule=Rule.SMOKE_REGRESSION,
                severity=regression_severity(facts),
                title=f"{check} works on base and not on head: {problem}",
                cites=(cited,),
                detail=output,
                advice="Start the application with the `boot` command, and try it.",
            )
