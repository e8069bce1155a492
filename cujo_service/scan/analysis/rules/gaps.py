"""Rules on what the scan could not see. Quiet is not clean."""

import posixpath
from collections.abc import Iterator

from cujo_service.scan.analysis.behaviour import EGRESS
from cujo_service.scan.analysis.evidence import Facts, SuitePair
from cujo_service.scan.analysis.rules.obstacles import standing_obstacle
from cujo_service.scan.analysis.watch_lists import FOREIGN_MANIFEST
from cujo_service.scan.ecosystems.interface import TestRun
from cujo_service.scan.planning.plan import MAX_PROJECTS
from cujo_service.scan.repository.policy import POLICY_FILES
from cujo_service.scan.result import BEFORE_USE, Finding, Phase, Severity
from cujo_service.text import last_lines, one_line

DECLARE = "If Cujo chose the wrong commands, declare `install` and `test` in `.cujo.yml`; `cujo init` prints a start."


def incomplete(title: str, advice: str, evidence: str, detail: str = "") -> Finding:
    return _blind("step-incomplete", title, advice, evidence, detail)


def _blind(rule: str, title: str, advice: str, evidence: str, detail: str = "") -> Finding:
    return Finding(
        rule=rule,
        severity=Severity.WARN,
        title=one_line(title),
        evidence=(evidence,),
        detail=detail,
        advice=advice,
        inconclusive=True,
    )


def report_invalid(facts: Facts) -> Iterator[Finding]:
    advice = "Scan again. If it repeats, `cujo doctor` checks the box; if that is sound, suspect the code."
    for turn in facts.seen.turns:
        if faults := [one_line(fault) for fault in turn.faults[:10]]:
            cited = facts.cite(turn, None, "sensor", "report", faults[0])
            title = f"The {turn.name} box did not report properly: {faults[0]}"
            yield _blind("report-invalid", title, advice, cited, "\n".join(faults[1:]))


def sensor_unarmed(facts: Facts) -> Iterator[Finding]:
    advice = "What it watches was not seen. `cujo doctor` says what this machine lacks."
    # A box that never started has no sensors to speak of, and `report-invalid` says so.
    turns = [turn for turn in facts.seen.turns if turn.hello.health or not turn.faults]
    lapses = {health.sensor: (turn, health) for turn in turns for health in turn.health if not health.armed}
    for turn, health in lapses.values():
        cited = facts.cite(turn, None, "sensor", health.sensor, one_line(health.reason))
        title = f"The {health.sensor} sensor was not armed in the {turn.name} box: {health.reason}"
        yield _blind("sensor-unarmed", title, advice, cited)


def step_incomplete(facts: Facts) -> Iterator[Finding]:
    yield from _timeouts(facts)
    for pair in facts.suites:
        if pair.head and pair.head.tests and (gap := _gap(facts, pair, pair.head.tests)):
            tests, step = pair.head.tests, pair.head.test_step
            failures = (*tests.collection_errors, *(case for case in tests.cases if case.status == "failed"))
            output = last_lines(failures[0].message if failures else tests.output)
            cause = tests.obstacle or standing_obstacle(facts, step, Phase.TEST, output) or DECLARE
            yield incomplete(gap, cause, facts.cite(facts.seen.head.turn, step, "step", "tests", output), output)
    if folders := facts.seen.left_out:
        title = f"The change touches more than {MAX_PROJECTS} projects; {len(folders)} were left out"
        cited = facts.cite(facts.seen.head.turn, None, "file", one_line(folders[0]))
        yield incomplete(title, "Split the change, or declare one `test` for all in `.cujo.yml`.", cited)


def _timeouts(facts: Facts) -> Iterator[Finding]:
    """Only head's. A hang on base, which the change may be fixing, hides nothing that head does."""
    advice = "If it hangs, fix that. If it needs longer, raise `timeout` in `.cujo.yml` on the default branch."
    for turn in facts.seen.turns:
        for index, step in enumerate(turn.steps):
            if turn.side == "head" and step.report.timed_out:
                output = last_lines(step.report.output, 8)
                cited = facts.cite(turn, index, "step", step.name, output)
                yield incomplete(f"{step.name} did not finish in {facts.seen.timeout} s", advice, cited, output)


def _gap(facts: Facts, pair: SuitePair, tests: TestRun) -> str:
    """What keeps head's run from saying that the tests pass, where no other rule already says it."""
    difference, step = pair.difference, pair.head.test_step if pair.head else None
    if difference.still_broken_files:
        return f"{difference.still_broken_files[0].id} cannot be loaded on base or on head"
    if difference.suspect or (step is not None and facts.seen.head.turn.steps[step].report.exit_code is None):
        return ""
    if not tests.complete:
        return f"The tests{pair.where} ended without giving their results"
    if not any(case.status == "passed" for case in tests.cases):
        return f"No test{pair.where} passes"
    if difference.new_failing and pair.base and (before := pair.base.baseline) and not before.complete:
        return f"Tests{pair.where} fail on head, and base gave no results to compare them with"
    return ""


def not_examined(facts: Facts) -> Iterator[Finding]:
    for turns in facts.seen.dependencies:
        for examined in (change.examined for change in turns.changed if change.examined.reason):
            package, reason = examined.package, one_line(examined.reason)
            name = " ".join(filter(None, (package.name, package.version)))
            yield Finding(
                rule="not-examined",
                severity=Severity.INFO if examined.other_platform else Severity.WARN,
                title=one_line(f"{name} was not examined: {reason}"),
                package=package.name,
                path=package.path,
                line=package.line,
                evidence=(facts.cite(turns.head, None, "step", one_line(name), reason),),
                advice="" if examined.other_platform else "Make it installable, or review the package by hand.",
                inconclusive=not examined.other_platform,
                fingerprint=name,
            )
    for path in sorted(facts.origins.changed):
        unread = FOREIGN_MANIFEST.fullmatch(posixpath.basename(path)) or path in facts.seen.absent_on_head.submodules
        if unread and facts.seen.version == 1:
            yield Finding(
                rule="not-examined",
                severity=Severity.WARN,
                title=f"{one_line(path)} changed, and Cujo cannot examine dependencies of its kind",
                path=path,
                evidence=(facts.cite(facts.seen.head.turn, None, "file", one_line(path)),),
                advice="Review what it brings in by hand.",
            )


def evidence_truncated(facts: Facts) -> Iterator[Finding]:
    for turn in (turn for turn in facts.seen.turns if turn.side == "head"):
        cuts = [(index, step, cut) for index, step in enumerate(turn.steps) for cut in step.report.cuts]
        # In an install one host would block, so a flood of allowed names must not be a way to hide it.
        grave = [each for each in cuts if each[1].phase in BEFORE_USE and each[2].what.startswith(EGRESS)]
        for index, step, cut in (grave or cuts)[:1]:
            yield Finding(
                rule="evidence-truncated",
                severity=Severity.WARN,
                title=one_line(f"A cap cut the evidence of {step.name}: {cut.what}"),
                evidence=(facts.cite(turn, index, "sensor", one_line(cut.what), f"{cut.dropped:,} dropped"),),
                advice="Honest work seldom does this much in one step. Ask why it does.",
                inconclusive=bool(grave),
            )


def tests_cut_short(facts: Facts) -> Iterator[Finding]:
    """Not inconclusive: the change's own tests ran, and its author may be able to mend neither cause."""
    turn = facts.seen.head.turn
    for pair in facts.suites:
        if pair.head and pair.head.tests and pair.head.tests.stops_early and pair.difference.still_failing:
            yield Finding(
                rule="evidence-truncated",
                severity=Severity.WARN,
                title=f"The tests{pair.where} stop at a failure that base has too, so later suites may not have run",
                evidence=(facts.cite(turn, pair.head.test_step, "step", "tests", last_lines(pair.head.tests.output)),),
                advice="Mend that failure, or have the command go on after one.",
            )
    if folders := facts.seen.dependents_left_out:
        yield Finding(
            rule="evidence-truncated",
            severity=Severity.WARN,
            title=f"Past the limit of {MAX_PROJECTS} projects, {len(folders)} that install a changed one went untested",
            evidence=(facts.cite(turn, None, "file", one_line(folders[0])),),
            advice="To run them all, declare one `test` in `.cujo.yml`.",
        )


def no_tests(facts: Facts) -> Iterator[Finding]:
    head = facts.seen.head
    if head.smoke or head.turn.faults:
        return
    untested = [pair for pair in facts.suites if pair.head and pair.head.install.ok and not pair.head.tests]
    # One project without tests, such as a package.json that only holds a linter, is no gap if another has them.
    if len(untested) == len(head.suites):
        yield Finding(
            rule="no-tests",
            severity=Severity.WARN,
            title="No tests were found, so " + ("only the install was watched" if untested else "nothing was run"),
            advice="If there are some, declare `test` in `.cujo.yml`; `cujo init` prints a start.",
        )


def policy_changed(facts: Facts) -> Iterator[Finding]:
    for name in POLICY_FILES:
        if any(name in (change.old, change.new) for change in facts.seen.changes):
            yield Finding(
                rule="policy-changed",
                severity=Severity.WARN,
                title=f"This change alters {name}; the scan followed the version that is already merged",
                path=name if name in facts.origins.changed else None,
                evidence=(facts.cite(facts.seen.head.turn, None, "file", name),),
                detail=facts.seen.head_policy_error,
                advice="Once merged it governs every scan. Read it as you would a change to CI.",
            )
