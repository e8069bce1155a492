"""How old the changed releases are. Asked anew in each scan, since a cached turn would keep a release young."""

import re
import time
from collections.abc import Sequence
from datetime import datetime

from cujo_service.scan.model.observations import DependenciesSeen
from cujo_service.scan.model.packages import Examined, Package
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
    histories = boxes.sandbox.histories(list(packages), logins=boxes.request.registry_logins)
    ages = {release: _age(history[release[2]]) for release, history in histories.items()}
    limit = fresh_days * _DAY
    unnamed = [release for release, age in ages.items() if age < limit and not _is_named(boxes.plan, packages[release])]
    # If the change adds a package that has only just appeared, that is news whichever version it gets.
    floating = [
        release for release in unnamed if packages[release].via or _age(min(histories[release].values())) >= limit
    ]
    return {" ".join(release): age for release, age in ages.items()}, tuple(map(" ".join, floating))


def _age(moment: datetime) -> int:
    return max(0, int(time.time() - moment.timestamp()))


def _may_be_published(examined: Examined) -> bool:
    return not examined.reason and not examined.package.source.startswith("file:")


def _is_named(plan: Plan, package: Package) -> bool:
    """If nothing in the change names this version, each install takes the newest, and waiting would not help."""
    version = package.version or ""
    if not package.via:
        version = re.sub(r"(\.0)+$", "", version)  # a manifest may say 1.2 for 1.2.0
    naming = plan.head.containing(re.sub(r"\W", ".", version))
    return any(change.new in naming for change in plan.changes)
