"""Wakes the old versions of packages whose new ones did something when woken, to learn how much of that is new."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from cujo_sandbox.reports import Event
from cujo_sensors.made_up import ARGUMENTS, is_made_up_host
from cujo_service.scan.analysis.behaviour import EGRESS, host_pattern
from cujo_service.scan.analysis.blame import Origins, StepActors
from cujo_service.scan.analysis.started import call_behind, processes_by_id, programs_started
from cujo_service.scan.ecosystems.boxed.wake_worlds import Call
from cujo_service.scan.ecosystems.catalogue import ECOSYSTEMS
from cujo_service.scan.ecosystems.interface import Resolution
from cujo_service.scan.model.observations import OldVersionSeen, StepSeen
from cujo_service.scan.model.packages import Package
from cujo_service.scan.repository.host_names import domain, is_address
from cujo_service.scan.turns.box_runner import BoxRunner
from cujo_service.scan.turns.wake_steps import Sleeper, Waker
from cujo_service.scan.turns.waking import measure_what_is_sent


def acting_calls(steps: Iterable[StepSeen]) -> set[str]:
    """Return the labels of the calls that did anything. An empty one stands for those that no hook could name."""
    labels = set()
    for step in steps:
        processes = processes_by_id(step)
        events = (event for event in step.report.events if not (event.kind in EGRESS and is_made_up_host(event.target)))
        labels |= {call_behind(processes, event.process, event.stack) for event in events}
        labels |= {call_behind(processes, program.id) for program in programs_started(step)}
    return labels


def compare_with_old_versions(
    box: BoxRunner,
    ecosystem: str,
    resolution: Resolution,
    old_versions: Collection[Package],
    on_head: Mapping[str, Sequence[StepSeen]],
) -> dict[str, OldVersionSeen]:
    """Make the same calls on each old version, and wake the whole of it only if they leave something unexplained.

    `on_head` has the steps that woke each new version, and the result is by package's name too.
    """
    if not (found := resolution.sleepers(dict.fromkeys(old_versions))):
        return {}
    driver, targets = found
    waker, same_calls = Waker(box, driver, following_up=True), []
    for target in targets:
        steps = on_head[str(target.package)]
        calls = sorted({Call.of(label) for label in acting_calls(steps)})
        hosts = {host: _naming(host) for host in _hosts(steps)}
        same_calls.append(Sleeper(replace(target, only=tuple(calls), hosts=hosts)))
    waker.wake(same_calls)
    wholes = []
    for target, sleeper in zip(targets, same_calls, strict=True):
        before, now = [box.steps[index] for index in sleeper.steps], on_head[str(target.package)]
        new_hosts = _hosts(now).difference(sleeper.progress.hosts_named)
        new_deeds = _deeds(now, ecosystem) - _deeds(before, ecosystem)
        if new_deeds or set(map(host_pattern, new_hosts)) - set(map(host_pattern, _hosts(before))):
            wholes.append(Sleeper(target))
    waker.wake(wholes)
    scramblers = [sleeper for sleeper in (*same_calls, *wholes) if _scrambles(on_head[str(sleeper.target.package)])]
    measure_what_is_sent(box, driver, scramblers, updated=())
    is_out_of_time = box.wake_budget.left(following_up=True) <= 0
    unfinished = {str(sleeper.target.package) for sleeper in (*same_calls, *wholes) if sleeper.progress.is_cut_short}
    by_name = {str(sleeper.target.package): sleeper for sleeper in same_calls}
    return {
        name: _summary(sleeper, on_head[name], is_cut_short=is_out_of_time and name in unfinished)
        for name, sleeper in by_name.items()
    }


def _scrambles(steps: Iterable[StepSeen]) -> bool:
    return any(event.by_size and event.target not in ARGUMENTS for step in steps for event in step.report.events)


def _summary(sleeper: Sleeper, on_head: Sequence[StepSeen], *, is_cut_short: bool) -> OldVersionSeen:
    """A call that was cut off might have gone on to reach a host."""
    progress = sleeper.progress
    ran_through = set(progress.called).difference(Call.of(label).name for label in progress.cut)
    labels = sorted(label for label in acting_calls(on_head) if Call.of(label).name in ran_through)
    return OldVersionSeen(calls=tuple(labels), hosts_named=tuple(progress.hosts_named), is_cut_short=is_cut_short)


def _hosts(steps: Iterable[StepSeen]) -> set[str]:
    events = (event for step in steps for event in step.report.events if event.kind in EGRESS)
    return {event.target for event in events if not is_made_up_host(event.target)}


def _deeds(steps: Iterable[StepSeen], ecosystem: str) -> set[tuple[str, str]]:
    """Return what could count against a package. A tool's read of its own file cannot."""
    origins = Origins({each.name: each.traits for each in ECOSYSTEMS}, {}, frozenset())

    def can_count(step: StepSeen, event: Event) -> bool:
        if event.kind == "decoy":
            actor = StepActors(step, origins, ecosystem).identify(event.process, event.stack)
            credential = origins.decoys.credential_of(event.target)
            by_owner = actor.is_really(credential.programs) or origins.decoys.is_reader(actor.library, event.target)
            return credential.is_strict or not by_owner
        if event.kind == "leak":
            return event.target not in ARGUMENTS and not is_made_up_host(event.detail)
        return event.kind == "page" or (event.kind == "remote-code" and not is_made_up_host(event.target))

    return {(event.kind, event.target) for step in steps for event in step.report.events if can_count(step, event)}


def _naming(host: str) -> str:
    """Return the pattern of text that names a host: whole, or as an ending to which code adds a region or a bucket."""
    labels = host.split(".")
    depth = len(labels) if is_address(host) else len(domain(host).split("."))
    endings = [f".{'.'.join(labels[start:])}" for start in range(1, len(labels) - depth + 1)]
    # The look behind comes last, so that the search can skip to each plain match.
    names = (rf"{re.escape(name)}(?![\w-])(?<![\w.-]{re.escape(name)})" for name in (host, *endings))
    return "|".join(names)
