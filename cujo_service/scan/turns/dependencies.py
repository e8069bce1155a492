"""The dependency turn: resolve both sides, then run and wake what changed."""

import time
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from cujo_service.scan.ecosystems.descriptor import Dependencies
from cujo_service.scan.ecosystems.waking import WAKE_SECONDS
from cujo_service.scan.model.accounting import Effect, Skipped
from cujo_service.scan.model.ids import ProjectId
from cujo_service.scan.model.observations import ChangedPackage, DependenciesSeen, StepSeen, TurnSeen
from cujo_service.scan.repository.tree import Tree
from cujo_service.scan.turns.boxes import Boxes
from cujo_service.scan.turns.bumps import Bumps
from cujo_service.scan.turns.cache import ReportCache
from cujo_service.scan.turns.package_reports import PackageReports
from cujo_service.scan.turns.waking import prove_leaks


def run_dependencies(
    boxes: Boxes,
    ecosystem: str,
    part: Dependencies,
    base: Tree,
    head: Tree,
    folders: Sequence[str],
    cache: ReportCache | None = None,
    use_cache: bool = True,
) -> DependenciesSeen:
    name = f"{ecosystem} dependencies"
    changed: list[ChangedPackage] = []
    bumps: list[Bumps] = []
    with boxes.open(f"{name} on base", "base") as old_box, boxes.open(name, "head") as new_box:
        for folder in folders:
            project_id = ProjectId(ecosystem, folder)
            old_box.enter(project_id)
            if obstacle := new_box.enter(project_id).obstacle:
                what = f"the dependencies of {folder or 'the root'}"
                new_box.skip(Skipped(what, obstacle.text, Effect.INCONCLUSIVE, obstacle.remedy))
                continue
            with ThreadPoolExecutor(1) as beside:
                old = beside.submit(part.resolve, old_box, base, folder)
                new = part.resolve(new_box, head, folder)
            reports = partial(PackageReports, boxes, cache, project_id, new) if cache else None
            bumps.append(Bumps(project_id, old.result(), new, reports))
            changed += bumps[-1].examine(new_box, use_cache)
        if boxes.plan.policy.wake:
            prove_leaks(new_box, lambda: old_box.steps)
            deadline = time.monotonic() + WAKE_SECONDS
            for each in bumps:
                each.wake(old_box, new_box, deadline)
        turn = new_box.seen()
        if turn.sound and all(each.is_impartial for each in bumps):
            for each in bumps:
                each.keep_reports(new_box)
        if any(each.recalled for each in bumps):
            turn = _with_recalled(turn, (step for each in bumps for step in each.recalled_steps))
        return DependenciesSeen(
            ecosystem=ecosystem, base=old_box.seen(), head=turn, changed=tuple(changed), folders=tuple(folders)
        )


def _with_recalled(turn: TurnSeen, steps: Iterable[StepSeen]) -> TurnSeen:
    ended = max((step.started + step.report.seconds for step in turn.steps), default=0)
    recalled = (step.model_copy(update={"started": ended}) for step in steps)
    return turn.model_copy(update={"steps": (*turn.steps, *recalled), "cached": True})
