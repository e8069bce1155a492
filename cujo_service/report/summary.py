"""What a result means, worked out once. The terminal, review, check, page, card and SARIF only render it.

Its sentences are plain text, with `code` in backticks. They may quote a pull request, so each medium escapes them.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

from cujo_service.report.facts import Checks, Fact
from cujo_service.report.packages import PackageTable, does_something_new
from cujo_service.scan.model.causes import Cause, CauseKind
from cujo_service.scan.model.result import Finding, NotChecked, ScanResult, Severity, Verdict
from cujo_service.text import clip, one_line, plural

LABELS = {
    Verdict.BLOCK: "Blocked",
    Verdict.INCONCLUSIVE: "Inconclusive",
    Verdict.WARN: "Passed with warnings",
    Verdict.PASS: "Passed",
}
ADVISORY = "The policy is advisory, so this verdict stops no merge."
ALWAYS_UNSEEN = "Code that detects the box, or acts only on real input, is not seen."
_NOT_COMPARED = NotChecked(what="the change", reason="base and head are the same commit, so nothing was compared")


@dataclass(frozen=True)
class RuleGroup:
    rule: str
    severity: Severity
    findings: tuple[Finding, ...]

    @property
    def times(self) -> str:
        return f" ({len(self.findings):,})" if len(self.findings) > 1 else ""


@dataclass(frozen=True)
class Summary:
    verdict: Verdict
    label: str  # the verdict in words
    headline: str  # the label and the rules behind it; it holds nothing from the pull request
    meaning: str  # one sentence, likewise
    is_advisory: bool  # it would have mattered, but for the policy
    holds_merge: bool
    cause: Cause | None  # an inconclusive result leads with it
    findings: tuple[Finding, ...]  # those that made the verdict, the gravest first
    groups: tuple[RuleGroup, ...]  # the same, by rule
    notes: tuple[Finding, ...]  # those that did not
    checks: Checks
    packages: PackageTable
    not_checked: tuple[NotChecked, ...]
    run_id: str
    base: str
    head: str
    seconds: float
    sandbox: str

    @classmethod
    def of(cls, result: ScanResult) -> Self:
        groups = _by_rule(result.notable)
        not_checked = tuple(dict.fromkeys(_gaps(result)))
        return cls(
            verdict=result.verdict,
            label=LABELS[result.verdict],
            headline=_headline(result, groups),
            meaning=_meaning(result),
            is_advisory=result.mode == "advisory" and bool(result.notable),
            holds_merge=result.exit_code != 0,
            cause=_cause(result),
            findings=result.notable,
            groups=groups,
            notes=tuple(finding for finding in result.findings if finding.severity is Severity.INFO),
            checks=Checks.of(result, has_gaps=bool(not_checked)),
            packages=PackageTable.of(result.dependencies, _charged_packages(result)),
            not_checked=not_checked,
            run_id=result.run_id,
            base=result.base,
            head=result.head,
            seconds=result.seconds,
            sandbox=result.sandbox,
        )

    @property
    def facts(self) -> tuple[Fact, ...]:
        return self.checks.facts


def place(path: str, line: int | None) -> str:
    return f"{path}:{line}" if line else path


def _by_rule(findings: Iterable[Finding]) -> tuple[RuleGroup, ...]:
    groups: dict[tuple[str, Severity], list[Finding]] = {}
    for finding in findings:
        groups.setdefault((finding.rule, finding.severity), []).append(finding)
    return tuple(RuleGroup(rule, severity, tuple(each)) for (rule, severity), each in groups.items())


def _is_uncompared(result: ScanResult) -> bool:
    return result.base == result.head and result.verdict in (Verdict.PASS, Verdict.WARN)


def _notes_something_new(result: ScanResult) -> bool:
    """Whether a note or the table of packages tells of an act, or of a test's result, that base does not show."""
    as_on_base = set(map(one_line, (*result.tests.still_failing, *result.tests.flaky)))
    tests = {row.id for row in result.evidence if row.kind == "test" and row.target not in as_on_base}
    new = tests | _new_acts(result)
    is_noted = any(not new.isdisjoint(finding.evidence) for finding in result.findings)
    return is_noted or any(map(does_something_new, result.dependencies))


def _new_acts(result: ScanResult) -> set[str]:
    """Return the ids of the evidence for what head does and base does not."""
    return {row.id for row in result.evidence if row.new and row.sensors}


def _charged_packages(result: ScanResult) -> set[str]:
    """Return the names of the packages that a finding holds a new act against."""
    new = _new_acts(result)
    return {finding.package for finding in result.notable if finding.package and not new.isdisjoint(finding.evidence)}


def _headline(result: ScanResult, groups: Sequence[RuleGroup]) -> str:
    if _is_uncompared(result):
        return "Nothing was compared: base and head are the same commit"
    label = LABELS[result.verdict]
    if not groups:
        passed = result.tests.head.passed
        seen = "nothing alarming" if _notes_something_new(result) else "nothing new"
        return f"{label}: {seen} observed" + (f", {plural(passed, 'test')} passed" if passed else "")
    if result.mode == "advisory":
        label = "Would block (advisory)" if result.verdict is Verdict.BLOCK else f"{label} (advisory)"
    return clip(f"{label}: {', '.join(group.rule + group.times for group in groups)}", 200)


def _meaning(result: ScanResult) -> str:
    if _is_uncompared(result):
        return "Nothing was compared: base and head are the same commit."
    critical = sum(finding.severity is Severity.CRITICAL for finding in result.findings)
    warnings = len(result.notable) - critical
    match result.verdict:
        case Verdict.BLOCK:
            besides = f" and {plural(warnings, 'warning')}" if warnings else ""
            advice = "Do not install this" if result.tried else "Do not merge this as it is"
            return f"{advice}: {plural(critical, 'critical finding')}{besides}."
        case Verdict.INCONCLUSIVE:
            return "Cujo could not see enough to say. That is not a pass."
        case Verdict.WARN:
            return f"{plural(warnings, 'warning')}, and nothing that blocks."
        case Verdict.PASS:
            if _notes_something_new(result):
                return "Nothing alarming was observed. What is new is noted below."
            return "Nothing new was observed."


def _cause(result: ScanResult) -> Cause | None:
    if result.verdict is not Verdict.INCONCLUSIVE:
        return None
    # An earlier Cujo stored no cause.
    blind = (finding for finding in result.findings if finding.inconclusive)
    stored = (Cause(kind=CauseKind.LEFT_OUT, text=finding.title, remedy=finding.advice) for finding in blind)
    return result.cause or next(stored, None)


def _gaps(result: ScanResult) -> Iterator[NotChecked]:
    yield from result.not_checked or _gaps_of_an_earlier_cujo(result)
    for turn in result.turns:
        for sensor in turn.sensors:
            if not sensor.armed:
                why = f" ({sensor.reason})" if sensor.reason else ""
                yield NotChecked(
                    what=f"what the {sensor.name} sensor watches", reason=f"it was off in {turn.name}{why}"
                )
        yield from (NotChecked(what=f"some evidence in {turn.name}", reason=f"a cap cut {cap}") for cap in turn.caps)


def _gaps_of_an_earlier_cujo(result: ScanResult) -> Iterator[NotChecked]:
    if result.base == result.head:
        yield _NOT_COMPARED
    for package in result.dependencies:
        if not package.examined:
            yield NotChecked(what=package.name, reason=package.reason or "it was not examined")
    for finding in result.findings:
        if finding.rule == "not-examined" and finding.path and not finding.package:
            yield NotChecked(what=finding.path, reason="its dependencies were not examined")
