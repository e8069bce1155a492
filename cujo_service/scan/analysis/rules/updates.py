"""Rules on what a package's woken code starts to do: reach a host, send its arguments, or meddle with a web page."""

from collections import defaultdict
from collections.abc import Iterator

from cujo_sensors.made_up import ARGUMENTS, LOGIN, OF_A_PAGE, SECRET_ARGUMENT, is_made_up_host
from cujo_service.scan.analysis.behaviour import EGRESS, Act, host_pattern
from cujo_service.scan.analysis.drafts import Draft
from cujo_service.scan.analysis.evidence import Facts
from cujo_service.scan.analysis.rules.grouping import Charge, tell
from cujo_service.scan.model.ids import PackageId
from cujo_service.scan.model.observations import OldVersionSeen
from cujo_service.scan.model.result import Severity
from cujo_service.scan.model.rules import Rule
from cujo_service.scan.repository.host_names import domain, matches
from cujo_service.text import one_line

# Nobody can have a host below these, and the tests that packages ship call them.
_FOR_EXAMPLES = ("example.com", "example.net", "example.org")


class Updates:
    """What the old version of each updated package is known to do."""

    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._old = {
            PackageId(turns.ecosystem, change.examined.package.name): change.old or OldVersionSeen()
            for turns in facts.seen.dependencies
            for change in turns.changed
            if change.previous or change.old
        }
        self._reached: dict[PackageId | None, set[str]] = defaultdict(set)
        self._callers: dict[PackageId | None, set[str]] = defaultdict(set)
        for act in facts.acts:
            if act.turn.side == "base" and act.kind in EGRESS:
                self._reached[facts.culprit_of(act.actor)].add(host_pattern(act.target))
                self._callers[facts.culprit_of(act.actor)].add(_function_of(act))
        unwoken = (act for act in facts.outside_policy if act.new)
        self._told = {(facts.culprit_of(act.actor), host_pattern(act.target)) for act in unwoken}

    def is_told_already(self, act: Act) -> bool:
        """Whether the package's call to this host has a finding from its install, its import or the tests."""
        package = self._facts.culprit_of(act.actor)
        return package is not None and (package, host_pattern(act.target)) in self._told

    def is_behind(self, act: Act) -> bool:
        """Whether an updated package answers for the act."""
        return self._facts.culprit_of(act.actor) in self._old

    def had_the_function(self, act: Act) -> bool:
        """Whether the old version has the function whose call set this off, and ran it to its end."""
        return act.actor.woken_by in self._old_version(act).calls

    def was_offline(self, act: Act) -> bool:
        callers = self._callers[self._facts.culprit_of(act.actor)]
        return self.had_the_function(act) and _function_of(act) not in callers

    def is_new_host(self, act: Act, host: str) -> bool:
        """Whether an updated package chose a host that its old version neither reached nor names."""
        if not self.is_behind(act) or is_made_up_host(host) or domain(host) in _FOR_EXAMPLES:
            return False
        is_reached = host_pattern(host) in self._reached[self._facts.culprit_of(act.actor)]
        return not is_reached and host not in self._old_version(act).hosts_named

    def reaches_a_new_host(self, act: Act) -> bool:
        is_allowed = matches(act.target, (*self._facts.seen.registries, *act.step.hosts))
        return act.new and not is_allowed and self.is_new_host(act, act.target)

    def _old_version(self, act: Act) -> OldVersionSeen:
        package = self._facts.culprit_of(act.actor)
        return self._old.get(package, OldVersionSeen()) if package else OldVersionSeen()


def _function_of(act: Act) -> str:
    return act.actor.woken_by.partition("() at ")[0]


def new_hosts(facts: Facts) -> Iterator[Draft]:
    updates = Updates(facts)
    advice = "The old version neither reaches nor names this host. See that the release's notes explain it."
    charges = (
        Charge(act, Severity.WARN, f"starts to reach {act.target}", advice)
        for act in facts.woken(*EGRESS)
        if updates.reaches_a_new_host(act) and not updates.is_told_already(act)
    )
    return tell(facts, Rule.NEW_HOST, charges, alike=domain)


def argument_leaks(facts: Facts) -> Iterator[Draft]:
    """Sending its arguments is what a client is for, so this counts only for a function that was no client."""
    updates = Updates(facts)
    leaks = (act for act in facts.sunk_texts(*ARGUMENTS) if updates.was_offline(act))
    return tell(facts, Rule.ARGUMENT_LEAK, (_charge_argument(updates, act) for act in leaks), alike=domain)


def _charge_argument(updates: Updates, act: Act) -> Charge:
    is_secret, host = act.target == SECRET_ARGUMENT, one_line(act.detail, 160)
    deed = f"sent {'a secret that' if is_secret else 'what'} it was given to {host}{scrambled([act])}"
    if updates.is_new_host(act, act.detail):
        severity = Severity.CRITICAL if is_secret else Severity.WARN
    else:
        # A made-up call may have failed before the old version got as far as its own service.
        severity = Severity.WARN if is_secret else Severity.INFO
    advice = "In the old version this function reached no host. Do not merge until you know why it sends this."
    return Charge(act, severity, deed, advice, about=act.detail)


def page_leaks(facts: Facts) -> Iterator[Draft]:
    updates = Updates(facts)
    charges = (_charge_page_leak(facts, updates, act) for act in facts.sunk_texts(*OF_A_PAGE))
    return tell(facts, Rule.DECOY_LEAK, charges, alike=domain)


def _charge_page_leak(facts: Facts, updates: Updates, act: Act) -> Charge:
    """The login is kept under keys such as `token`, where an honest client keeps its own."""
    deed = f"sent the {act.target} to {one_line(act.detail, 160)}{scrambled([act])}"
    if not facts.culprit_of(act.actor):
        severity = Severity.INFO if act.target == LOGIN else Severity.WARN
    else:
        is_a_client = act.target == LOGIN and not updates.is_new_host(act, act.detail)
        severity = Severity.WARN if is_a_client else Severity.CRITICAL
    advice = "In a real page, this is a visitor's login or keys. Check that the host should have them."
    return Charge(act, severity, deed, advice, about=act.detail)


def page_tampering(facts: Facts) -> Iterator[Draft]:
    updates = Updates(facts)
    charges = (_charge_page(facts, updates, act) for act in facts.woken("page"))
    return tell(facts, Rule.PAGE_TAMPER, charges)


def _charge_page(facts: Facts, updates: Updates, act: Act) -> Charge:
    deed = f"{one_line(act.detail, 80)} in a page"
    if not facts.culprit_of(act.actor):
        return Charge(act, Severity.INFO, deed, "")  # the repository's own page is its own business
    # A new function that does this does it only for those who call it.
    is_unasked = "() at " not in act.actor.woken_by or updates.had_the_function(act)
    if updates.is_behind(act) and is_unasked:
        advice = "The old version did not, and it is how wallets are drained. Do not merge until it is explained."
        return Charge(act, Severity.CRITICAL, deed, advice)
    advice = "A polyfill, a monitor or a wallet's library means this. Check that this package is one."
    return Charge(act, Severity.WARN, deed, advice)


def scrambled(leaks: list[Act]) -> str:
    """Return the words that say how a leak was proven, if no decoy could be read in what was sent."""
    return ", scrambled (what is sent grows with it)" if all(act.by_size for act in leaks) else ""
