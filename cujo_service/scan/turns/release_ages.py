"""How old the changed releases are. Asked anew in each scan, since a cached turn would keep a release young."""

import re
import time
from collections.abc import Sequence

from cujo_service.scan.model.observations import DependenciesSeen
from cujo_service.scan.model.packages import Examined, Package
from cujo_service.scan.planning.plan import Plan
from cujo_service.scan.turns.boxes import Boxes

_DAY = 86_400
_Release = tuple[str, str, str]  # the ecosystem, the name and the version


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
    ages = _ages(boxes, list(packages))
    fresh = [release for release, age in ages.items() if age < fresh_days * _DAY]
    unnamed = [release for release in fresh if not _is_named(boxes.plan, packages[release])]
    # If the change adds a package that has only just appeared, that is news whichever version it gets.
    firsts = {release: (release[0], release[1], "") for release in unnamed if not packages[release].via}
    first_ages = _ages(boxes, list(firsts.values())) if firsts else {}
    floating = [each for each in unnamed if each not in firsts or first_ages.get(firsts[each], 0) >= fresh_days * _DAY]
    return {" ".join(release): age for release, age in ages.items()}, tuple(map(" ".join, floating))


def _ages(boxes: Boxes, releases: Sequence[_Release]) -> dict[_Release, int]:
    times = boxes.sandbox.upload_times(releases, logins=boxes.request.registry_logins)
    return {release: max(0, int(time.time() - when.timestamp())) for release, when in times.items()}


def _may_be_published(examined: Examined) -> bool:
    return not examined.reason and not examined.package.source.startswith("file:")


def _is_named(plan: Plan, package: Package) -> bool:
    """If nothing in the change names this version, each install takes the newest, and waiting would not help."""
    version = package.version or ""
    if not package.via:
        version = re.sub(r"(\.0)+$", "", version)  # a manifest may say 1.2 for 1.2.0
    naming = plan.head.containing(re.sub(r"\W", ".", version))
    return any(change.new in naming for change in plan.changes)
