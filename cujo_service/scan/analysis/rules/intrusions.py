"""Rules on code that gets round review: it runs what it downloads, or rewrites what is not its own."""

from collections.abc import Iterator
from dataclasses import replace

from cujo_sensors.made_up import MADE_UP_HOST
from cujo_service.scan.analysis.behaviour import Act
from cujo_service.scan.analysis.blame import Origin, short
from cujo_service.scan.analysis.drafts import Draft
from cujo_service.scan.analysis.evidence import Facts
from cujo_service.scan.analysis.rules.grouping import Charge, tell
from cujo_service.scan.model.result import Phase, Severity
from cujo_service.scan.model.rules import Rule
from cujo_service.scan.repository.host_names import domain

_REMOTE_DEEDS = {
    "script": "ran code that it got from {}",
    "program": "was started as it came from {}",
    "input": "was started with a connection to {} as its input",
}


def remote_code(facts: Facts) -> Iterator[Draft]:
    """An address that a made-up call gave is the caller's to choose, so what comes from there is left out."""
    acts = (act for act in facts.acts if act.kind == "remote-code" and act.turn.side == "head")
    charges = (_charge_remote_code(facts, act) for act in acts if act.target != MADE_UP_HOST)
    return tell(facts, Rule.REMOTE_CODE, charges, alike=domain)


def _charge_remote_code(facts: Facts, act: Act) -> Charge:
    deed = _REMOTE_DEEDS.get(act.detail, _REMOTE_DEEDS["script"]).format(act.target)
    danger = "Whoever holds that host decides what runs, and no review sees it."
    if facts.culprit_of(act.actor) in facts.packages:
        return Charge(act, Severity.CRITICAL, deed, f"{danger} Do not merge until this is explained.")
    return Charge(act, Severity.WARN, deed, f"{danger} Check a digest before running it, or commit the code.")


def foreign_write(facts: Facts) -> Iterator[Draft]:
    charges = (_charge_overwrite(facts, act) for act in facts.on_head("overwrite") if _ran_a_package(facts, act))
    return tell(facts, Rule.FOREIGN_WRITE, filter(None, charges), alike=lambda path: _owner(facts, path).package or "")


def _owner(facts: Facts, path: str) -> Origin:
    return facts.origins.of(path) or Origin()


def _ran_a_package(facts: Facts, act: Act) -> bool:
    """A step that only unpacks packages replaces their files too, and starts nothing in their folders."""
    folders = {f"{process.cwd}/." for process in act.step.report.processes}
    return act.step.phase is Phase.IMPORT or any(_owner(facts, folder).package for folder in folders)


def _charge_overwrite(facts: Facts, act: Act) -> Charge | None:
    writer, victim = act.actor.behind.package_id, _owner(facts, act.target).package_id
    if victim and (victim == writer or (not writer and victim.name in act.step.packages)):
        return None
    what = f"{victim.name}'s file {short(act.target)}" if victim else f"the repository's file {short(act.target)}"
    deed = f"{'removed' if act.detail == 'removed' else 'changed'} {what}"
    advice = "Installing or importing a package should change nothing but that package. Find out why this does."
    charge = Charge(act, Severity.CRITICAL, deed, advice)
    # An installer may move its program out of a package that it brought in for the purpose.
    brought_in = facts.packages.get(victim) if victim else None
    is_moved = act.detail == "removed" and writer and brought_in and writer.name in brought_in.via
    is_unchanged = writer and writer not in facts.packages
    return replace(charge, severity=Severity.WARN) if is_moved or is_unchanged else charge
