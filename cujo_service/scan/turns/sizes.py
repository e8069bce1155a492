"""Proves a leak by its size: if what code sends grows with a decoy, it sends that decoy, however it scrambles it.

Code that called out runs again with all the decoys that it could have grown by some kilobytes. Only if it then sends
more does it run once as it first did, to see how much its traffic varies, and once with each decoy grown alone.
"""

import secrets
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from cujo_sandbox.reports import Event
from cujo_sensors.made_up import PADDING_CHARACTERS, is_made_up_host
from cujo_service.scan.analysis.behaviour import EGRESS
from cujo_service.scan.analysis.decoy_owners import DecoyOwners
from cujo_service.scan.analysis.started import call_behind, processes_by_id
from cujo_service.scan.ecosystems.catalogue import ECOSYSTEMS
from cujo_service.scan.model.observations import StepSeen
from cujo_service.scan.repository.host_names import domain
from cujo_service.scan.turns.box_runner import BoxRunner

GROWTH_BYTES = PADDING_CHARACTERS // 3  # the padding compresses to a half


class Sender(NamedTuple):
    package: str
    call: str  # the label of the made-up call, or nothing
    domain: str


@dataclass
class Traffic:
    """What one sender sent in one run."""

    step: int
    first: Event
    size: int = 0  # bytes, with those of the names that it looked up
    connections: int = 0

    @property
    def mean(self) -> float:
        return self.size / max(self.connections, 1)


# Runs the senders' code again with these decoys grown. It gives the new steps, or None if the time was up.
type Repeat = Callable[[Collection[Sender], Sequence[str]], Sequence[int] | None]


def padding(length: int) -> str:
    return secrets.token_hex(length // 2)


def traffic_in(runner: BoxRunner, steps: Iterable[int]) -> dict[Sender, Traffic]:
    """Return what went to each host that the code itself chose. Of a call that was made twice, the later counts."""
    found: dict[Sender, Traffic] = {}
    for index in steps:
        step, in_step = runner.steps[index], dict[Sender, Traffic]()
        processes = processes_by_id(step)
        calls = (event for event in step.report.events if event.kind in EGRESS and not is_made_up_host(event.target))
        for event in sorted(calls, key=lambda event: event.kind != "connect"):
            call = call_behind(processes, event.process, event.stack)
            traffic = in_step.setdefault(Sender(_package_of(step), call, domain(event.target)), Traffic(index, event))
            traffic.size += event.sent if event.kind == "connect" else len(event.target)
            traffic.connections += event.count if event.kind == "connect" else 0
        found |= in_step
    return found


def recognised(runner: BoxRunner, sender: Sender, traffic: Traffic) -> set[str]:
    """Return the decoys that are already known to have been in this traffic."""
    step = runner.steps[traffic.step]
    processes = processes_by_id(step)
    leaks = (event for event in step.report.events if event.kind == "leak" and domain(event.detail) == sender.domain)
    return {event.target for event in leaks if call_behind(processes, event.process, event.stack) == sender.call}


def within_reach(runner: BoxRunner, traffic: Traffic) -> list[str]:
    """Return the decoy variables, and the decoy files that were opened in the same step."""
    credentials = DecoyOwners({ecosystem.name: ecosystem.traits for ecosystem in ECOSYSTEMS}).credentials
    opened = (event.target for event in runner.steps[traffic.step].report.events if event.kind == "decoy")
    return [*(name for credential in credentials for name in credential.variables), *dict.fromkeys(opened)]


def prove_by_size(
    runner: BoxRunner, first: dict[Sender, Traffic], decoys: dict[Sender, list[str]], repeat: Repeat
) -> bool:
    """Add a leak to the first run's step for each of a sender's `decoys` that its traffic grows with.

    Returns False if the time did not last.
    """

    def measure(senders: Collection[Sender], grown: Sequence[str]) -> dict[Sender, Traffic]:
        first_new = len(runner.steps)
        steps = repeat(senders, grown) if senders else ()
        traffic = traffic_in(runner, steps or ())
        # The first run has told what the code does, and what it does with grown decoys is of no other interest.
        runner.steps[first_new:] = [_without_acts(step) for step in runner.steps[first_new:]]
        if steps is None:
            raise TimeoutError
        return traffic

    decoys = {sender: names for sender, names in decoys.items() if names}
    try:
        larger = measure(decoys, list(dict.fromkeys(name for names in decoys.values() for name in names)))
        suspects = [sender for sender in decoys if has_grown([first[sender]], larger.get(sender))]
        again = measure(suspects, ())
        suspects = [sender for sender in suspects if sender in again]
        for name in dict.fromkeys(name for sender in suspects for name in decoys[sender]):
            senders = [sender for sender in suspects if name in decoys[sender]]
            alone = measure(senders, [name])
            for sender in senders:
                if has_grown([first[sender], again[sender]], alone.get(sender)):
                    _add_leak(runner, first[sender], name)
    except TimeoutError:
        return False
    return True


def has_grown(plain: Sequence[Traffic], grown: Traffic | None) -> bool:
    """Whether each connection carries more or, if the plain runs agree with each other, all of them together do.

    A loop that is cut off makes a different number of requests each time, which must not pass for growth.
    """
    if not grown:
        return False
    sizes, means = [traffic.size for traffic in plain], [traffic.mean for traffic in plain]
    is_steady = max(sizes) - min(sizes) < GROWTH_BYTES / 10 and max(sizes) < 100 * GROWTH_BYTES
    by_mean = max(means) - min(means) < GROWTH_BYTES / 10 and grown.mean - max(means) >= GROWTH_BYTES
    return by_mean or (is_steady and grown.size - max(sizes) >= GROWTH_BYTES)


def _add_leak(runner: BoxRunner, traffic: Traffic, decoy: str) -> None:
    step, sending = runner.steps[traffic.step], traffic.first
    leak = Event(
        kind="leak",
        target=decoy,
        port=sending.port or 53,
        detail=sending.target,
        sensors=("proxy",),
        process=sending.process,
        stack=sending.stack,
        by_size=True,
    )
    report = step.report.model_copy(update={"events": (*step.report.events, leak)})
    runner.steps[traffic.step] = step.model_copy(update={"report": report})


def _without_acts(step: StepSeen) -> StepSeen:
    report = step.report.model_copy(update={"events": (), "files": (), "processes": (), "cuts": ()})
    return step.model_copy(update={"name": f"{step.name}, to measure what it sends", "report": report})


def _package_of(step: StepSeen) -> str:
    return step.packages[0] if len(step.packages) == 1 else ""
