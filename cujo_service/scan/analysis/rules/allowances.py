"""Matches acts with the entries under `allow` in `.cujo.yml`, and words the entry that would settle a finding."""

from collections.abc import Iterable, Iterator

from cujo_service.errors import CujoError
from cujo_service.scan.analysis.behaviour import EGRESS, Act
from cujo_service.scan.analysis.blame import short
from cujo_service.scan.analysis.drafts import Draft
from cujo_service.scan.analysis.evidence import Facts
from cujo_service.scan.analysis.git_hooks import hooks_folder
from cujo_service.scan.analysis.watch_lists import METADATA_SERVICES
from cujo_service.scan.model.allowance import Allowance
from cujo_service.scan.model.ids import PackageId
from cujo_service.scan.model.result import Severity
from cujo_service.scan.model.rules import Rule
from cujo_service.scan.model.traits import Traits
from cujo_service.scan.repository.allowances import parse_allowances
from cujo_service.scan.repository.host_names import matches

MAX_ADVICE = 600  # characters; an entry is given whole or not at all
REASON = "Say why"
IF_MEANT = "If it is meant"


def allowance_of(facts: Facts, act: Act) -> Allowance | None:
    """Return the entry that settles an act."""
    if not facts.allowances or not (key := _target_key(facts, act)):
        return None
    for entry in facts.allowances:
        if _covers(key, getattr(entry, key), act.target) and any(
            _names(facts, entry, who) for who in _actors(facts, act)
        ):
            return entry
    return None


def entry_to_allow(facts: Facts, act: Act) -> Allowance | None:
    """Return the narrowest entry that would settle an act, if any can."""
    key, actors = _target_key(facts, act), _actors(facts, act)
    if not key or not actors:
        return None
    who = {"package": actors[0].name} if isinstance(actors[0], PackageId) else {"path": actors[0]}
    return entry_for(**who, **{key: short(hooks_folder(act.target) or act.target)})


def _target_key(facts: Facts, act: Act) -> str | None:
    """Return the key that names an act's target. A leak, tampering and a decoy that no tool owns have none."""
    if act.kind in (*EGRESS, "remote-code"):  # to allow a download is to allow what comes of it
        return None if facts.is_leaking(act) or act.target in METADATA_SERVICES else "host"
    if act.kind == "decoy":
        return None if facts.origins.decoys.credential_of(act.target).is_strict else "read"
    return "write" if act.kind in ("write", "overwrite") else None


def _actors(facts: Facts, act: Act) -> list[PackageId | str]:
    """Return the packages and the file by which an entry can name who did an act, the most exact first."""
    actor = act.actor
    if not actor.program:  # an actor that nobody could name might be any package
        return []
    if culprit := facts.culprit_of(actor):
        return [culprit]
    return [actor.behind.path, *actor.libraries[:1]] if actor.behind.path else []


def _names(facts: Facts, entry: Allowance, who: PackageId | str) -> bool:
    if not isinstance(who, PackageId):
        return entry.path == who
    normal_name = facts.traits.get(who.ecosystem, Traits()).normal_name
    return entry.package is not None and normal_name(entry.package) == normal_name(who.name)


def _covers(key: str, allowed: str | None, target: str) -> bool:
    """A written path covers all that is below it."""
    if not allowed:
        return False
    if key == "host":
        return matches(target, [allowed])
    return short(target) == allowed or (key == "write" and short(target).startswith(f"{allowed}/"))


def entry_for(**names: str) -> Allowance | None:
    """Return the entry with these keys, unless pasting it would give another entry or a mistake.

    The pull request chooses the names, and a wildcard would open more than the one host.
    """
    entry = Allowance.model_validate({**names, "reason": REASON})
    try:
        is_exact = parse_allowances(f"- {entry}") == [entry]
    except CujoError:
        return None
    return entry if is_exact and "*" not in (entry.host or "") else None


def with_entries(draft: Draft, entries: Iterable[Allowance | None], opening: str = IF_MEANT) -> Draft:
    """Return the finding with the entries that would settle it, as many as fit also at the end of its advice."""
    lines = tuple(dict.fromkeys(f"- {entry}" for entry in entries if entry))
    offers = (f"{draft.advice} {offer(lines[:count], opening)}".strip() for count in range(len(lines), 0, -1))
    advice = next((text for text in offers if len(text) <= MAX_ADVICE), draft.advice)
    return draft.model_copy(update={"advice": advice, "allow": lines})


def offer(lines: Iterable[str], opening: str = IF_MEANT) -> str:
    quoted = " and ".join(f"`{line}`" for line in lines)
    return f"{opening}, add under `allow:` in `.cujo.yml` on the default branch: {quoted}"


def lapsed(facts: Facts) -> Iterator[Draft]:
    for entry in facts.seen.policy.allow:
        if entry.has_lapsed(facts.seen.day):
            yield Draft(
                rule=Rule.ALLOWANCE_LAPSED,
                severity=Severity.INFO,
                title=f"An entry under `allow` in `.cujo.yml` has lapsed, and no longer counts: {entry}",
                advice="Remove it, or give it a later `until`.",
            )
