"""The base turn and the head turn: install, test, smoke, and on head a second look and waking."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace

from cujo_service.scan.analysis.comparison import compare, edited_in, is_same_test, under_heads_ids
from cujo_service.scan.analysis.pairing import function_of
from cujo_service.scan.ecosystems.interface import Shell, Suite
from cujo_service.scan.model.changes import renames_in
from cujo_service.scan.model.ids import ProjectId
from cujo_service.scan.model.observations import Side, SideSeen, SmokeSeen, SuiteSeen
from cujo_service.scan.model.testing import TestCase, TestRun
from cujo_service.scan.planning.plan import Plan
from cujo_service.scan.planning.projects import joined
from cujo_service.scan.repository.git import TooLargeError
from cujo_service.scan.turns.box_runner import BoxRunner
from cujo_service.scan.turns.boxes import Boxes
from cujo_service.scan.turns.coverage import ChangedCode
from cujo_service.scan.turns.smoke import run_smoke
from cujo_service.scan.turns.waking import TURNED_OFF, prove_leaks, wake_changed_code

MAX_NAMESAKES = 100  # failing tests whose text is compared with a namesake's on base


def run_side(
    boxes: Boxes, side: Side, suites: Mapping[ProjectId, Suite], base: Callable[[], SideSeen] | None = None
) -> SideSeen:
    """`base` waits for the base turn. Head asks for it only after its own first run, so the two overlap."""
    code = ChangedCode.of(boxes) if side == "head" else ChangedCode()
    with boxes.open(side, side) as runner:
        with runner.tracing(code.tracers()) as traced:
            seen = {project_id: run_suite(runner, project_id, suite) for project_id, suite in suites.items()}
        coverage = code.measure(traced)
        boots = boxes.plan.policy.boot and all(suite.install.ok for suite in seen.values())
        smoke = run_smoke(runner, boxes.plan.policy, shell_of(suites)) if boots else None
        if base:
            with runner.rerunning():
                for project_id, suite in suites.items():
                    if _has_failures(runner, seen[project_id]):
                        before = under_heads_ids(base().suites, suites, renames_in(boxes.plan.changes)).get(project_id)
                        seen[project_id] = _rerun(runner, project_id, suite, seen[project_id], before, boxes.plan)
                if smoke and _smoke_broke(smoke, base):
                    smoke = run_smoke(runner, boxes.plan.policy, shell_of(suites))
        for skipped in code.skipped:
            runner.skip(skipped)
        if base and boxes.plan.policy.wake:
            prove_leaks(runner, lambda: base().turn.steps)
            wake_changed_code(runner, suites, code, edited_in(boxes.plan.changes))
        elif base:
            runner.skip(TURNED_OFF)
        return SideSeen(turn=runner.seen(), suites=seen, smoke=smoke, coverage=coverage)


def shell_of(suites: Mapping[ProjectId, Suite]) -> Shell:
    # Reversed, so that the root's tools end up first on PATH.
    return joined([suite.shell() for suite in reversed(list(suites.values()))])


def run_suite(runner: BoxRunner, project_id: ProjectId, suite: Suite) -> SuiteSeen:
    install = suite.install(runner)
    install_step = runner.last_step
    tests = _from_root(suite.test(runner), project_id) if install.allows_tests else None
    return SuiteSeen(install=install, install_step=install_step, tests=tests, test_step=runner.last_step)


def _has_failures(runner: BoxRunner, seen: SuiteSeen) -> bool:
    """A run that timed out is not worth repeating."""
    if seen.tests is None or seen.test_step is None or runner.steps[seen.test_step].report.exit_code is None:
        return False
    return not seen.tests.exit_ok or any(case.status == "failed" for case in seen.tests.cases)


def _rerun(
    runner: BoxRunner, project_id: ProjectId, suite: Suite, seen: SuiteSeen, before: SuiteSeen | None, plan: Plan
) -> SuiteSeen:
    runs = before.baseline if before else None, seen.tests
    changes = renames_in(plan.changes), edited_in(plan.changes)
    namesakes = compare(*runs, *changes).namesakes[:MAX_NAMESAKES]
    seen = seen.model_copy(update={"moved": tuple(new.id for old, new in namesakes if _has_moved(plan, old, new))})
    difference = compare(*runs, *changes, seen.moved)
    if not difference.suspect:
        return seen
    whole = difference.broken_files or difference.crashed
    only = [] if whole else [case.id.removeprefix(project_id.prefix) for case in difference.regressed]
    return seen.model_copy(update={"rerun": _from_root(suite.test(runner, only), project_id)})


def _has_moved(plan: Plan, old: TestCase, new: TestCase) -> bool:
    """One function with other parameters has the same text, and is a new test."""
    if not (old.path and new.path) or function_of(old.id) == function_of(new.id):
        return False
    with suppress(TooLargeError):
        return is_same_test(plan.base.text(old.path) or "", plan.head.text(new.path) or "", new)
    return False


def _smoke_broke(smoke: SmokeSeen, base: Callable[[], SideSeen]) -> bool:
    failed = [check for check, problem in smoke.problems.items() if problem]
    before = base().smoke if failed else None
    return before is not None and any(before.problems.get(check) == "" for check in failed)


def _from_root(run: TestRun | None, project_id: ProjectId) -> TestRun | None:
    """Make ids unique in the repository: a runner's own start at its project's folder."""
    if run is None or not (prefix := project_id.prefix):
        return run
    cases, errors = (
        tuple(replace(case, id=prefix + case.id) for case in group) for group in (run.cases, run.collection_errors)
    )
    return replace(run, cases=cases, collection_errors=errors)
