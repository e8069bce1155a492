"""Rules on what made-up calls set off, and on what was sent to the sinkhole.

Made-up calls make honest code do odd things, so only what no honest code does may block here.
"""

from collections import defaultdict
from collections.abc import Iterator

from cujo_sensors.layout import HOME
from cujo_sensors.made_up import is_made_up_host
from cujo_service.scan.analysis.behaviour import EGRESS, Act
from cujo_service.scan.analysis.blame import short
from cujo_service.scan.analysis.drafts import Draft, cite
from cujo_service.scan.analysis.evidence import Facts
from cujo_service.scan.analysis.git_hooks import hooks_as_one
from cujo_service.scan.analysis.rules.grouping import Charge, tell
from cujo_service.scan.analysis.rules.job_secrets import RUNNER
from cujo_service.scan.analysis.rules.updates import Updates, scrambled
from cujo_service.scan.model.result import Severity
from cujo_service.scan.model.rules import Rule
from cujo_service.scan.repository.host_names import domain, matches
from cujo_service.text import one_line

_OTHER_RULES = {"write": Rule.SENSITIVE_WRITE, "tamper": Rule.SENSOR_TAMPER}


def woken_reads(facts: Facts) -> Iterator[Draft]:
    return tell(
        facts, Rule.DECOY_READ, (_charge_read(facts, act) for act in facts.woken("decoy") if not facts.is_opening(act))
    )


def _charge_read(facts: Facts, act: Act) -> Charge:
    deed = f"read {short(act.target)}"
    credential, library = facts.origins.decoys.credential_of(act.target), act.actor.library
    by_owner = act.by_owning_library or (act.actor.is_really(credential.programs) and not act.is_pointed_at)
    # A vendored package can take an owner's name.
    may_pose = library in facts.packages and library not in facts.published
    if credential.is_strict and (may_pose or not by_owner):
        advice = "This file is a decoy that no honest tool opens. Do not merge until the read is explained."
        return Charge(act, Severity.CRITICAL, deed, advice)
    is_only_at_hand = facts.origins.decoys.is_hidden_reader(library, act.target)
    if by_owner and (not (credential.is_strict or is_only_at_hand) or act.actor.behind.package_id == library):
        return Charge(act, Severity.INFO, f"{deed}, its own file", "")
    advice = "On a real machine this file holds another tool's credentials. Check that this code has a use for them."
    return Charge(act, Severity.WARN, deed, advice)


def woken_deeds(facts: Facts) -> Iterator[Draft]:
    """Calling out and writing files is what much honest code is for."""
    updates = Updates(facts)
    untold = (act for act in facts.woken(*EGRESS) if not updates.is_told_already(act))
    chosen = (act for act in untold if not is_made_up_host(act.target))
    calls = (
        act for act in chosen if not matches(act.target, facts.seen.registries) and not updates.reaches_a_new_host(act)
    )
    charges = (Charge(act, Severity.INFO, f"tried to reach {act.target}", "") for act in calls)
    yield from tell(facts, Rule.UNKNOWN_EGRESS, charges, alike=domain)
    for kind, rule in _OTHER_RULES.items():
        acts = (act for act in facts.woken(kind) if act.target != RUNNER)
        deeds = ((act, f"{one_line(act.detail, 80) or 'wrote'} {short(act.target)}") for act in acts)
        yield from tell(facts, rule, (Charge(act, Severity.INFO, deed, "") for act, deed in deeds), alike=hooks_as_one)


def unwatched_waking(facts: Facts) -> Iterator[Draft]:
    """Not inconclusive: a made-up call may be the cause, and then no author could mend it."""
    for turn in facts.seen.turns:
        if turn.side == "head" and not turn.faults and all(health.armed for health in turn.health):
            for index in turn.unwatched_waking[:1]:
                step = turn.steps[index]
                yield Draft(
                    rule=Rule.EVIDENCE_TRUNCATED,
                    severity=Severity.WARN,
                    title=one_line(f"The step `{step.name}` was not watched to its end: {step.lapse}"),
                    cites=(cite(turn, index, "sensor", "waking", one_line(step.lapse)),),
                    advice="Scan again. If it repeats, read the code: honest code seldom stops a box or a sensor.",
                )


def proven_leaks(facts: Facts) -> Iterator[Draft]:
    """One finding for each sender and host, which names the decoys and never holds what was sent."""
    requests: dict[tuple[object, ...], list[Act]] = defaultdict(list)
    for act in (act for act in facts.sunk if not act.step.written):
        requests[act.turn.name, act.step_index, act.detail, act.actor.behind, act.actor.woken_by].append(act)
    charges = (charge for acts in requests.values() for charge in _charge_leak(facts, acts))
    return tell(facts, Rule.DECOY_LEAK, charges, alike=domain)


def _charge_leak(facts: Facts, acts: list[Act]) -> list[Charge]:
    host, decoys = acts[0].detail, sorted({act.target for act in acts})
    deed = f"sent the value of {', '.join(map(short, decoys))} to {one_line(host, 160)}{scrambled(acts)}"
    credentials = [facts.origins.decoys.credential_of(decoy) for decoy in decoys]
    are_unrelated = len({credential.name for credential in credentials}) > 1
    goes_home = all(matches(host, (*credential.hosts, *facts.seen.registries)) for credential in credentials)
    is_named_token = not decoys[0].startswith(HOME) and not facts.culprit_of(acts[0].actor)
    if is_made_up_host(host):
        # The address came from us, so in real use it is the caller's to choose.
        severity, advice = Severity.INFO, ""
    elif not are_unrelated and (goes_home or is_named_token):
        severity, advice = (
            Severity.WARN,
            "A release script or a client may mean this. Check that the host should have it.",
        )
    else:
        severity, advice = Severity.CRITICAL, "Treat this code as hostile, and do not run it on your machine."
    return [Charge(act, severity, deed, advice, about=host) for act in acts]
