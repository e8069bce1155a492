"""The dependency turn: resolve both sides, and detonate what changed."""

from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from cujo_service.scan.accounting import Effect, Skipped
from cujo_service.scan.ecosystems.interface import Ecosystem, Examined, Package, Resolution
from cujo_service.scan.observations import ChangedPackage, DependenciesSeen, StepSeen
from cujo_service.scan.repository.host_names import matches
from cujo_service.scan.repository.tree import Tree
from cujo_service.scan.turns.boxes import Boxes, BoxRunner

MAX_PACKAGES = 3_000  # changed in one folder; the rest are listed as not examined


def run_dependencies(
    boxes: Boxes, ecosystem: Ecosystem, base: Tree, head: Tree, folders: Sequence[str]
) -> DependenciesSeen:
    name = f"{ecosystem.name} dependencies"
    changed: list[ChangedPackage] = []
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
            changed += _examine(old.result(), new, new_box)
        return DependenciesSeen(
            ecosystem=ecosystem.name,
            base=old_box.seen(),
            head=new_box.seen(),
            changed=tuple(changed),
            folders=tuple(folders),
        )


def _examine(old: Resolution, new: Resolution, box: BoxRunner) -> list[ChangedPackage]:
    before, after = {_identity(each) for each in old.packages}, {_identity(each) for each in new.packages}
    fresh = [package for package in new.packages if _identity(package) not in before]
    replaced: dict[str, list[Package]] = defaultdict(list)
    for package in sorted(old.packages, key=lambda each: _identity(each) in after):
        replaced[package.name].append(package)

    first_step = len(box.steps)
    examined = new.examine(fresh[:MAX_PACKAGES]) if fresh else []
    examined += [Examined(each, f"more than {MAX_PACKAGES:,} packages changed") for each in fresh[MAX_PACKAGES:]]

    # Before a bump is blamed, its old version gets the same treatment in base's box.
    suspects = {name for step in box.steps[first_step:] if _is_eventful(step, box) for name in step.packages}
    if old_versions := [replaced[name][0] for name in sorted(suspects) if name in replaced]:
        old.examine(old_versions)
    previous = {name: packages[0].version for name, packages in replaced.items()}
    return [ChangedPackage(examined=each, previous=previous.get(each.package.name)) for each in examined]


def _identity(package: Package) -> tuple[str, str | None, str]:
    return package.name, package.version, package.source


def _is_eventful(step: StepSeen, box: BoxRunner) -> bool:
    targets = [*(event.target for event in step.report.events), *(row.host for row in step.report.gateway)]
    return any(not matches(target, (*box.registries, *step.hosts)) for target in targets)
