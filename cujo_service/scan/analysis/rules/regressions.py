"""Rules on what works on base and not on head: installs, tests and endpoints."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from cujo_service.scan.analysis.comparison import function_of
from cujo_service.scan.analysis.evidence import Facts, SuitePair
from cujo_service.scan.analysis.rules.gaps import DECLARE, incomplete
from cujo_service.scan.analysis.rules.obstacles import new_obstacle, standing_obstacle
from cujo_service.scan.analysis.rules.reruns import second_look
from cujo_service.scan.ecosystems.interface import TestCase
from cujo_service.scan.result import Finding, Phase, Severity
from cujo_service.text import last_lines, one_line, plural

MAX_NAMED = 10  # tests that get a finding, or a line, of their own


def installs(facts: Facts) -> Iterator[Finding]:
    turn = facts.seen.head.turn
    for pair in facts.suites:
        if not pair.head or pair.head.install.ok or not _finished(facts, pair.head.install_step):
            continue
        step, outcome = pair.head.install_step, pair.head.install
        cited = facts.cite(turn, step, "step", f"install{pair.where}", outcome.output)
        if not (pair.base and pair.base.install.ok):
            cause = outcome.obstacle or standing_obstacle(facts, step, Phase.INSTALL, outcome.output)
            sides = "on base and on head" if pair.base else "for this new project"
            yield incomplete(f"The install{pair.where} fails {sides}", cause or DECLARE, cited, outcome.output)
        elif cause := outcome.obstacle or new_obstacle(facts, step, Phase.INSTALL, outcome.output):
            yield incomplete(f"The install{pair.where} could not finish in the box", cause, cited, outcome.output)
        else:
            failed = [each.examined for turns in facts.seen.dependencies for each in turns.changed]
            culprit = next((each.package for each in failed if each.reason and not each.other_platform), None)
            yield Finding(
                rule="install-regression",
                severity=Severity.CRITICAL,
                title=f"The install{pair.where} works on base and fails on head",
                package=culprit and culprit.name,
                path=culprit and culprit.path,
                line=culprit and culprit.line,
                evidence=(cited,),
                detail=outcome.output,
                advice="Install the branch in a fresh environment, and fix what this output names.",
            )


def regressions(facts: Facts) -> Iterator[Finding]:
    """A failure is the author's if base passes, a rerun fails too, and the box did not stand in the way."""
    for pair in facts.suites:
        look = second_look(facts, pair)
        for cause, cases in look.obstructed.items():
            cited = _cite_tests(facts, pair, cases)
            title = f"{_count(cases)} could not pass in the box"
            yield incomplete(title, cause, cited[0], last_lines(cases[0].message))
        advice = "Fix the change or, if the new behaviour is meant, the test."
        yield from _each(facts, pair, look.regressed, "test-regression", "passes on base and fails on head", advice)
        yield from _each(facts, pair, look.broken_files, "test-regression", "cannot be loaded on head", advice)
        yield from _each(facts, pair, look.crashed, "test-regression", "fails on head, and not on base", advice)
        advice = "It depends on timing, order or leftover state. Find out whether this change made it so."
        yield from _each(facts, pair, look.flaky, "flaky-test", "failed on head, then passed on a rerun", advice)
        if cases := pair.difference.still_failing:
            title = f"{_count(cases)} failed on base too"
            yield _together(facts, pair, cases, "test-regression", Severity.INFO, title, "")


def new_test_failing(facts: Facts) -> Iterator[Finding]:
    for pair in facts.suites:
        advice = "Make it pass, or mark it as an expected failure."
        yield from _each(facts, pair, pair.difference.new_failing, "new-test-failing", "is new, and fails", advice)


def tests_removed(facts: Facts) -> Iterator[Finding]:
    advice = "Check that no failure is being hidden."
    for pair in facts.suites:
        if cases := pair.difference.removed:
            title = f"{_count(cases)} passed on base and no longer ran on head"
            yield _together(facts, pair, cases, "tests-removed", Severity.WARN, title, advice)
        if cases := pair.difference.newly_skipped:
            title = f"{_count(cases)} passed on base and got skipped on head"
            yield _together(facts, pair, cases, "tests-removed", Severity.WARN, title, advice)


def smoke(facts: Facts) -> Iterator[Finding]:
    base, head = facts.seen.base.smoke, facts.seen.head
    if not head.smoke or not _finished(facts, head.smoke.step):
        return
    step = head.smoke.step
    output = last_lines(head.turn.steps[step].report.output)
    for check, problem in head.smoke.problems.items():
        if not problem:
            continue
        cited = facts.cite(head.turn, step, "step", check, problem)
        if not base or base.problems.get(check) != "":
            cause = standing_obstacle(facts, step, Phase.SMOKE, output) or "Check `boot` and `smoke` in `.cujo.yml`."
            yield incomplete(f"{check} works on neither side: {problem}", cause, cited, output)
        elif cause := new_obstacle(facts, step, Phase.SMOKE, output):
            yield incomplete(f"{check} could not work in the box: {problem}", cause, cited, output)
        else:
            yield Finding(
                rule="smoke-regression",
                severity=Severity.CRITICAL,
                title=f"{check} works on base and not on head: {problem}",
                evidence=(cited,),
                detail=output,
                advice="Start the application with the `boot` command, and try it.",
            )


def _finished(facts: Facts, step: int | None) -> bool:
    """A timeout or a dead box is no answer. `step-incomplete` and `report-invalid` speak for those."""
    return step is None or facts.seen.head.turn.steps[step].report.exit_code is not None


def _count(cases: Sequence[TestCase]) -> str:
    first = one_line(cases[0].id, 200)
    return first if len(cases) == 1 else f"{first} and {plural(len(cases) - 1, 'other test')}"


def _both_ends(message: str) -> str:
    """A traceback ends with what went wrong, and an assertion with a long diff begins with it."""
    lines = message.strip().splitlines()
    return last_lines("\n".join([*lines[:2], "…", *lines[-6:]] if len(lines) > 9 else lines))


def _cite_tests(facts: Facts, pair: SuitePair, cases: Sequence[TestCase]) -> tuple[str, ...]:
    step = pair.head.test_step if pair.head else None
    rows = ((one_line(case.id), last_lines(case.message)) for case in cases[:MAX_NAMED])
    return tuple(facts.cite(facts.seen.head.turn, step, "test", *row) for row in rows)


def _each(
    facts: Facts, pair: SuitePair, cases: Sequence[TestCase], rule: str, deed: str, advice: str
) -> Iterator[Finding]:
    """A finding for each of the first functions, whatever their parameters, and one for all the rest."""
    severity = Severity.CRITICAL if rule == "test-regression" else Severity.WARN
    functions: dict[str, list[TestCase]] = defaultdict(list)
    for case in cases:
        functions[function_of(case.id)].append(case)
    groups = list(functions.values())
    for first, *others in groups[:MAX_NAMED]:
        yield Finding(
            rule=rule,
            severity=severity,
            title=f"{one_line(first.id)} {deed}" + f", as do {plural(len(others), 'more case')} of it" * bool(others),
            path=first.path,
            line=first.line,
            evidence=_cite_tests(facts, pair, [first, *others]),
            detail=_both_ends(first.message),
            advice=advice,
            fingerprint=function_of(first.id),
        )
    if rest := [case for group in groups[MAX_NAMED:] for case in group]:
        yield _together(facts, pair, rest, rule, severity, f"The same goes for {_count(rest)}", advice)


def _together(
    facts: Facts, pair: SuitePair, cases: Sequence[TestCase], rule: str, severity: Severity, title: str, advice: str
) -> Finding:
    names = "\n".join(one_line(case.id) for case in cases[:MAX_NAMED]) if len(cases) > 1 else ""
    cited = _cite_tests(facts, pair, cases)
    return Finding(rule=rule, severity=severity, title=title, evidence=cited, detail=names, advice=advice)
