"""Rules that keep work from going missing: whatever was left out, or failed, reaches the verdict."""

from collections.abc import Iterator, Sequence

from cujo_service.scan.analysis.drafts import Draft, cite
from cujo_service.scan.analysis.evidence import Facts
from cujo_service.scan.analysis.not_checked import records
from cujo_service.scan.analysis.rules.gaps import incomplete
from cujo_service.scan.analysis.rules.obstacles import cap_reached
from cujo_service.scan.model.accounting import Effect
from cujo_service.scan.model.causes import Cause, CauseKind
from cujo_service.scan.model.observations import TurnSeen
from cujo_service.scan.model.result import Severity
from cujo_service.scan.model.rules import Rule
from cujo_service.text import last_lines, one_line


def skipped_work(facts: Facts) -> Iterator[Draft]:
    for record in records(facts.seen):
        if record.effect is Effect.NONE:
            continue
        blind = record.effect is Effect.INCONCLUSIVE
        title = one_line(f"{record.what} was not checked: {record.reason}")
        yield Draft(
            rule=Rule.STEP_INCOMPLETE if blind else Rule.NOT_EXAMINED,
            severity=Severity.WARN,
            title=title,
            path=record.path,
            line=record.line,
            cites=(cite(facts.seen.head.turn, None, "file", one_line(record.what), one_line(record.reason)),),
            advice=record.remedy,
            inconclusive=blind,
            cause=Cause(kind=CauseKind.LEFT_OUT, text=title, remedy=record.remedy) if blind else None,
        )


def nothing_compared(facts: Facts) -> Iterator[Draft]:
    seen = facts.seen
    if seen.base.turn.commit == seen.head.turn.commit:
        yield Draft(
            rule=Rule.NOTHING_COMPARED,
            severity=Severity.WARN,
            title="Base and head are the same commit, so nothing was compared",
            advice="Commit the change, and name its branch as head and the branch that it goes into as base.",
        )


def failed_steps(facts: Facts, others: Sequence[Draft]) -> Iterator[Draft]:
    """Each failed step on head that none of the other findings cites."""
    seen = facts.seen
    cited = {(row.turn, row.step) for draft in others for row in draft.cites if row.kind in ("step", "test")}
    listed = {
        facts.step_of(pair, each) for pair in facts.projects if pair.head for each in pair.head.chores if not each.ok
    }
    cited |= {(seen.head.turn.name, step) for step in listed if facts.finished(step)}
    for turn in (seen.head.turn, *(each.head for each in seen.dependencies)):
        for index, step in enumerate(turn.steps):
            # A step that is repeated has had its say, and `report-invalid` speaks for a dead box.
            if not (step.report.ok or step.rerun or step.sinkhole or step.report.faults or (turn.name, index) in cited):
                yield _failed_step(facts, turn, index)


def _failed_step(facts: Facts, turn: TurnSeen, index: int) -> Draft:
    seen, step = facts.seen, turn.steps[index]
    output, cap = last_lines(step.report.output), cap_reached(step.report)
    cited = cite(turn, index, "step", one_line(step.name), output)
    if step.report.exit_code is None:
        return incomplete(f"{step.name} gave no result", "Scan again.", cited, output, CauseKind.BOX, cap)
    in_head = turn is seen.head.turn
    # If a job's tests passed, the last step may be a default command that only looked for more.
    failing = (project for project in seen.head.projects.values() if project.tests and not project.tests.exit_ok)
    ran_tests = in_head and any(project.test_step == index for project in failing)
    on_base = [each.report.ok for each in seen.base.turn.steps if each.name == step.name]
    repeated = any(each.name == step.name and each.report.ok for each in turn.steps[index + 1 :])
    if ran_tests:
        severity, how = Severity.WARN, "fails, though no test does"
    elif repeated:
        severity, how = Severity.INFO, "failed at first, and worked at a later try"
    elif in_head and on_base and all(on_base):
        severity, how = Severity.WARN, "works on base and fails on head"
    else:
        severity, how = Severity.INFO, "failed, and the scan went on without it"
    return Draft(
        rule=Rule.STEP_FAILED,
        severity=severity,
        title=f"{step.name} {how}",
        cites=(cited,),
        detail=output,
        advice=str(cap or ("See what this output names." if severity is Severity.WARN else "")),
    )
