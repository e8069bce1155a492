"""A scan's result as the text that people read on GitHub: the verdict, the findings, what ran, what was not seen."""

from collections.abc import Iterable, Iterator, Sequence

from cujo_service.review.markdown import block, code, escape
from cujo_service.scan.result import Finding, ScanResult, Severity, Verdict
from cujo_service.text import clip, plural

# GitHub takes 65,535. These two leave room for what the caller adds, such as a marker or an acceptance.
MAX_FINDINGS_BYTES = 40_000
MAX_COMMENTARY_BYTES = 20_000
MAX_DETAIL_CHARS = 1_200
MAX_LISTED = 8
# How many findings of one rule are shown in full, and how many at all. The first pair that fits is used.
_DEPTHS = ((3, 20), (1, 5), (0, 1), (0, 0))

_VERDICTS = {
    Verdict.BLOCK: "Blocked",
    Verdict.INCONCLUSIVE: "Inconclusive",
    Verdict.WARN: "Passed with warnings",
    Verdict.PASS: "Passed",
}


def check_title(result: ScanResult) -> str:
    """Plain text, with nothing from the pull request in it."""
    verdict = _VERDICTS[result.verdict]
    if not result.notable:
        passed = result.tests.head.passed
        return f"{verdict}: nothing new observed" + (f", {plural(passed, 'test')} passed" if passed else "")
    if result.mode == "advisory":
        verdict = "Would block (advisory)" if result.verdict is Verdict.BLOCK else f"{verdict} (advisory)"
    rules = (rule + _times(group) for (rule, _), group in _by_rule(result.notable).items())
    return clip(f"{verdict}: {', '.join(rules)}", 200)


def check_summary(result: ScanResult) -> str:
    """For a check run, which shows its title above this."""
    return _document(result, (), (), commands=True)


def review_body(result: ScanResult, commentary: str = "") -> str:
    """`commentary` is finished Markdown. It has room of its own, so that it can displace no finding."""
    return _document(result, [f"### {check_title(result)}"], [commentary] if commentary else [], commands=True)


def report(result: ScanResult) -> str:
    """For a place where comment commands do not work, such as a job's summary."""
    return _document(result, [f"### Cujo · {check_title(result)}"], (), commands=False)


def inline_body(findings: Sequence[Finding]) -> str:
    """The findings that share one line of the diff."""
    shown = findings[:MAX_LISTED]
    parts = [f"**{finding.severity}** {code(finding.rule)}: {escape(finding.title)}" for finding in shown]
    if len(findings) > len(shown):
        parts.append(f"And {len(findings) - len(shown):,} more.")
    return "\n\n".join([*parts, *_advice(shown)])


def _document(result: ScanResult, before: Sequence[str], after: Sequence[str], *, commands: bool) -> str:
    closing = [*_what_ran(result), *_not_seen(result), _footer(result, commands)]
    for full, listed in _DEPTHS:
        groups = _by_rule(result.notable).values()
        findings = [part for group in groups for part in _rule_section(group, full, listed, commands)]
        # Finished Markdown is never cut: that could open a code span and let its text out.
        if len("\n\n".join([*before, *findings, *closing]).encode()) <= MAX_FINDINGS_BYTES:
            break
    return "\n\n".join([*before, *findings, *after, *closing])


def _by_rule(findings: Iterable[Finding]) -> dict[tuple[str, Severity], list[Finding]]:
    groups: dict[tuple[str, Severity], list[Finding]] = {}
    for finding in findings:
        groups.setdefault((finding.rule, finding.severity), []).append(finding)
    return groups


def _times(group: Sequence[Finding]) -> str:
    return f" ({len(group):,})" if len(group) > 1 else ""


def _rule_section(group: Sequence[Finding], full: int, listed: int, commands: bool) -> Iterator[str]:
    yield f"#### {code(group[0].rule)} · {group[0].severity}{_times(group)}"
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


def place(path: str, line: int | None) -> str:
    return f"{path}:{line}" if line else path


def _advice(findings: Iterable[Finding]) -> Iterator[str]:
    for advice in dict.fromkeys(finding.advice for finding in findings if finding.advice):
        yield f"**What to do:** {escape(advice, 600)}"


def _lease(finding: Finding) -> str:
    return f"/cujo allow host {finding.host}{f' for {finding.package}' if finding.package else ''} 30d"


def _bullets(items: Sequence[str], total: int) -> str:
    more = [f"and {total - len(items):,} more"] if total > len(items) else []
    return "\n".join(f"- {item}" for item in [*items, *more])


def _names(names: Sequence[str]) -> str:
    more = f" and {len(names) - MAX_LISTED:,} more" if len(names) > MAX_LISTED else ""
    return ", ".join(code(name, 100) for name in names[:MAX_LISTED]) + more


def _what_ran(result: ScanResult) -> Iterator[str]:
    tests = result.tests
    on_base = "as on base" if tests.head == tests.base else f"on base: {tests.base}"
    lines = [f"Tests: {tests.head} ({on_base})"]
    if steps := dict.fromkeys(step.name for turn in result.turns if turn.side == "head" for step in turn.steps):
        lines.append(f"Steps: {_names(list(steps))}")
    if tests.fixed:
        lines.append(f"Now passing: {_names(tests.fixed)}")
    if examined := [f"{item.name} {item.version or ''}" for item in result.dependencies if item.examined]:
        lines.append(f"Dependencies examined: {_names(examined)}")
    sensors = [sensor for turn in result.turns for sensor in turn.sensors]
    if armed := sorted({sensor.name for sensor in sensors} - {sensor.name for sensor in sensors if not sensor.armed}):
        lines.append(f"Sensors armed: {_names(armed)}")
    yield "#### What ran"
    yield _bullets(lines, len(lines))
    if noted := [finding for finding in result.findings if finding.severity is Severity.INFO]:
        yield f"<details><summary>{plural(len(noted), 'observation')} not held against this change</summary>"
        yield _bullets([f"{code(item.rule)}: {escape(item.title, 200)}" for item in noted[:MAX_LISTED]], len(noted))
        yield "</details>"


def _not_seen(result: ScanResult) -> Iterator[str]:
    gaps = [f"{item.name} was not examined" for item in result.dependencies if not item.examined]
    for turn in result.turns:
        unarmed = (sensor for sensor in turn.sensors if not sensor.armed)
        gaps += [f"In {turn.name}, the {sensor.name} sensor was not armed: {sensor.reason}" for sensor in unarmed]
        gaps += [f"In {turn.name}, a cap cut evidence: {cap}" for cap in turn.caps]
    if gaps:
        yield "#### Not seen"
        yield _bullets([escape(gap.removesuffix(": ")) for gap in gaps[:MAX_LISTED]], len(gaps))


def _footer(result: ScanResult, commands: bool) -> str:
    sentences = [
        f"Run {code(result.run_id)} compared {code(result.head[:12])} with {code(result.base[:12])} "
        f"in {result.seconds:.0f} s. Code that waits, or that detects the box, is not seen."
    ]
    if commands and result.exit_code:
        sentences.append("Comment `/cujo rescan` to run it again; a maintainer can comment `/cujo accept <reason>`.")
    return f"<sub>{' '.join(sentences)}</sub>"
