"""Rules on what the scan could not see. Quiet is not clean."""

from collections.abc import Iterator, Sequence

from cujo_service.scan.analysis.behaviour import EGRESS
from cujo_service.scan.analysis.blame import short
from cujo_service.scan.analysis.drafts import Draft, cite
from cujo_service.scan.analysis.evidence import Facts, ProjectPair
from cujo_service.scan.analysis.not_checked import for_other_platforms, label_of
from cujo_service.scan.analysis.rules.diagnosis import DECLARE, likely_cause, recognised_cause
from cujo_service.scan.analysis.rules.obstacles import (
    cap_reached,
    closed_registry,
    obstacle_on_both,
    symptoms_of,
)
from cujo_service.scan.analysis.rules.reruns import second_look
from cujo_service.scan.model.accounting import MAX_PROJECTS
from cujo_service.scan.model.causes import Cause, CauseKind
from cujo_service.scan.model.result import BEFORE_USE, Evidence, Phase, Severity
from cujo_service.scan.model.rules import Rule
from cujo_service.scan.model.testing import TestCase, TestRun
from cujo_service.scan.repository.policy import POLICY_FILES
from cujo_service.text import excerpt, last_lines, one_line

MOST = 0.5  # of a project's tests; if more fail on both sides, the rest say too little
SAMPLED = 20  # failures whose text is searched for a cause


def incomplete(
    title: str,
    advice: str,
    evidence: Evidence,
    detail: str = "",
    kind: CauseKind = CauseKind.TESTS,
    obstacle: Cause | None = None,
) -> Draft:
    """An `obstacle` says more than the title can, so it takes the place of `advice` and `kind`."""
    finding = _blind(Rule.STEP_INCOMPLETE, kind, title, advice, evidence, detail)
    return finding.model_copy(update={"cause": obstacle, "advice": str(obstacle)}) if obstacle else finding


def _blind(rule: Rule, kind: CauseKind, title: str, advice: str, evidence: Evidence, detail: str = "") -> Draft:
    return Draft(
        rule=rule,
        severity=Severity.WARN,
        title=one_line(title),
        cites=(evidence,),
        detail=detail,
        advice=advice,
        inconclusive=True,
        cause=Cause(kind=kind, text=title, remedy=advice),
    )


def unless_sample(facts: Facts, pair: ProjectPair, finding: Draft) -> Draft:
    """A project that works on neither side holds nothing up if it is a sample, or untouched while others work."""
    runs = [each.head.tests for each in facts.projects if each.head and each.head.tests and each is not pair]
    others_work = any(case.status == "passed" for run in runs for case in run.cases)
    planned = (each for each in facts.seen.planned if each.project == pair.project)
    is_sample = any(each.is_sample or (each.is_untouched and others_work) for each in planned)
    return finding.model_copy(update={"inconclusive": False, "cause": None}) if is_sample else finding


def report_invalid(facts: Facts) -> Iterator[Draft]:
    advice = "Scan again. If it repeats, `cujo doctor` checks the box; if that is sound, suspect the code."
    for turn in facts.seen.turns:
        if faults := [one_line(fault) for fault in turn.faults[:10]]:
            cited = cite(turn, None, "sensor", "report", faults[0])
            title = f"The {turn.name} box did not report properly: {faults[0]}"
            yield _blind(Rule.REPORT_INVALID, CauseKind.BOX, title, advice, cited, "\n".join(faults[1:]))


def sensor_unarmed(facts: Facts) -> Iterator[Draft]:
    advice = "What it watches was not seen. `cujo doctor` says what this machine lacks."
    # A box that never started has no sensors to speak of, and `report-invalid` says so.
    turns = [turn for turn in facts.seen.turns if turn.hello.health or not turn.faults]
    lapses = {health.sensor: (turn, health) for turn in turns for health in turn.health if not health.armed}
    for turn, health in lapses.values():
        cited = cite(turn, None, "sensor", health.sensor, one_line(health.reason))
        title = f"The {health.sensor} sensor was not armed in the {turn.name} box: {health.reason}"
        yield _blind(Rule.SENSOR_UNARMED, CauseKind.BOX, title, advice, cited)


def step_incomplete(facts: Facts) -> Iterator[Draft]:
    yield from _timeouts(facts)
    for pair in facts.projects:
        if pair.head and pair.head.tests and (gap := _gap(facts, pair, pair.head.tests)):
            tests, step = pair.head.tests, pair.head.test_step
            output = excerpt(tests.failures[0].message) if tests.failures else last_lines(tests.output)
            cause = why_tests_fail(facts, pair, tests.failures, tests.output)
            cited = cite(facts.seen.head.turn, step, "step", "tests", output)
            yield unless_sample(facts, pair, incomplete(gap, DECLARE, cited, output, obstacle=cause))
        elif pair.beyond_box:
            yield Draft(
                rule=Rule.NOT_EXAMINED,
                severity=Severity.WARN,
                title=f"The tests{pair.where} run on neither side. {pair.beyond_box.text}",
                cites=(cite(facts.seen.head.turn, pair.head.test_step if pair.head else None, "step", "tests"),),
                advice=pair.beyond_box.remedy,
            )
    if folders := facts.seen.skipped_folders:
        title = f"The change touches more than {MAX_PROJECTS} projects; {len(folders)} were left out"
        cited = cite(facts.seen.head.turn, None, "file", one_line(folders[0]))
        advice = "Split the change, or declare one `test` for all in `.cujo.yml`."
        yield incomplete(title, advice, cited, kind=CauseKind.LEFT_OUT)


def why_tests_fail(facts: Facts, pair: ProjectPair, failures: Sequence[TestCase], output: str = "") -> Cause | None:
    """Return the likeliest reason why tests pass on neither side."""
    if not (pair.head and (tests := pair.head.tests)):
        return None
    failure = "\n".join([*(case.message for case in failures[:SAMPLED]), output])
    symptoms = symptoms_of(failure)
    obstacle = obstacle_on_both(facts, pair.head.test_step, Phase.TEST, symptoms)
    # A host that was refused meanwhile need not be what the tests miss.
    if obstacle and obstacle.kind is CauseKind.HOST and not symptoms.offline and obstacle.needs not in failure:
        obstacle = recognised_cause(failure) or obstacle
    if tests.hung and not (failures or obstacle):
        return tests.obstacle or hang_in(tests)
    if not failures and tests.complete and tests.cases:
        return tests.obstacle or obstacle
    tests_ran = bool(tests.cases or tests.collection_errors) and not tests.by_exit_code
    return tests.obstacle or obstacle or likely_cause(failure, CauseKind.TESTS, tests_ran)


def hang_in(tests: TestRun) -> Cause:
    text = f"The box stopped `{one_line(short(tests.hung[0]), 80)}`, which had hung."
    remedy = "If it means to wait so long, raise `timeout` in `.cujo.yml` on the default branch."
    return Cause(kind=CauseKind.TIMEOUT, text=text, remedy=remedy)


def _timeouts(facts: Facts) -> Iterator[Draft]:
    """Only head's. A hang on base, which the change may be fixing, hides nothing that head does."""
    advice = "If it hangs, fix that. If it needs longer, raise `timeout` in `.cujo.yml` on the default branch."
    for turn in facts.seen.turns:
        for index, step in enumerate(turn.steps):
            if turn.side == "head" and step.report.timed_out and not step.sinkhole:
                output = last_lines(step.report.output, 8)
                cited = cite(turn, index, "step", step.name, output)
                title = f"{step.name} did not finish in {facts.seen.timeout} s"
                yield incomplete(title, advice, cited, output, CauseKind.TIMEOUT, cap_reached(step.report))


def _gap(facts: Facts, pair: ProjectPair, tests: TestRun) -> str:
    """What keeps head's run from saying that the tests pass, where no other rule already says it."""
    difference, step = pair.difference, pair.head.test_step if pair.head else None
    if difference.still_broken_files:
        return f"{difference.still_broken_files[0].id} cannot be loaded on base or on head"
    look = second_look(facts, pair)
    if look.regressed or look.broken_files or look.crashed or look.obstructed or not facts.finished(step):
        return ""
    # A crash that was only chance has had a whole rerun, which gave the results.
    if not tests.complete and not (difference.crashed and look.flaky):
        return f"The tests{pair.where} ended without giving their results"
    if not any(case.status == "passed" for case in tests.cases) and not (look.flaky or look.allowed):
        return f"No test{pair.where} passes"
    removed = {change.old for change in facts.seen.changes if not change.new}
    if silent := [path for path in difference.silent_files if path not in removed]:
        return f"The tests{pair.where} fail, and {silent[0]}, which the change leaves alone, gave no results"
    stands_alone = pair.mends_install
    failing = difference.new_failing if stands_alone else difference.still_failing
    if len(failing) > MOST * pair.tests_run:
        sides = "on head" if stands_alone else "on base and on head"
        return f"{len(failing):,} of {pair.tests_run:,} tests{pair.where} fail {sides}"
    if difference.new_failing and not stands_alone and pair.base and (run := pair.base.baseline) and not run.complete:
        return f"Tests{pair.where} fail on head, and base gave no results to compare them with"
    return ""


def not_examined(facts: Facts) -> Iterator[Draft]:
    for turns in facts.seen.dependencies:
        closed = closed_registry(facts, turns.head)
        missed = [change.examined for change in turns.changed if change.examined.reason]
        if elsewhere := [examined for examined in missed if examined.other_platform]:
            what, why = map(one_line, for_other_platforms(elsewhere))
            cites = (cite(turns.head, None, "step", what, why),)
            yield Draft(
                rule=Rule.NOT_EXAMINED, severity=Severity.INFO, title=f"Cujo left out {what}: {why}", cites=cites
            )
        for examined in (examined for examined in missed if not examined.other_platform):
            package, reason = examined.package, one_line(examined.reason)
            name = label_of(examined)
            title, advice = f"{name} was not examined: {reason}", "Make it installable, or review the package by hand."
            cause = closed or Cause(kind=CauseKind.DEPENDENCY, text=title, remedy=advice)
            yield Draft(
                rule=Rule.NOT_EXAMINED,
                severity=Severity.WARN,
                title=one_line(title),
                package=package.name,
                path=package.path,
                line=package.line,
                cites=(cite(turns.head, None, "step", one_line(name), reason),),
                advice="Review it by hand." if examined.only_warns else str(closed or advice),
                cause=cause,
                inconclusive=not examined.only_warns,
                fingerprint=name,
            )


def evidence_truncated(facts: Facts) -> Iterator[Draft]:
    for turn in (turn for turn in facts.seen.turns if turn.side == "head"):
        cuts = [(index, step, cut) for index, step in enumerate(turn.steps) for cut in step.report.cuts]
        cuts = [each for each in cuts if not each[1].sinkhole]
        # In an install one host would block, so a flood of allowed names must not be a way to hide it.
        grave = [each for each in cuts if each[1].phase in BEFORE_USE and each[2].what.startswith(EGRESS)]
        for index, step, cut in (grave or cuts)[:1]:
            yield Draft(
                rule=Rule.EVIDENCE_TRUNCATED,
                severity=Severity.WARN,
                title=one_line(f"A cap cut the evidence of {step.name}: {cut.what}"),
                cites=(cite(turn, index, "sensor", one_line(cut.what), f"{cut.dropped:,} dropped"),),
                advice="Honest work seldom does this much in one step. Ask why it does.",
                inconclusive=bool(grave),
            )


def tests_cut_short(facts: Facts) -> Iterator[Draft]:
    """Not inconclusive: the change's own tests ran, and its author may be able to mend neither cause."""
    turn = facts.seen.head.turn
    for pair in facts.projects:
        if pair.head and pair.head.tests and pair.head.tests.stops_early and pair.difference.still_failing:
            yield Draft(
                rule=Rule.EVIDENCE_TRUNCATED,
                severity=Severity.WARN,
                title=f"The tests{pair.where} stop at a failure that base has too, so later suites may not have run",
                cites=(cite(turn, pair.head.test_step, "step", "tests", last_lines(pair.head.tests.output)),),
                advice="Mend that failure, or have the command go on after one.",
            )
    if folders := facts.seen.skipped_dependents:
        yield Draft(
            rule=Rule.EVIDENCE_TRUNCATED,
            severity=Severity.WARN,
            title=f"Past the limit of {MAX_PROJECTS} projects, {len(folders)} that install a changed one went untested",
            cites=(cite(turn, None, "file", one_line(folders[0])),),
            advice="To run them all, declare one `test` in `.cujo.yml`.",
        )


def no_tests(facts: Facts) -> Iterator[Draft]:
    head = facts.seen.head
    cannot_run = any(pair.beyond_box or facts.leaves_out_tests(pair) for pair in facts.projects)
    if facts.seen.tried or head.smoke or head.turn.faults or cannot_run:
        return
    untested = [pair for pair in facts.projects if pair.head and pair.head.install.allows_tests and not pair.head.tests]
    # One project without tests, such as a package.json that only holds a linter, is no gap if another has them.
    if len(untested) < len(head.projects):
        return
    ran = "only the install was watched" if untested else "nothing was run"
    if language := facts.seen.foreign_language:
        yield Draft(
            rule=Rule.NO_TESTS,
            severity=Severity.WARN,
            title=f"Cujo does not know how to test {language} projects, so {ran}",
            advice="Declare `install` and `test` in `.cujo.yml`; the box must have the programs that they use.",
        )
    else:
        yield Draft(
            rule=Rule.NO_TESTS,
            severity=Severity.WARN,
            title=f"No tests were found, so {ran}",
            advice="If there are some, declare `test` in `.cujo.yml`; `cujo init` prints a start.",
        )


def policy_changed(facts: Facts) -> Iterator[Draft]:
    for name in POLICY_FILES:
        if any(name in (change.old, change.new) for change in facts.seen.changes):
            yield Draft(
                rule=Rule.POLICY_CHANGED,
                severity=Severity.WARN,
                title=f"This change alters {name}; the scan followed the version that is already merged",
                path=name if name in facts.origins.changed else None,
                cites=(cite(facts.seen.head.turn, None, "file", name),),
                detail=facts.seen.head_policy_error,
                advice="Once merged it governs every scan. Read it as you would a change to CI.",
            )
