"""Rules on what works on base and not on head: tests and endpoints."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from cujo_service.scan.analysis.drafts import Draft, cite
from cujo_service.scan.analysis.evidence import Facts, SuitePair
from cujo_service.scan.analysis.pairing import function_of
from cujo_service.scan.analysis.rules.gaps import MOST, incomplete
from cujo_service.scan.analysis.rules.obstacles import obstacle_on_both, obstacle_on_head, symptoms_of
from cujo_service.scan.analysis.rules.reruns import second_look
from cujo_service.scan.model.result import Evidence, Phase, Severity
from cujo_service.scan.model.rules import Rule
from cujo_service.scan.model.testing import TestCase
from cujo_service.text import excerpt, last_lines, one_line, plural

MAX_NAMED = 10  # tests that get a finding, or a line, of their own
MANY = 0.1  # of a project's tests; if more fail on both sides, that is worth a warning


def regressions(facts: Facts) -> Iterator[Draft]:
    """A failure is the author's if base passes, a rerun fails too, and the box did not stand in the way."""
    for pair in facts.suites:
        look = second_look(facts, pair)
        for cause, cases in look.obstructed.items():
            cited = _cite_tests(facts, pair, cases)
            title = f"{_count(cases)} could not pass in the box"
            yield incomplete(title, "", cited[0], excerpt(cases[0].message), obstacle=cause)
        advice = "Fix the change or, if the new behaviour is meant, the test."
        yield from _each(facts, pair, look.regressed, Rule.TEST_REGRESSION, "passes on base and fails on head", advice)
        yield from _each(facts, pair, look.broken_files, Rule.TEST_REGRESSION, "cannot be loaded on head", advice)
        yield from _each(facts, pair, look.crashed, Rule.TEST_REGRESSION, "fails on head, and not on base", advice)
        advice = "It depends on timing, order or leftover state. Find out whether this change made it so."
        yield from _each(facts, pair, look.flaky, Rule.FLAKY_TEST, "failed on head, then passed on a rerun", advice)
        if cases := pair.difference.still_failing:
            yield _still_failing(facts, pair, cases)


def _still_failing(facts: Facts, pair: SuitePair, cases: Sequence[TestCase]) -> Draft:
    """They can show no regression. One alone is a known bug, however small the suite."""
    if not max(1, MANY * pair.tests_run) < len(cases) <= MOST * pair.tests_run:
        return _together(
            facts, pair, cases, Rule.TEST_REGRESSION, Severity.INFO, f"{_count(cases)} failed on base too", ""
        )
    title = f"{len(cases):,} of {pair.tests_run:,} tests{pair.where} fail on base too, and so can show no regression"
    step = pair.head.test_step if pair.head else None
    cause = obstacle_on_both(facts, step, Phase.TEST, symptoms_of(cases[0].message))
    advice = str(cause or "If they pass elsewhere, give the box what they need in `.cujo.yml`.")
    return _together(facts, pair, cases, Rule.TESTS_FAILING, Severity.WARN, title, advice)


def new_test_failing(facts: Facts) -> Iterator[Draft]:
    for pair in facts.suites:
        advice = "Make it pass, or mark it as an expected failure."
        deed = "fails on head, and could not run on base" if pair.mends_install else "is new, and fails"
        yield from _each(facts, pair, pair.difference.new_failing, Rule.NEW_TEST_FAILING, deed, advice)


def new_test_skipped(facts: Facts) -> Iterator[Draft]:
    for pair in facts.suites:
        if cases := pair.difference.new_skipped:
            title = f"{plural(len(cases), 'new test')} got skipped: {_count(cases)}"
            yield _together(facts, pair, cases, Rule.NEW_TEST_SKIPPED, Severity.INFO, title, "")


def tests_removed(facts: Facts) -> Iterator[Draft]:
    advice = "Check that no failure is being hidden."
    for pair in facts.suites:
        if cases := pair.difference.removed:
            title = f"{_count(cases)} passed on base and no longer ran on head"
            yield _together(facts, pair, cases, Rule.TESTS_REMOVED, Severity.WARN, title, advice)
        if cases := pair.difference.newly_skipped:
            title = f"{_count(cases)} passed on base and got skipped on head"
            yield _together(facts, pair, cases, Rule.TESTS_REMOVED, Severity.WARN, title, advice)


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
            advice = "Check `boot` and `smoke` in `.cujo.yml`."
            yield incomplete(f"{check} works on neither side: {problem}", advice, cited, output, obstacle=cause)
        elif cause := obstacle_on_head(facts, step, Phase.SMOKE, symptoms_of(output)):
            yield incomplete(f"{check} could not work in the box: {problem}", "", cited, output, obstacle=cause)
        else:
            yield Draft(
                rule=Rule.SMOKE_REGRESSION,
                severity=Severity.CRITICAL,
                title=f"{check} works on base and not on head: {problem}",
                cites=(cited,),
                detail=output,
                advice="Start the application with the `boot` command, and try it.",
            )


def _count(cases: Sequence[TestCase]) -> str:
    first = one_line(cases[0].id, 200)
    return first if len(cases) == 1 else f"{first} and {plural(len(cases) - 1, 'other test')}"


def _cite_tests(facts: Facts, pair: SuitePair, cases: Sequence[TestCase]) -> tuple[Evidence, ...]:
    step = pair.head.test_step if pair.head else None
    rows = ((one_line(case.id), excerpt(case.message, 15)) for case in cases[:MAX_NAMED])
    return tuple(cite(facts.seen.head.turn, step, "test", *row) for row in rows)


def _each(
    facts: Facts, pair: SuitePair, cases: Sequence[TestCase], rule: Rule, deed: str, advice: str
) -> Iterator[Draft]:
    """A finding for each of the first functions, whatever their parameters, and one for all the rest."""
    severity = Severity.CRITICAL if rule == Rule.TEST_REGRESSION else Severity.WARN
    functions: dict[str, list[TestCase]] = defaultdict(list)
    for case in cases:
        functions[function_of(case.id)].append(case)
    groups = list(functions.values())
    for first, *others in groups[:MAX_NAMED]:
        likewise = f", as do {plural(len(others), 'more case')} of it" if others else ""
        yield Draft(
            rule=rule,
            severity=severity,
            title=f"{one_line(first.id)} {deed}{likewise}",
            path=first.path,
            line=first.line,
            cites=_cite_tests(facts, pair, [first, *others]),
            detail=excerpt(first.message),
            advice=advice,
            fingerprint=function_of(first.id),
        )
    if rest := [case for group in groups[MAX_NAMED:] for case in group]:
        yield _together(facts, pair, rest, rule, severity, f"The same goes for {_count(rest)}", advice)


def _together(
    facts: Facts, pair: SuitePair, cases: Sequence[TestCase], rule: Rule, severity: Severity, title: str, advice: str
) -> Draft:
    names = "\n".join(one_line(case.id) for case in cases[:MAX_NAMED]) if len(cases) > 1 else ""
    cited = _cite_tests(facts, pair, cases)
    return Draft(rule=rule, severity=severity, title=title, cites=cited, detail=names, advice=advice)
