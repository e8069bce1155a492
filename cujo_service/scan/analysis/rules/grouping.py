"""Turns acts into findings: one for each deed and actor, however many sensors, steps and boxes saw it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

from cujo_service.scan.analysis.behaviour import Act
from cujo_service.scan.analysis.blame import short
from cujo_service.scan.analysis.drafts import Draft
from cujo_service.scan.analysis.evidence import Facts
from cujo_service.scan.analysis.precedent import ESTABLISHABLE
from cujo_service.scan.analysis.programs import steady
from cujo_service.scan.analysis.rules.allowances import allowance_of, entry_to_allow, with_entries
from cujo_service.scan.model.allowance import Allowance
from cujo_service.scan.model.result import Severity
from cujo_service.scan.model.rules import Rule
from cujo_service.text import one_line

MAX_EVIDENCE = 20  # ids that one finding cites


@dataclass(frozen=True)
class Charge:
    """What a rule makes of one act, were it new."""

    act: Act
    severity: Severity
    deed: str  # "read ~/.npmrc"
    advice: str
    host: str | None = None
    about: str = ""  # what to group it by, where that is not the act's target
    allowance: Allowance | None = None  # the entry in `.cujo.yml` that made it a note

    @property
    def weight(self) -> Severity:
        return self.severity if self.act.new else Severity.INFO


def tell(facts: Facts, rule: Rule, charges: Iterable[Charge], alike: Callable[[str], str] = steady) -> Iterator[Draft]:
    """`alike` gives one value for targets that belong in one finding."""
    groups: dict[tuple[str, str, bool], list[Charge]] = defaultdict(list)
    culprits: dict[tuple[str, str, bool], str] = {}
    charges = (_settled(facts, charge) for charge in charges)
    # A project's install cannot always tell whose build did a thing. The step about that one package can.
    for charge in sorted(charges, key=lambda each: not each.act.actor.behind.package):
        actor, target, quiet = (
            charge.act.actor,
            alike(charge.about or charge.act.target),
            charge.weight is Severity.INFO,
        )
        if actor.behind.package:
            culprits.setdefault((target, actor.program, quiet), actor.behind.package)
        who = actor.behind.package or actor.behind.path or culprits.get((target, actor.program, quiet), actor.program)
        groups[target, who, quiet].append(charge)
    for (target, who, _), group in groups.items():
        charged = _with_precedent(facts, group) if rule in ESTABLISHABLE else group
        yield _finding(facts, rule, charged).model_copy(update={"fingerprint": f"{target} {who}"})


def _settled(facts: Facts, charge: Charge) -> Charge:
    entry = allowance_of(facts, charge.act)
    return replace(charge, severity=Severity.INFO, allowance=entry) if entry else charge


def _with_precedent(facts: Facts, group: list[Charge]) -> list[Charge]:
    """Return one actor's charges, with those made warnings which a long-standing release of its package shares."""
    package = next(filter(None, (facts.culprit_of(charge.act.actor) for charge in group)), None)
    if not package or (package in facts.packages and package not in facts.published):
        return group

    def weighed(charge: Charge) -> Charge:
        precedent = facts.precedents.of(package, charge.act)
        if charge.severity is not Severity.CRITICAL or not precedent or facts.is_leaking(charge.act):
            return charge
        habit = (
            f"This is its habit: {precedent.package} {precedent.version}, {precedent.days:,} days old, does the same."
        )
        advice = " ".join(filter(None, (habit, _what_was_sent(facts, charge.act))))
        return replace(charge, severity=Severity.WARN, advice=advice)

    return [weighed(charge) for charge in group]


def _what_was_sent(facts: Facts, act: Act) -> str:
    """Return a sentence on what the sinkhole was sent in the name of an act's host, if it answered for that one."""
    events = [
        event for turn in facts.seen.turns for step in turn.steps if step.sinkhole for event in step.report.events
    ]
    sizes = [event.sent for event in events if event.kind == "connect" and event.target == act.target]
    if not any(sizes):
        return ""
    decoys = sorted({short(leak.target) for leak in facts.sunk if leak.detail == act.target})
    held = f"the value of {', '.join(decoys)}" if decoys else "no decoy"
    return f"When the box answered as {act.target}, it was sent {max(sizes):,} bytes, which held {held}."


def _finding(facts: Facts, rule: Rule, group: list[Charge]) -> Draft:
    lead = min(group, key=_telling_order)
    actor = lead.act.actor
    is_made_up = lead.act.is_woken and not facts.is_opening(lead.act) and not lead.act.step.written
    woken_by = one_line(actor.woken_by or "a made-up call", 200) if is_made_up else ""
    others = len({charge.about or charge.act.target for charge in group}) - 1
    clauses = (
        f"{_subject(lead.act, is_made_up)} {lead.deed}",
        f"and {others:,} more like it" if others else "",
        "" if lead.act.new else "as on base",
        f"which `.cujo.yml` allows: {one_line(lead.allowance.reason, 120)}" if lead.allowance else "",
    )
    title = ", ".join(filter(None, clauses)) + (f" (woken by {woken_by})" if woken_by else "")
    culprit = facts.culprit_of(actor)
    package = facts.packages.get(culprit) if culprit else None
    path, line = (package.path, package.line) if package else (actor.place.path, actor.place.line)
    chain = f"It comes in through {' → '.join((*package.via, package.name))}." if package and package.via else ""
    draft = Draft(
        rule=rule,
        severity=lead.weight,
        title=one_line(title, 500),
        package=culprit.name if culprit else None,
        path=path,
        line=line,
        cites=tuple(facts.evidence_of(charge.act) for charge in group[:MAX_EVIDENCE]),
        detail=chain,
        woken_by=woken_by,
        advice=lead.advice if lead.weight is not Severity.INFO else "",
        host=lead.host if lead.weight is not Severity.INFO else None,
        allowed_by=tuple(dict.fromkeys(str(charge.allowance) for charge in group if charge.allowance)),
    )
    if lead.weight is Severity.INFO:
        return draft
    return with_entries(draft, (entry_to_allow(facts, charge.act) for charge in (lead, *group[:MAX_EVIDENCE])))


def _telling_order(charge: Charge) -> tuple[int, bool, bool, int]:
    """The gravest, then the best told: in a step about one package, and by the plainest made-up call."""
    act = charge.act
    return charge.weight.rank, len(act.step.packages) != 1, not act.stack, len(act.actor.woken_by)


def _subject(act: Act, is_made_up: bool) -> str:
    """Return the start of a title: the chain of blame, which ends in who did it."""
    step, *hands = act.actor.story
    package = act.actor.behind.package
    # `cat ~/.npmrc read ~/.npmrc` says it twice, so a last command that names the target loses its arguments.
    if hands and short(act.target) in hands[-1].partition(" ")[2]:
        hands[-1] = hands[-1].split()[0]
    if is_made_up and (package or hands):  # the title ends by naming the call, which says more than the step's name
        return " → ".join(dict.fromkeys([package, *hands] if package else hands))
    return f"During `{step}`, {package}" if package and not hands else " → ".join((step, *hands))
