"""Rules on what comes before and beside the tests: installs, builds, set-up steps and linters."""

from collections.abc import Iterator

from cujo_service.scan.analysis.drafts import Draft, cite
from cujo_service.scan.analysis.evidence import Facts, ProjectPair
from cujo_service.scan.analysis.rules.diagnosis import DECLARE, likely_cause
from cujo_service.scan.analysis.rules.gaps import incomplete, unless_sample
from cujo_service.scan.analysis.rules.obstacles import (
    obstacle_on_both,
    obstacle_on_head,
    symptoms_of,
)
from cujo_service.scan.analysis.rules.regressions import regression_severity
from cujo_service.scan.model.causes import CauseKind
from cujo_service.scan.model.result import Phase, Severity
from cujo_service.scan.model.rules import Rule
from cujo_service.scan.model.testing import Chore, Readiness
from cujo_service.text import one_line


def installs(facts: Facts) -> Iterator[Draft]:
    for pair in facts.projects:
        if pair.head and not pair.head.install.allows_tests and facts.finished(pair.head.install_step):
            yield _failed_install(facts, pair, pair.head.install, pair.head.install_step)


def _failed_install(facts: Facts, pair: ProjectPair, outcome: Readiness, step: int | None) -> Draft:
    what, output = f"The {outcome.stage}{pair.where}", outcome.output
    cited = cite(facts.seen.head.turn, step, "step", f"{outcome.stage}{pair.where}", output)
    known, symptoms = outcome.obstacle, symptoms_of(output)
    if not (pair.base and pair.base.install.allows_tests):
        title = f"{what} fails {'on base and on head' if pair.base else 'for this new project'}"
        cause = (
            known or obstacle_on_both(facts, step, Phase.INSTALL, symptoms) or likely_cause(output, CauseKind.INSTALL)
        )
        return unless_sample(facts, pair, incomplete(title, DECLARE, cited, output, CauseKind.INSTALL, cause))
    if cause := known or obstacle_on_head(facts, step, Phase.INSTALL, symptoms):
        return incomplete(f"{what} could not finish in the box", "", cited, output, obstacle=cause)
    examined = [each.examined for turns in facts.seen.dependencies for each in turns.changed]
    culprit = next((each.package for each in examined if each.is_missed), None)
    return Draft(
        rule=Rule.INSTALL_REGRESSION,
        severity=regression_severity(facts),
        inconclusive=regression_severity(facts) is not Severity.CRITICAL,  # no test ran, and nothing was woken
        title=f"{what} works on base and fails on head",
        package=culprit and culprit.name,
        path=culprit and culprit.path,
        line=culprit and culprit.line,
        cites=(cited,),
        detail=output,
        advice="Install the branch in a fresh environment, and fix what this output names.",
    )


def chores(facts: Facts) -> Iterator[Draft]:
    """The tests ran whatever became of these.

    One that fails on both sides is only listed if it is a linter or an install, or if it lacked something.
    """
    for pair in facts.projects:
        for chore in pair.head.chores if pair.head else ():
            worked = pair.worked_on_base(chore)
            step = facts.step_of(pair, chore)
            is_minor = chore.kind in ("check", "install") or chore.obstacle is not None
            if not chore.ok and facts.finished(step) and not (is_minor and worked is False):
                yield _failed_chore(facts, pair, chore, step, worked)


def _failed_chore(facts: Facts, pair: ProjectPair, chore: Chore, step: int | None, worked: bool | None) -> Draft:
    turn = facts.seen.head.turn
    what = one_line(f"{chore.name}{pair.where}")
    cited = cite(turn, step, "step", one_line(chore.name), chore.output)
    phase = Phase.INSTALL if step is None else turn.steps[step].phase
    is_needed = worked and chore.kind != "check"
    cause = chore.obstacle or obstacle_on_head(facts, step, phase, symptoms_of(chore.output))
    if is_needed and cause:
        return incomplete(f"{what} could not finish in the box", "", cited, chore.output, obstacle=cause)
    how = {True: "works on base and fails on head", False: "fails on base and on head", None: "fails on head"}[worked]
    return Draft(
        rule=Rule.INSTALL_REGRESSION if is_needed else Rule.STEP_FAILED,
        severity=regression_severity(facts) if is_needed else Severity.WARN,
        title=f"{what} {how}",
        cites=(cited,),
        detail=chore.output,
        advice=str(cause or "Run it on a fresh checkout, and fix what this output names."),
    )
