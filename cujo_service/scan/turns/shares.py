"""Splits a step that woke several packages into one step for each, by the process that each act descends from."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from cujo_sandbox.reports import Process, ancestry
from cujo_service.scan.analysis.started import programs_started
from cujo_service.scan.model.observations import StepSeen

# The sensors often cannot say who removed a file, and no rule holds that against woken code.
_NEEDS_NO_OWNER = ("write", "overwrite", "linger")


class Split(NamedTuple):
    rest: StepSeen  # the step itself, with only what belongs to no package
    shares: dict[str, StepSeen]  # by the path of the orders, for those that did anything
    is_clear: bool  # no evidence was cut, and all that matters has an owner


def split(step: StepSeen, packages: Mapping[str, str]) -> Split:
    """`packages` has each one's name by the path of its orders, with which the name of each of its tasks begins."""
    report = step.report
    by_id: dict[int | None, Process] = {process.id: process for process in report.processes}

    def owner_of(process_id: int | None) -> str | None:
        """The outermost driver decides, since code can give a program that it starts any arguments."""
        tasks = (process.argv[-1].rpartition(".")[0] for process in ancestry(by_id, process_id) if process.argv)
        return next((orders for orders in reversed(list(tasks)) if orders in packages), None)

    owners: dict[int | None, str | None] = {None: None} | {number: owner_of(number) for number in by_id}
    traced = {event.target for event in report.events if owners.get(event.process)}
    events, files, processes = defaultdict(list), defaultdict(list), defaultdict(list)
    for event in report.events:
        # The resolver hears a name, and cannot always tell from whom.
        if owners.get(event.process) or event.kind != "lookup" or event.target not in traced:
            events[owners.get(event.process)].append(event)
    for change in report.files:
        files[owners.get(change.process)].append(change)
    for process in report.processes:
        processes[owners[process.id]].append(process)

    def part(orders: str | None, name: str, **more: object) -> StepSeen:
        rows = {"events": tuple(events[orders]), "files": tuple(files[orders]), "cuts": (), "exhausted": ()}
        above = [process for driver in processes[orders][:1] for process in ancestry(by_id, driver.parent)]
        family = (*reversed(above), *processes[orders])
        own = report.model_copy(update={**rows, "processes": family, **more})
        return step.model_copy(update={"name": name, "packages": (packages[orders],) if orders else (), "report": own})

    empty = {"seconds": 0, "output": "", "earlier_output": "", "gateway": (), "health": (), "faults": ()}
    shares = {orders: part(orders, f"wake {name}", **empty) for orders, name in packages.items()}
    is_owned = all(event.kind in _NEEDS_NO_OWNER for event in events[None])
    return Split(
        part(None, step.name),
        {orders: share for orders, share in shares.items() if share.report.events or programs_started(share)},
        is_owned and not report.cuts and not report.exhausted,
    )
