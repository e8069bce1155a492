"""Finds the published packages that block by an act which a precedent can cover."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from cujo_service.scan.analysis.precedent import ESTABLISHABLE
from cujo_service.scan.ecosystems.catalogue import ecosystem_named
from cujo_service.scan.model.ids import PackageId, ProjectId
from cujo_service.scan.model.observations import DependenciesSeen, Observations
from cujo_service.scan.model.packages import Package
from cujo_service.scan.model.result import Finding, Severity
from cujo_service.scan.turns.boxes import Boxes


@dataclass(frozen=True)
class Suspect:
    project_id: ProjectId  # whose tools it runs with
    name: str
    version: str
    was_woken: bool

    @property
    def release(self) -> tuple[str, str, str]:
        return self.project_id.ecosystem, self.name, self.version


def find_suspects(boxes: Boxes, seen: Observations, findings: Sequence[Finding]) -> Iterator[Suspect]:
    """Yield each suspect that has no precedent yet, once."""
    blocking = [
        finding for finding in findings if finding.severity is Severity.CRITICAL and finding.rule in ESTABLISHABLE
    ]
    blamed = {finding.package for finding in blocking if finding.package}
    woken = {finding.package for finding in blocking if finding.woken_by}
    asked = {PackageId(precedent.ecosystem, precedent.package) for precedent in seen.precedents}
    unchanged = blamed - {change.examined.package.name for turns in seen.dependencies for change in turns.changed}
    unchanged -= {precedent.package for precedent in seen.precedents}
    # A turn that resolved no folder has fetched its own packages, and their precedents with them.
    for turns in (turns for turns in seen.dependencies if turns.folders):
        published = [change.examined.package for change in turns.changed if change.is_published]
        for package in (*published, *_published_on_head(boxes, turns, unchanged)):
            package_id = PackageId(turns.ecosystem, package.name)
            if package.name in blamed and package.version and package_id not in asked:
                asked.add(package_id)
                yield Suspect(_project_of(package, turns), package.name, package.version, package.name in woken)


def _project_of(package: Package, turns: DependenciesSeen) -> ProjectId:
    projects = [ProjectId(turns.ecosystem, folder) for folder in turns.folders]
    around = [project for project in projects if (package.path or "").startswith(project.prefix)]
    return max(around, default=projects[0])


def _published_on_head(boxes: Boxes, turns: DependenciesSeen, names: Collection[str]) -> list[Package]:
    """Return head's packages of these names, but for any name under which something is not a registry's release.

    A package that the change leaves alone acts anew when the change lets its install script run. That is rare, so head
    is resolved again for it, and no report has to hold every package.
    """
    part = ecosystem_named(turns.ecosystem).dependencies
    if not (part and names):
        return []
    found: list[Package] = []
    unpublished: set[str] = set()
    with boxes.open(f"{turns.ecosystem} versions", "head", lends_archives=False) as box:
        for folder in turns.folders:
            if not box.enter(ProjectId(turns.ecosystem, folder)).obstacle:
                resolution = part.resolve(box, boxes.plan.head, folder)
                named = [package for package in resolution.packages if package.name in names]
                found += named
                unpublished.update(package.name for package in named if not resolution.is_published(package))
    return [package for package in found if package.name not in unpublished]
