"""Reads from a step's report which hosts the box refused. What the step printed is never looked at."""

from collections.abc import Collection, Iterable

from cujo_sandbox.reports import Event, StepReport
from cujo_service.scan.model.accounting import Effect, Skipped
from cujo_service.scan.repository.host_names import matches
from cujo_service.text import one_line


def refusals(report: StepReport, registries: Collection[str]) -> list[Event]:
    """Return the look-ups and connections for hosts that the gateway did not let the step reach."""
    reachable = (*registries, *(row.host.lower() for row in report.gateway if row.allowed))
    egress = (event for event in report.events if event.kind in ("lookup", "connect"))
    return [event for event in egress if not matches(event.target, reachable)]


def missed_download(package: str, refused: Iterable[Event]) -> Skipped:
    """Return the record that a package's install script could not have what it asked for."""
    hosts = ", ".join(sorted({event.target for event in refused})[:3])
    return Skipped(
        one_line(f"what {package} downloads from {hosts}"),
        "the box refused it, and the install went on without it",
        Effect.NONE,
        "If tests need it, give the package that host under `allow` in `.cujo.yml`.",
    )
