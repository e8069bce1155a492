"""A run as a Discord embed.

Discord refuses a title over 256 characters, a field over 1,024 and an embed over 6,000. The limits here keep
within each even if a character outside the basic plane counts twice.
"""

from typing import Any

from cujo_service.notify.markdown import escape
from cujo_service.review.render import place
from cujo_service.scan.result import Finding, ScanResult
from cujo_service.store.grants import Acceptance
from cujo_service.store.runs import Run
from cujo_service.text import plural

Card = dict[str, Any]

MAX_FINDINGS = 4
MAX_LINK = 200  # characters; a longer link is left out

_LOOKS = {
    "queued": ("Queued", 0x80848E),
    "running": ("Running", 0x0A5BC4),
    "superseded": ("Superseded", 0x80848E),
    "failed": ("Could not run", 0xB81F2D),
    "block": ("Blocked", 0xB81F2D),
    "inconclusive": ("Inconclusive", 0x6741C4),
    "warn": ("Passed with warnings", 0xD99A1B),
    "pass": ("Passed", 0x17703C),
}


def headline(run: Run) -> str:
    return f"{_LOOKS[run.verdict or run.state][0]}: {escape(run.target, 100)}"


def make_card(run: Run, result: ScanResult | None, acceptance: Acceptance | None, page: str | None) -> Card:
    """`page` is the run's address on the board."""
    lines = [escape(run.title, 200), run.author and f"by {escape(run.author, 50)}", escape(run.error, 300)]
    fields = _result_fields(result) if result else []
    if acceptance:
        fields.append(
            _field(f"Accepted on GitHub by {escape(acceptance.accepter, 50)}", escape(acceptance.reason, 150))
        )
    places = {"Pull request" if run.pull_number else "Branch": run.url, "Check": run.check_url, "What it did": page}
    if links := [f"[{label}]({url})" for label, url in places.items() if url and _is_plain_link(url)]:
        fields.append(_field("Links", " · ".join(links)))
    return {
        "title": headline(run),
        "description": "\n".join(filter(None, lines)),
        "color": _LOOKS[run.verdict or run.state][1],
        "fields": fields,
        "footer": {"text": f"run {run.id} · {run.head_sha[:7]}"},
        "timestamp": run.created_at.isoformat(),
    }


def _result_fields(result: ScanResult) -> list[Card]:
    fields = [_finding(finding) for finding in result.notable[:MAX_FINDINGS]]
    if more := len(result.notable[MAX_FINDINGS:]):
        fields.append(_field(f"And {plural(more, 'more finding')}", "See the check."))
    if result.mode == "advisory" and result.notable:
        fields.append(_field("Advisory", "This verdict does not stop a merge."))
    fields.append(_field("Tests on base", str(result.tests.base), inline=True))
    fields.append(_field("Tests on head", str(result.tests.head), inline=True))
    if result.dependencies:
        examined = sum(dependency.examined for dependency in result.dependencies)
        fields.append(_field("Dependencies", f"{examined:,} of {len(result.dependencies):,} examined", inline=True))
    return fields


def _finding(finding: Finding) -> Card:
    lines = [escape(finding.title, 250, host=finding.host)]
    if finding.path:
        lines.append("at " + escape(place(finding.path, finding.line), 80))
    return _field(f"{finding.severity} · {escape(finding.rule, 30)}", "\n".join(lines))


def _field(name: str, value: str, *, inline: bool = False) -> Card:
    """Discord refuses an empty value."""
    return {"name": name, "value": value or "…", "inline": inline}


def _is_plain_link(url: str) -> bool:
    """A branch's address holds its name, where a bracket would end the link and start another."""
    return len(url) <= MAX_LINK and url.isascii() and url.isprintable() and set(url).isdisjoint(" ()<>[]\\")
