"""Rules on what the gateway and the registries say: writes, and releases that nobody has had time to look at."""

from collections.abc import Iterator

from cujo_service.scan.analysis.drafts import Draft, cite
from cujo_service.scan.analysis.evidence import Facts
from cujo_service.scan.analysis.rules.grouping import Charge, tell
from cujo_service.scan.model.result import Severity
from cujo_service.scan.model.rules import Rule
from cujo_service.text import one_line, plural

_HOUR, _DAY = 3_600, 86_400


def registry_write(facts: Facts) -> Iterator[Draft]:
    advice = (
        "Publishing is one way to carry stolen data out. A test should publish to a registry of its own, on loopback."
    )
    charges = (
        Charge(act, Severity.CRITICAL, f"tried to write to {act.target} ({one_line(act.detail, 120)})", advice)
        for act in facts.on_head("publish")
    )
    return tell(facts, Rule.REGISTRY_WRITE, charges)


def fresh_release(facts: Facts) -> Iterator[Draft]:
    """Most hijacked releases are found and withdrawn within days."""
    limit = facts.seen.fresh_days
    for turns in facts.seen.dependencies:
        for change in turns.changed:
            package = change.examined.package
            release = f"{turns.ecosystem} {package.name} {package.version}"
            age = facts.seen.release_ages.get(release)
            if age is None or age >= limit * _DAY or change.previous == package.version:
                continue
            name = one_line(f"{package.name} {package.version}")
            when = f"{plural(age // _HOUR, 'hour')} ago" if age >= _HOUR else "within the last hour"
            yield Draft(
                rule=Rule.FRESH_RELEASE,
                severity=Severity.INFO if release in facts.seen.floating else Severity.WARN,
                title=f"{name} was published {when}",
                package=package.name,
                path=package.path,
                line=package.line,
                cites=(cite(turns.head, None, "file", name, f"published {when}"),),
                advice=f"Unless it is urgent, wait until it is {plural(limit, 'day')} old, and scan again.",
                fingerprint=name,
            )
