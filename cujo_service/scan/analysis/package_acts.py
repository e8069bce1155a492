"""Lists what each changed package was seen to do, whether or not a rule holds it against the change."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator
from typing import Literal

from cujo_sensors.made_up import TEXTS, is_made_up_host
from cujo_service.scan.analysis.behaviour import EGRESS, Act, host_pattern
from cujo_service.scan.analysis.blame import short
from cujo_service.scan.analysis.evidence import Facts
from cujo_service.scan.analysis.programs import steady
from cujo_service.scan.analysis.started import programs_started
from cujo_service.scan.model.ids import PackageId
from cujo_service.scan.model.observations import DependenciesSeen, StepSeen, TurnSeen
from cujo_service.scan.model.result import PackageAct, Phase
from cujo_service.scan.repository.host_names import matches
from cujo_service.text import one_line

MAX_ACTS = 100  # of one package, the new ones first

type Kind = Literal["host", "program", "read", "write"]
_KINDS: dict[str, Kind] = {"lookup": "host", "connect": "host", "decoy": "read", "write": "write", "overwrite": "write"}
_WHEN: dict[Phase, Literal["install", "import", "wake"]] = {
    Phase.INSTALL: "install",
    Phase.IMPORT: "import",
    Phase.WAKE: "wake",
}


def package_acts(facts: Facts, turns: DependenciesSeen) -> dict[str, tuple[PackageAct, ...]]:
    """Return the acts of one ecosystem's changed packages, by name. Each is told when it was first seen."""
    before: dict[tuple[str, Kind, str], set[Phase]] = defaultdict(set)
    for name, kind, target, phase in _deeds(facts, turns, turns.base):
        before[name, kind, _steady(kind, target)].add(phase)
    named = {change.examined.package.name: change.old.hosts_named for change in turns.changed if change.old}
    acts: dict[str, dict[tuple[Kind, str], PackageAct]] = defaultdict(dict)
    for name, kind, target, phase in sorted(
        _deeds(facts, turns, turns.head), key=lambda row: list(_WHEN).index(row[3])
    ):
        earlier = before[name, kind, _steady(kind, target)]
        # What the old version does only when it is called does not make it old at install or import.
        is_old = bool(earlier or target in named.get(name, ())) if phase is Phase.WAKE else bool(earlier - {Phase.WAKE})
        act = PackageAct(kind=kind, target=one_line(target, 200), when=_WHEN[phase], new=not is_old)
        acts[name].setdefault((kind, _steady(kind, target)), act)
    return {name: tuple(sorted(own.values(), key=lambda act: not act.new)[:MAX_ACTS]) for name, own in acts.items()}


def _deeds(facts: Facts, turns: DependenciesSeen, turn: TurnSeen) -> Iterator[tuple[str, Kind, str, Phase]]:
    for act in facts.acts:
        if act.turn is turn and act.kind in _KINDS and act.step.phase in _WHEN and not _is_routine(facts, act):
            culprit = facts.culprit_of(act.actor)
            if culprit and culprit == PackageId(turns.ecosystem, culprit.name):
                yield culprit.name, _KINDS[act.kind], short(act.target), act.step.phase
    for step in filter(_is_of_one_package, turn.steps):
        for process in programs_started(step):
            program = posixpath.basename(process.program)
            if not any(text in program for text in TEXTS.values()):
                yield step.packages[0], "program", program, step.phase


def _is_of_one_package(step: StepSeen) -> bool:
    return len(step.packages) == 1 and step.phase in _WHEN


def _is_routine(facts: Facts, act: Act) -> bool:
    """Whether it is the installer's own work, a download from a registry, or a host that was made up."""
    if act.actor.by_installer:
        return True
    return act.kind in EGRESS and (matches(act.target, facts.seen.registries) or is_made_up_host(act.target))


def _steady(kind: Kind, target: str) -> str:
    return host_pattern(target) if kind == "host" else steady(target)
