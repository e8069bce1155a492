"""Installs again where a package's script failed for want of a download, so that the tests can still run."""

from collections import defaultdict
from collections.abc import Callable, Collection

from cujo_sandbox.reports import Event, Process, StepReport, ancestry
from cujo_service.scan.ecosystems.catalogue import ECOSYSTEMS
from cujo_service.scan.ecosystems.descriptor import Ecosystem
from cujo_service.scan.ecosystems.interface import Runner, Shell
from cujo_service.scan.ecosystems.refusals import missed_download, refusals
from cujo_service.scan.model.ids import PackageId
from cujo_service.scan.planning.shells import joined

MAX_INSTALLS = 6  # after the first. An installer stops at one failed script, so each may show only one more


def install_past_downloads(runner: Runner, report: StepReport, run_again: Callable[[Shell], StepReport]) -> StepReport:
    """Return the last report of an install, which is repeated while it fails and shows more refused packages."""
    forgivers = {
        ecosystem: ecosystem.projects.forgiving
        for ecosystem in ECOSYSTEMS
        if ecosystem.projects and ecosystem.projects.forgiving
    }
    forgiven: dict[PackageId, list[Event]] = {}
    for _ in range(MAX_INSTALLS):
        refused = _by_script(report, refusals(report, runner.registries), forgivers) if report.exit_code else {}
        if refused.keys() <= forgiven.keys():
            break
        forgiven |= refused
        shells = [
            forgiving([package.name for package in forgiven if package.ecosystem == ecosystem.name])
            for ecosystem, forgiving in forgivers.items()
        ]
        report = run_again(joined(shells))
    for package, events in forgiven.items() if report.ok else ():
        runner.skip(missed_download(package.name, events))
    return report


def _by_script(
    report: StepReport, events: list[Event], ecosystems: Collection[Ecosystem]
) -> dict[PackageId, list[Event]]:
    """Sort events by the package whose script is behind them: the outermost that a process was started in."""
    processes: dict[int | None, Process] = {process.id: process for process in report.processes}
    found = defaultdict(list)
    for event in events:
        packages = [
            PackageId(ecosystem.name, name)
            for process in ancestry(processes, event.process)
            for ecosystem in ecosystems
            if (name := ecosystem.traits.package_at(f"{process.cwd}/."))
        ]
        if packages:
            found[packages[-1]].append(event)
    return found
