"""The base turn and the head turn: install, test, smoke, and on head reruns and waking."""

from collections.abc import Callable, Collection, Mapping
from contextlib import ExitStack

from cujo_service.scan.analysis.comparison import edited_in
from cujo_service.scan.ecosystems.interface import ProjectCommands, Shell
from cujo_service.scan.model.ids import ProjectId
from cujo_service.scan.model.observations import Side, SideSeen, SmokeSeen
from cujo_service.scan.planning.shells import joined
from cujo_service.scan.turns.boxes import Boxes
from cujo_service.scan.turns.coverage import ChangedCode
from cujo_service.scan.turns.projects import run_project
from cujo_service.scan.turns.repeats import prove_leaks
from cujo_service.scan.turns.reruns import Retrial
from cujo_service.scan.turns.smoke import run_smoke
from cujo_service.scan.turns.waking import TURNED_OFF, wake_changed_code


def run_side(
    boxes: Boxes,
    side: Side,
    projects: Mapping[ProjectId, ProjectCommands],
    base: Callable[[], SideSeen] | None = None,
    known_flaky: Collection[str] = (),
) -> SideSeen:
    """`base` waits for the base turn. Head asks for it only after its own first run, so the two overlap."""
    code = ChangedCode.of(boxes) if side == "head" else ChangedCode()
    with boxes.open(side, side) as runner:
        with runner.tracing(code.tracers()) as traced:
            seen = {project_id: run_project(runner, project_id, project) for project_id, project in projects.items()}
        boots = boxes.plan.policy.boot and all(project.install.ok for project in seen.values())
        smoke = run_smoke(runner, boxes.plan.policy, shell_of(projects)) if boots else None
        base_again = None
        if base:
            with ExitStack() as closing:
                retrial = Retrial(boxes, runner, projects, base, closing, known_flaky)
                seen = {project_id: retrial.try_again(project_id, first) for project_id, first in seen.items()}
                base_again = retrial.base_turn()
            if smoke and _smoke_broke(smoke, base):
                with runner.rerunning():
                    smoke = run_smoke(runner, boxes.plan.policy, shell_of(projects))
        coverage = code.measure({**traced, **code.replay(runner, seen)})
        for skipped in code.skipped:
            runner.skip(skipped)
        if base and boxes.plan.policy.wake:
            prove_leaks(runner, lambda: base().turn.steps)
            wake_changed_code(runner, projects, code, edited_in(boxes.plan.changes))
        elif base:
            runner.skip(TURNED_OFF)
        return SideSeen(turn=runner.seen(), projects=seen, smoke=smoke, coverage=coverage, base_again=base_again)


def shell_of(projects: Mapping[ProjectId, ProjectCommands]) -> Shell:
    # Reversed, so that the root's tools end up first on PATH.
    return joined([project.shell() for project in reversed(list(projects.values()))])


def _smoke_broke(smoke: SmokeSeen, base: Callable[[], SideSeen]) -> bool:
    failed = [check for check, problem in smoke.problems.items() if problem]
    before = base().smoke if failed else None
    return before is not None and any(before.problems.get(check) == "" for check in failed)
