"""How old the changed releases are. Asked anew in each scan, since a cached turn would keep a release young."""

import re
import time
from collections.abc import Sequence

from cujo_service.scan.ecosystems.interface import Examined, Package
from cujo_service.scan.observations import DependenciesSeen
from cujo_service.scan.planning.plan import Plan
from cujo_service.scan.turns.boxes import Boxes

_DAY = 86_400


def release_ages(
    boxes: Boxes, turns: Sequence[DependenciesSeen], fresh_days: int
) -> tuple[dict[str, int], tuple[str, ...]]:
    """`Observations.release_ages` and `Observations.floating`."""
    packages = {
        (each.ecosystem, package.name, package.version): package
        for each in turns
        for change in each.changed
        if (package := change.examined.package).version and _may_be_published(change.examined)
    }
    if not packages or not fresh_days:
        return {}, ()
    times = boxes.sandbox.upload_times(list(packages), logins=boxes.request.registry_logins)
    ages = {release: max(0, int(time.time() - when.timestamp())) for release, when in times.items()}
    fresh = (release for release, age in ages.items() if age < fresh_days * _DAY)
    floating = tuple(" ".join(release) for release in fresh if _is_floating(boxes.plan, packages[release]))
    return {" ".join(release): age for release, age in ages.items()}, floating


def _may_be_published(examined: Examined) -> bool:
    return not examined.reason and not examined.package.source.startswith("file:")


def _is_floating(plan: Plan, package: Package) -> bool:
    """Nothing in the change names this version, so each install takes the newest, and waiting would not help."""
    if not package.via:
        return False
    naming = plan.head.containing(re.sub(r"\W", ".", package.version or ""))
    return not any(change.new in naming for change in plan.changes)
