"""Keeps what each package did, so that a later scan need not run the same release again, or can carry its waking on.

A report is shared between the repositories of one GitHub account, and only if it is of a published release that ran in
a box with no code of the repository's, for somebody who may push there. Any other serves only the same two commits.
"""

from collections.abc import Mapping

from cujo_service.scan.ecosystems.catalogue import ECOSYSTEMS
from cujo_service.scan.ecosystems.interface import Resolution
from cujo_service.scan.model.ids import ProjectId
from cujo_service.scan.model.observations import OldVersionSeen, Seen, StepSeen
from cujo_service.scan.model.packages import Package
from cujo_service.scan.turns.boxes import Boxes
from cujo_service.scan.turns.cache import ReportCache
from cujo_service.scan.turns.redaction import redacted
from cujo_service.scan.turns.wake_progress import WakeProgress

# Variables by which a workflow could have an interpreter or an installer load the repository's code.
_LOADERS = ("LD_", "BASH_", "PATH", "GIT_", *(name for ecosystem in ECOSYSTEMS for name in ecosystem.loader_variables))


class ReplacedReport(Seen):
    """What the old version did, where the new one did something that called for a comparison."""

    release: str
    steps: tuple[StepSeen, ...]
    seen: OldVersionSeen | None


class PackageReport(Seen):
    modules: tuple[str, ...] = ()
    steps: tuple[StepSeen, ...] = ()  # those in which it did something
    progress: WakeProgress | None = None  # None if waking was turned off
    replaced: ReplacedReport | None = None


class PackageReports:
    """For the changed packages of one project. Each comes with the version that it replaces."""

    def __init__(
        self,
        boxes: Boxes,
        cache: ReportCache,
        project_id: ProjectId,
        resolution: Resolution,
        changed: Mapping[Package, str | None],
    ) -> None:
        self._cache = cache
        toolset, policy = boxes.supplies.toolset("head"), boxes.plan.policy
        # A script goes further where its host is open, and a step records which of the open hosts need no finding.
        open_to_some = {*(exception.host for exception in boxes.request.exceptions), *policy.hosts_for_some(boxes.day)}
        hosts = [sorted(policy.allow_hosts), sorted(boxes.plan.code_hosts), sorted(open_to_some)]
        variables = dict(sorted(toolset.recipe(project_id).variables.items()))
        tools = repr(toolset.tools_of(project_id))
        box = [boxes.sandbox.fingerprint, tools, variables, hosts, boxes.request.registry_logins]
        request = boxes.request
        self._shared_keys, self._own_keys = {}, {}
        for package, previous in changed.items():
            common = [request.account, package.name, previous, policy.wake, box]
            self._own_keys[package] = [
                *common,
                request.base,
                request.head,
                str(project_id),
                package.version,
                package.source,
            ]
            if release := resolution.release(package):
                self._shared_keys[package] = [*common, release]
        is_steered = any(name.upper().startswith(_LOADERS) for name in variables)
        self.is_impartial = not resolution.runs_own_code and not is_steered and not request.by_stranger

    def recall(self) -> dict[Package, PackageReport]:
        """Return the report of each package that has one. Of two, it is the one whose waking got further."""
        recalled = {}
        for package, own_key in self._own_keys.items():
            keys = filter(None, (self._shared_keys.get(package), own_key))
            if reports := [report for key in keys if (report := self._cache.get(key, PackageReport))]:
                recalled[package] = min(
                    reports, key=lambda report: report.progress.tasks_left if report.progress else 0
                )
        return recalled

    def keep(self, reports: Mapping[Package, PackageReport], *, may_share: bool, is_cut_short: bool) -> None:
        """Those that are not shared are of use only if the turn was cut short, since a whole one is cached itself."""
        keys = (self._own_keys if is_cut_short else {}) | (self._shared_keys if may_share else {})
        self._cache.put_all((keys[package], redacted(report)) for package, report in reports.items() if package in keys)
