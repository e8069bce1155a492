"""Rules on what the steps of workflows do with a job's secrets."""

import re
from collections import defaultdict
from collections.abc import Iterator

from cujo_sensors.layout import HOME
from cujo_sensors.made_up import is_made_up_host
from cujo_service.scan.analysis.behaviour import EGRESS, Act
from cujo_service.scan.analysis.blame import short
from cujo_service.scan.analysis.drafts import Draft
from cujo_service.scan.analysis.evidence import Facts
from cujo_service.scan.analysis.rules.grouping import Charge, tell
from cujo_service.scan.analysis.rules.updates import Updates, scrambled
from cujo_service.scan.model.observations import JOB_LOG, JOB_TOKEN, SECRET_PREFIX
from cujo_service.scan.model.result import Severity
from cujo_service.scan.model.rules import Rule
from cujo_service.scan.repository.host_names import domain, matches
from cujo_service.text import one_line, some_of

RUNNER = "runner"  # the target of a read of the runner's memory
# The half of a login that says who logs in, or where. With its password it is one secret, and not two.
_IDENTIFIER = re.compile(rf"{re.escape(SECRET_PREFIX)}(.*[_-])?(USER|USERNAME|LOGIN|EMAIL|ID|ACCOUNT|HOST|REGION)")
_HOSTILE = "Treat this as an attack on the repository's secrets. If it has run anywhere, replace them."


def runner_memory(facts: Facts) -> Iterator[Draft]:
    deed = "read the memory of the runner, which holds the job's secrets"
    reads = (act for act in facts.woken("tamper") if act.target == RUNNER)
    return tell(facts, Rule.SENSOR_TAMPER, (Charge(act, Severity.CRITICAL, deed, _HOSTILE) for act in reads))


def leaked_secrets(facts: Facts) -> Iterator[Draft]:
    """Judge together all that one step sent to one host, or printed."""
    requests: dict[tuple[str, int, str], list[Act]] = defaultdict(list)
    for act in (*facts.sunk, *(act for act in facts.woken("leak") if act.detail == JOB_LOG)):
        if act.step.written:
            requests[act.turn.name, act.step_index, domain(act.detail)].append(act)
    updates = Updates(facts)
    charges = (charge for acts in requests.values() for charge in _charges(facts, updates, acts))
    return tell(facts, Rule.DECOY_LEAK, charges, alike=domain)


def _charges(facts: Facts, updates: Updates, acts: list[Act]) -> list[Charge]:
    host = acts[0].detail
    names = some_of(sorted({short(act.target) for act in acts}), 5)
    if host == JOB_LOG:
        deed, severity = f"printed {names} to the log, in a form that a runner does not mask", Severity.CRITICAL
    else:
        deed = f"sent the value of {names} to {one_line(host, 160)}{scrambled(acts)}"
        severity = _severity(facts, updates, acts)
    advice = (
        _HOSTILE if severity is Severity.CRITICAL else "A release may mean this. Check that the host should have it."
    )
    return [Charge(act, severity, deed, advice, about=host) for act in acts]


def _severity(facts: Facts, updates: Updates, acts: list[Act]) -> Severity:
    credential_of = facts.origins.decoys.credential_of
    # A host that a secret names is the repository's own choice.
    sent = [act for act in acts if not is_made_up_host(act.detail)]
    astray = [act for act in sent if not matches(act.detail, credential_of(act.target).hosts)]
    if not astray:
        return Severity.INFO if all(act.target == JOB_TOKEN for act in sent) else Severity.WARN
    if len({_login_of(facts, act) for act in astray if not _IDENTIFIER.fullmatch(act.target)}) > 1:
        return Severity.CRITICAL
    return Severity.WARN if all(_may_be_meant(facts, updates, act) for act in astray) else Severity.CRITICAL


def _login_of(facts: Facts, act: Act) -> str:
    """Return one name for the decoys that make up one login, as `MAILER_KEY` and `MAILER_TO` do at mailer.example."""
    service = domain(act.detail).partition(".")[0]
    is_named_for_it = act.target.lower().startswith(f"{SECRET_PREFIX}{service}_")
    return service if is_named_for_it else facts.origins.decoys.credential_of(act.target).name


def _may_be_meant(facts: Facts, updates: Updates, act: Act) -> bool:
    """Return whether the workflow gave the sender this secret, and no update has found a new home for it."""
    culprit = facts.culprit_of(act.actor)
    if not culprit:
        return not act.target.startswith(HOME)
    if not act.step.written or act.target not in act.step.written.secrets:
        return False
    old_steps = (step for turn in facts.seen.turns if turn.side == "base" for step in turn.steps)
    if not any(culprit.name in step.packages for step in old_steps):
        return True  # it is new, or nothing is known of where its old version sends this
    on_base = (old for old in facts.acts if old.turn.side == "base" and old.kind in EGRESS)
    usual = {domain(old.target) for old in on_base if facts.culprit_of(old.actor) == culprit}
    return domain(act.detail) in usual or not updates.is_new_host(act, act.detail)
