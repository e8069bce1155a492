"""Keeps what each published package did, so that no repository's scan has to run the same release again."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence

from cujo_service.scan.ecosystems.catalogue import ECOSYSTEMS
from cujo_service.scan.ecosystems.interface import Resolution
from cujo_service.scan.ecosystems.waking import Woken
from cujo_service.scan.model.ids import ProjectId
from cujo_service.scan.model.observations import Seen, StepSeen
from cujo_service.scan.model.packages import Package
from cujo_service.scan.turns.boxes import Boxes
from cujo_service.scan.turns.cache import ReportCache
from cujo_service.scan.turns.redaction import redacted

# Variables by which a workflow could have an interpreter or an installer load the repository's code.
_LOADERS = ("LD_", "BASH_", "PATH", "GIT_", *(name for ecosystem in ECOSYSTEMS for name in ecosystem.loader_variables))


class PackageReport(Seen):
    modules: tuple[str, ...] = ()
    steps: tuple[StepSeen, ...] = ()  # those in which it did something
    woken: Woken | None = None  # None if it had nothing to wake
    # If waking ran out of time, the packages that shared that time. Among others it might have had its turn.
    among: str = ""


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
        hosts = sorted({*policy.allow_hosts, *boxes.plan.code_hosts, *(each.host for each in boxes.request.exceptions)})
        variables = dict(sorted(toolset.recipe(project_id).variables.items()))
        tools = repr(toolset.tools_of(project_id))
        box = [boxes.sandbox.fingerprint, tools, variables, hosts, boxes.request.registry_logins]
        releases = {package: resolution.release(package) for package in changed}
        self._keys = {
            package: ["package", package.name, release, changed[package], policy.wake, box]
            for package, release in releases.items()
            if release
        }
        self._company = hashlib.sha256(repr(sorted(releases.values())).encode()).hexdigest()
        is_steered = any(name.upper().startswith(_LOADERS) for name in variables)
        self.is_impartial = not resolution.runs_own_code and not is_steered

    def recall(self) -> dict[Package, PackageReport]:
        found = ((package, self._cache.get(key, PackageReport)) for package, key in self._keys.items())
        return {package: report for package, report in found if report and report.among in ("", self._company)}

    def keep(self, reports: Mapping[Package, PackageReport]) -> None:
        self._cache.put_all(self._entries(reports))

    def _entries(self, reports: Mapping[Package, PackageReport]) -> Iterable[tuple[Sequence[object], PackageReport]]:
        for package, report in reports.items():
            summary = report.woken.summary if report.woken else None
            is_cut_short = report.woken and (not summary or summary.out_of_time)
            if package in self._keys:
                among = self._company if is_cut_short else ""
                yield self._keys[package], redacted(report.model_copy(update={"among": among}))
