"""Repeats in the sinkhole each install, import or test that called somewhere new, to see what it sends."""

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import partial

from cujo_service.scan.analysis.behaviour import EGRESS
from cujo_service.scan.ecosystems.catalogue import ECOSYSTEMS
from cujo_service.scan.model.accounting import Effect, Skipped
from cujo_service.scan.model.observations import StepSeen
from cujo_service.scan.model.result import Phase
from cujo_service.scan.repository.host_names import domain, matches
from cujo_service.scan.turns.box_runner import BoxRunner
from cujo_service.scan.turns.sizes import Sender, prove_by_size, recognised, traffic_in, within_reach
from cujo_service.text import some_of


def prove_leaks(runner: BoxRunner, on_base: Callable[[], Iterable[StepSeen]]) -> bool:
    """Return whether the time lasted. A whole install is left alone: it needs the registries, which are closed then."""
    steps = [
        (index, hosts)
        for index, step in enumerate(runner.steps)
        if (step.phase is not Phase.INSTALL or len(step.packages) == 1) and not (step.rerun or step.sinkhole)
        if not step.is_batch
        if step.report.exit_code is not None and (hosts := _unknown_hosts(step, runner.registries))
    ]
    known = {host for step in on_base() for host in _unknown_hosts(step, runner.registries)} if steps else set()
    left = [
        runner.steps[index].name for index, hosts in steps if hosts - known and not _prove(runner, index, hosts - known)
    ]
    if left:
        runner.skip(Skipped(f"what {some_of(left)} sends", runner.wake_budget.reason, Effect.NONE))
    return not left


def _prove(runner: BoxRunner, index: int, hosts: Collection[str]) -> bool:
    repeat = partial(_repeat, runner, index)
    if (steps := repeat((), ())) is None:
        return False
    first, domains = traffic_in(runner, steps), set(map(domain, hosts))
    # Repeating a test suite is dear, and a sender that is caught with two decoys needs no more proof.
    decoys = {
        sender: [name for name in within_reach(runner, traffic) if name not in known]
        for sender, traffic in first.items()
        if sender.domain in domains and len(known := recognised(runner, sender, traffic)) < 2
    }
    return prove_by_size(runner, first, decoys, repeat)


def _repeat(runner: BoxRunner, index: int, _senders: Collection[Sender], grown: Sequence[str]) -> list[int] | None:
    """Repeats may use half of the time for waking, so that a long test suite leaves some for the made-up calls."""
    budget = runner.wake_budget
    seconds = budget.left() - budget.seconds / 2
    if seconds <= 0:
        return None
    with runner.waking(min(seconds, runner.timeout), grown):
        runner.repeat_in_sinkhole(index)
    return [len(runner.steps) - 1]


def _unknown_hosts(step: StepSeen, registries: Collection[str]) -> set[str]:
    """A step that failed for want of a well-known download is repeated too, to see what it does with the answer."""
    targets = {event.target for event in step.report.events if event.kind in EGRESS}
    noted = [host for ecosystem in ECOSYSTEMS for host in ecosystem.traits.noted_hosts if step.report.ok]
    return {host for host in targets if not matches(host, (*registries, *step.hosts, *noted))}
