"""The dependency turn: resolve both sides, then run and wake what changed."""

import time
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor

from cujo_service.scan.accounting import Effect, Skipped
from cujo_service.scan.ecosystems.interface import Ecosystem, Examined, Package, Resolution
from cujo_service.scan.ecosystems.waking import WAKE_SECONDS
from cujo_service.scan.observations import ChangedPackage, DependenciesSeen, StepSeen
from cujo_service.scan.repository.host_names import matches
from cujo_service.scan.repository.tree import Tree
from cujo_service.scan.turns.boxes import Boxes, BoxRunner
from cujo_service.scan.turns.waking import prove_leaks, wake_packages

MAX_PACKAGES = 3_000  # changed in one folder; the rest are listed as not examined
_ALARMING = ("decoy", "leak")  # of all that waking sets off, only these can count


def run_dependencies(
    boxes: Boxes, ecosystem: Ecosystem, base: Tree, head: Tree, folders: Sequence[str]
) -> DependenciesSeen:
    name = f"{ecosystem.name} dependencies"
    changed: list[ChangedPackage] = []
    bumps: list[_Bumps] = []
    with boxes.open(f"{name} on base", "base") as old_box, boxes.open(name, "head") as new_box:
        for folder in folders:
            label = f"{ecosystem.name}:{folder}"
            old_box.enter(label)
            if not (tools := new_box.enter(label)).ok:
                new_box.skip(
                    Skipped(
                        f"the dependencies of {folder or 'the root'}", tools.obstacle, Effect.INCONCLUSIVE, tools.remedy
                    )
                )
                continue
            with ThreadPoolExecutor(1) as beside:
                old = beside.submit(ecosystem.resolve, old_box, base, folder)
                new = ecosystem.resolve(new_box, head, folder)
            bumps.append(_Bumps(label, old.result(), new))
            changed += bumps[-1].examine(new_box)
        if boxes.plan.policy.wake:
            prove_leaks(new_box, lambda: old_box.steps)
            deadline = time.monotonic() + WAKE_SECONDS
            for each in bumps:
                each.wake(old_box, new_box, deadline)
        return DependenciesSeen(
            ecosystem=ecosystem.name,
            base=old_box.seen(),
            head=new_box.seen(),
            changed=tuple(changed),
            folders=tuple(folders),
        )


class _Bumps:
    """The packages that one folder gains. Before a bump is blamed, its old version gets the same in base's box."""

    def __init__(self, label: str, old: Resolution, new: Resolution) -> None:
        self._label, self._old, self._new = label, old, new
        before, after = {_identity(each) for each in old.packages}, {_identity(each) for each in new.packages}
        self._fresh = [package for package in new.packages if _identity(package) not in before]
        # Of several old versions, the one that is gone.
        self._replaced = {
            each.name: each for each in sorted(old.packages, key=lambda each: _identity(each) not in after)
        }
        self._examined_on_base: set[Package] = set()

    def examine(self, box: BoxRunner) -> list[ChangedPackage]:
        first_step, fresh = len(box.steps), self._fresh
        examined = self._new.examine(fresh[:MAX_PACKAGES]) if fresh else []
        examined += [Examined(each, f"more than {MAX_PACKAGES:,} packages changed") for each in fresh[MAX_PACKAGES:]]
        self._examine_on_base(step for step in box.steps[first_step:] if _is_eventful(step, box))
        return [ChangedPackage(examined=each, previous=self._previous(each.package)) for each in examined]

    def wake(self, old_box: BoxRunner, box: BoxRunner, deadline: float) -> None:
        if not self._fresh:
            return
        first_step = len(box.steps)
        box.enter(self._label)
        others = {each: self._previous(each) for each in self._fresh[:MAX_PACKAGES]}
        wake_packages(box, self._new, others, deadline - time.monotonic())
        old_box.enter(self._label)
        alarming = (
            step for step in box.steps[first_step:] if any(each.kind in _ALARMING for each in step.report.events)
        )
        if old_versions := self._examine_on_base(alarming):
            wake_packages(old_box, self._old, dict.fromkeys(old_versions), WAKE_SECONDS)

    def _examine_on_base(self, steps: Iterable[StepSeen]) -> list[Package]:
        """The old versions of what these steps were about."""
        names = sorted({name for step in steps for name in step.packages})
        old_versions = [self._replaced[name] for name in names if name in self._replaced]
        if unseen := [each for each in old_versions if each not in self._examined_on_base]:
            self._old.examine(unseen)
            self._examined_on_base.update(unseen)
        return old_versions

    def _previous(self, package: Package) -> str | None:
        return self._replaced[package.name].version if package.name in self._replaced else None


def _identity(package: Package) -> tuple[str, str | None, str]:
    return package.name, package.version, package.source


def _is_eventful(step: StepSeen, box: BoxRunner) -> bool:
    targets = [*(event.target for event in step.report.events), *(row.host for row in step.report.gateway)]
    return any(not matches(target, (*box.registries, *step.hosts)) for target in targets)
