"""A run as a Discord embed.

Discord refuses a title over 256 characters, a field over 1,024 and an embed over 6,000. The limits here keep
within each even if a character outside the basic plane counts twice.
"""

from typing import Any

from cujo_service.notify.markdown import escape
from cujo_service.report.summary import ADVISORY, LABELS, Summary, place
from cujo_service.scan.model.result import Finding, ScanResult, Verdict
from cujo_service.store.grants import Acceptance
from cujo_service.store.runs import Run
from cujo_service.text import plural

Card = dict[str, Any]

MAX_FINDINGS = 3
MAX_GAPS = 2
MAX_LINK = 200  # characters; a longer link is left out

_LOOKS = {
    "queued": ("Queued", 0x80848E),
    "running": ("Running", 0x0A5BC4),
    "superseded": ("Superseded", 0x80848E),
    "failed": ("Could not run", 0xB81F2D),
    "interrupted": ("Interrupted", 0x80848E),
    Verdict.BLOCK: (LABELS[Verdict.BLOCK], 0xB81F2D),
    Verdict.INCONCLUSIVE: (LABELS[Verdict.INCONCLUSIVE], 0x6741C4),
    Verdict.WARN: (LABELS[Verdict.WARN], 0xD99A1B),
    Verdict.PASS: (LABELS[Verdict.PASS], 0x17703C),
}


def headline(run: Run) -> str:
    return f"{_LOOKS[run.verdict or run.state][0]}: {escape(run.target, 100)}"


def make_card(run: Run, result: ScanResult | None, acceptance: Acceptance | None, page: str | None) -> Card:
    """`page` is the run's address on the board."""
    lines = [escape(run.title, 200), run.author and f"by {escape(run.author, 50)}", escape(run.error, 300)]
    fields = _result_fields(Summary.of(result)) if result else []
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


def _result_fields(summary: Summary) -> list[Card]:
    fields, room = [], MAX_FINDINGS
    if cause := summary.cause:
        fields, room = [_field("Cause", f"{escape(cause.text, 170)}\n{escape(cause.remedy, 170)}")], room - 1
    fields += [_finding(finding) for finding in summary.findings[:room]]
    if more := len(summary.findings[room:]):
        fields.append(_field(f"And {plural(more, 'more finding')}", "See the check."))
    if summary.is_advisory:
        fields.append(_field("Advisory", ADVISORY))
    if gaps := summary.not_checked:
        lines = [escape(f"{gap.what}: {gap.reason}", 110) for gap in gaps[:MAX_GAPS]]
        if more := len(gaps[MAX_GAPS:]):
            lines.append(f"and {more:,} more")
        fields.append(_field("Not checked", "\n".join(lines)))
    checks = summary.checks
    fields.append(_field(checks.tests.label, escape(checks.tests.text, 150), inline=True))
    fields.append(_field(checks.dependencies.label, checks.dependencies.text, inline=True))
    fields += [_field(it.label, escape(str(it), 90), inline=True) for it in (checks.coverage, checks.environment) if it]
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
