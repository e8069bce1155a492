"""A summary as the text that people read on GitHub: the verdict, the findings, what ran, and what was not checked."""

from collections.abc import Iterable, Iterator, Sequence

from cujo_service.report.facts import Fact
from cujo_service.report.packages import HEADINGS, PackageRow, PackageTable
from cujo_service.report.summary import ALWAYS_UNSEEN, RuleGroup, Summary, place
from cujo_service.review.markdown import block, code, escape
from cujo_service.scan.model.result import Finding, ScanResult
from cujo_service.text import clip, plural

# GitHub takes 65,535. These two leave room for what the caller adds, such as a marker or an acceptance.
MAX_FINDINGS_BYTES = 40_000
MAX_COMMENTARY_BYTES = 20_000
MAX_DETAIL_CHARS = 1_200
MAX_LISTED = 8
# How many findings of one rule are shown in full, and how many at all. The first pair that fits is used.
_DEPTHS = ((3, 20), (1, 5), (0, 1), (0, 0))


def check_title(result: ScanResult) -> str:
    """Plain text, with nothing from the pull request in it."""
    return Summary.of(result).headline


def check_summary(result: ScanResult) -> str:
    """For a check run, which shows its title above this."""
    return _document(Summary.of(result), (), (), commands=True)


def review_body(result: ScanResult, commentary: str = "") -> str:
    """`commentary` is finished Markdown. It has room of its own, so that it can displace no finding."""
    summary = Summary.of(result)
    return _document(summary, [f"### {summary.headline}"], [commentary] if commentary else [], commands=True)


def report(result: ScanResult) -> str:
    """For a place where comment commands do not work, such as a job's summary."""
    summary = Summary.of(result)
    return _document(summary, [f"### Cujo · {summary.headline}"], (), commands=False)


def inline_body(findings: Sequence[Finding]) -> str:
    """The findings that share one line of the diff."""
    shown = findings[:MAX_LISTED]
    parts = [f"**{finding.severity}** {code(finding.rule)}: {escape(finding.title)}" for finding in shown]
    if len(findings) > len(shown):
        parts.append(f"And {len(findings) - len(shown):,} more.")
    return "\n\n".join([*parts, *_advice(shown)])


def _document(summary: Summary, title: Sequence[str], after: Sequence[str], *, commands: bool) -> str:
    opening = [*title, *_cause(summary)]
    closing = [*_packages(summary.packages), *_not_checked(summary), *_what_ran(summary), _footer(summary, commands)]
    for full, listed in _DEPTHS:
        findings = [part for group in summary.groups for part in _rule_section(group, full, listed, commands)]
        # Finished Markdown is never cut: that could open a code span and let its text out.
        if len("\n\n".join([*opening, *findings, *closing]).encode()) <= MAX_FINDINGS_BYTES:
            break
    return "\n\n".join([*opening, *findings, *after, *closing])


def _cause(summary: Summary) -> Iterator[str]:
    if summary.cause:
        yield f"**Cause:** {escape(summary.cause.text)}"
        if summary.cause.remedy:
            yield f"**To mend it:** {escape(summary.cause.remedy, 600)}"


def _rule_section(rule: RuleGroup, full: int, listed: int, commands: bool) -> Iterator[str]:
    group = rule.findings
    yield f"#### {code(rule.rule)} · {rule.severity}{rule.times}"
    for finding in group[:full]:
        yield _story(finding)
        if finding.detail.strip():
            yield block(clip(finding.detail, MAX_DETAIL_CHARS))
    if rest := group[full:]:
        yield _bullets([_story(finding) for finding in rest[: listed - full]], len(rest))
    yield from _advice(group[: full or listed])
    if commands and full and (leases := dict.fromkeys(_lease(finding) for finding in group[:listed] if finding.host)):
        yield "A maintainer who trusts it can also allow it for a time, by commenting:"
        yield block("\n".join(leases))


def _story(finding: Finding) -> str:
    facts = [escape(finding.title)]
    if finding.package and finding.package not in finding.title:
        facts.append(f"package {code(finding.package, 100)}")
    if finding.path and (where := place(finding.path, finding.line)) not in finding.title:
        facts.append(f"at {code(where)}")
    return " · ".join(facts)


def _advice(findings: Iterable[Finding]) -> Iterator[str]:
    for advice in dict.fromkeys(finding.advice for finding in findings if finding.advice):
        yield f"**What to do:** {escape(advice, 600)}"


def _lease(finding: Finding) -> str:
    return f"/cujo allow host {finding.host}{f' for {finding.package}' if finding.package else ''} 30d"


def _bullets(items: Sequence[str], total: int) -> str:
    more = [f"and {total - len(items):,} more"] if total > len(items) else []
    return "\n".join(f"- {item}" for item in [*items, *more])


def _fact(fact: Fact) -> str:
    names = ", ".join(code(name, 60) for name in fact.shown) + fact.more
    return ": ".join(filter(None, (fact.label, escape(fact.text, 200), names)))


def _what_ran(summary: Summary) -> Iterator[str]:
    yield "#### What ran"
    yield _bullets([_fact(fact) for fact in summary.facts], len(summary.facts))
    if notes := summary.notes:
        yield f"<details><summary>{plural(len(notes), 'observation')} not held against this change</summary>"
        yield _bullets([f"{code(item.rule)}: {escape(item.title, 200)}" for item in notes[:MAX_LISTED]], len(notes))
        yield "</details>"


def _packages(packages: PackageTable) -> Iterator[str]:
    if packages.rows:
        yield "#### Changed packages"
        rows = (HEADINGS, ["---"] * len(HEADINGS), *map(_cells, packages.rows))
        yield "\n".join(f"| {' | '.join(cells)} |" for cells in rows)
    if packages.rest:
        yield packages.rest


def _cells(row: PackageRow) -> tuple[str, ...]:
    acts = (f"{verb} {_code_in_a_cell(target)} {when}" for verb, target, when in row.new_acts)
    new = ", ".join(filter(None, (*acts, row.remark)))
    return _code_in_a_cell(row.name), _code_in_a_cell(row.versions), row.woken, new


def _code_in_a_cell(text: str) -> str:
    """A bar would end the cell even inside a code span, and what followed would be Markdown again."""
    return code(text.replace("|", "¦"), 60)


def _not_checked(summary: Summary) -> Iterator[str]:
    if gaps := summary.not_checked:
        yield "#### Not checked"
        yield _bullets([f"{escape(gap.what, 100)}: {escape(gap.reason, 200)}" for gap in gaps[:MAX_LISTED]], len(gaps))


def _footer(summary: Summary, commands: bool) -> str:
    sentences = [
        f"Run {code(summary.run_id)} compared {code(summary.head[:12])} with {code(summary.base[:12])} "
        f"in {summary.seconds:.0f} s. {ALWAYS_UNSEEN}"
    ]
    if commands and summary.holds_merge:
        sentences.append("Comment `/cujo rescan` to run it again; a maintainer can comment `/cujo accept <reason>`.")
    return f"<sub>{' '.join(sentences)}</sub>"
