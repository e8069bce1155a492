"""The dependency turn: resolve both sides, then run and wake what changed."""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from cujo_service.scan.ecosystems.descriptor import Dependencies
from cujo_service.scan.model.accounting import Effect, Skipped
from cujo_service.scan.model.ids import ProjectId
from cujo_service.scan.model.observations import DependenciesSeen, StepSeen, TurnSeen
from cujo_service.scan.repository.tree import Tree
from cujo_service.scan.turns.boxes import Boxes
from cujo_service.scan.turns.bumps import Bumps
from cujo_service.scan.turns.cache import ReportCache
from cujo_service.scan.turns.package_reports import PackageReports
from cujo_service.scan.turns.repeats import prove_leaks
from cujo_service.scan.turns.wake_progress import WakeBudget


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
    bumps: list[Bumps] = []
    # Changed packages are fetched from where their lock file says, since that address may be a finding.
    with (
        boxes.open(f"{name} on base", "base", lends_archives=False) as old_box,
        boxes.open(name, "head", lends_archives=False) as new_box,
    ):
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
            bumps[-1].examine(new_box, use_cache)
        is_proven = True
        if boxes.plan.policy.wake:
            # An update may misuse a host that its old version reaches too, so both are repeated.
            is_proven = prove_leaks(new_box, lambda: ())
            if not prove_leaks(old_box, lambda: ()):
                is_proven = False
                new_box.skip(Skipped("what the old versions send", new_box.wake_budget.reason, Effect.NONE))
            for bump in bumps:
                bump.wake(new_box)
            # Base's time starts again after head's waking, since what an old version has no time to do counts as new.
            old_box.wake_budget = WakeBudget(boxes.plan.max_wake_seconds)
            for bump in bumps:
                bump.wake_old_versions(old_box)
        turn = new_box.seen()
        is_cut_short = not is_proven or any(bump.is_cut_short for bump in bumps)
        if turn.sound and is_proven:
            may_share = all(bump.is_impartial for bump in bumps)
            for bump in bumps:
                bump.keep_reports(old_box, new_box, may_share=may_share, is_cut_short=is_cut_short)
        if any(bump.uses_cache for bump in bumps):
            turn = _with_recalled(turn, (step for bump in bumps for step in bump.recalled_steps))
        on_base = old_box.seen()
        if recalled := [step for bump in bumps for step in bump.recalled_steps_on_base]:
            on_base = _with_recalled(on_base, recalled)
        return DependenciesSeen(
            ecosystem=ecosystem,
            base=on_base,
            head=turn,
            changed=tuple(changed for bump in bumps for changed in bump.changed),
            folders=tuple(folders),
            is_cut_short=is_cut_short,
        )


def _with_recalled(turn: TurnSeen, steps: Iterable[StepSeen]) -> TurnSeen:
    ended = max((step.started + step.report.seconds for step in turn.steps), default=0)
    recalled = (step.model_copy(update={"started": ended}) for step in steps)
    return turn.model_copy(update={"steps": (*turn.steps, *recalled), "cached": True})
