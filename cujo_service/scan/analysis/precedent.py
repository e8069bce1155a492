"""Tells an honest package's habit from an attack, by whether a long-standing release of it does the same."""

from collections import defaultdict

from cujo_service.scan.analysis.behaviour import Act, acts_of, deed_of
from cujo_service.scan.analysis.blame import Origins
from cujo_service.scan.model.ids import PackageId
from cujo_service.scan.model.observations import Observations, PrecedentSeen

# No habit covers a leak, or the read of a decoy.
ESTABLISHABLE = ("unknown-egress", "remote-code", "foreign-write", "page-tamper")


class Precedents:
    def __init__(self, seen: Observations, origins: Origins) -> None:
        self._origins = origins
        self._habits: dict[tuple[PackageId, object], list[tuple[PrecedentSeen, Act]]] = defaultdict(list)
        for precedent in seen.precedents:
            package = PackageId(precedent.ecosystem, precedent.package)
            for act in acts_of(precedent.turn, origins, precedent.ecosystem):
                if act.actor.behind.package_id == package:
                    self._habits[package, self._habit(act)].append((precedent, act))

    def of(self, package: PackageId, act: Act) -> PrecedentSeen | None:
        """Return the release that did the same. What it does only when called excuses nothing at install or import."""
        same = self._habits.get((package, self._habit(act)), ())
        return next((precedent for precedent, old in same if act.is_woken or not old.is_woken), None)

    def _habit(self, act: Act) -> object:
        """Which files of another package are changed may differ from one release to the next."""
        victim = self._origins.of(act.target) if act.kind == "overwrite" else None
        return victim.package_id if victim and victim.package_id else deed_of(act)
