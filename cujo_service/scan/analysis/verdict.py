"""From observations to the verdict. Nothing here reads a file, a clock or the network."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby

from cujo_service.scan.analysis.blame import short
from cujo_service.scan.analysis.drafts import Draft
from cujo_service.scan.analysis.evidence import Facts
from cujo_service.scan.analysis.not_checked import not_checked
from cujo_service.scan.analysis.package_acts import package_acts
from cujo_service.scan.analysis.rules import apply_rules
from cujo_service.scan.analysis.rules.reruns import second_look
from cujo_service.scan.analysis.timeline import turn_records
from cujo_service.scan.analysis.trial_wording import for_trial
from cujo_service.scan.model.causes import Cause, CauseKind
from cujo_service.scan.model.observations import Observations, SideSeen
from cujo_service.scan.model.result import (
    Dependency,
    Evidence,
    Finding,
    ScanResult,
    Severity,
    TestCounts,
    Tests,
    Verdict,
)
from cujo_service.scan.model.rules import Rule
from cujo_service.scan.model.testing import TestCase
from cujo_service.scan.model.traits import Traits
from cujo_service.text import one_line

MAX_FINDINGS = 50  # of one rule at one severity


def judge_with(seen: Observations, traits: Mapping[str, Traits]) -> ScanResult:
    """The result of a scan, given what it saw and the traits of each ecosystem by name."""
    facts = Facts(seen, traits)
    findings, evidence = _numbered(apply_rules(facts), facts.evidence)
    findings.sort(key=lambda finding: finding.severity.rank)
    finished = tuple(map(_finished, _capped(findings)))
    result = ScanResult(
        run_id=seen.run_id,
        tried=seen.tried,
        verdict=verdict(findings),
        base=seen.base.turn.commit,
        head=seen.head.turn.commit,
        mode=seen.policy.mode,
        policy_digest=seen.policy.digest,
        sandbox=seen.sandbox,
        seconds=seen.seconds,
        findings=finished,
        cause=_leading_cause(finished) if verdict(findings) is Verdict.INCONCLUSIVE else None,
        tests=_tests(facts),
        dependencies=tuple(_dependencies(facts)),
        evidence=tuple(evidence),
        turns=turn_records(seen, facts.origins.programs),
        not_checked=not_checked(facts),
        environment=seen.environment,
        coverage=seen.head.coverage,
    )
    return for_trial(result) if seen.tried else result


def _numbered(drafts: Iterable[Draft], sensed: Iterable[Evidence]) -> tuple[list[Finding], list[Evidence]]:
    """The findings, and all evidence: the sensors' rows, then the rows that rules made, each given its id."""
    findings, evidence = [], list(sensed)
    for draft in drafts:
        ids = []
        for row in draft.cites:
            if not row.id:
                evidence.append(row.model_copy(update={"id": f"e{len(evidence) + 1}"}))
            ids.append(row.id or evidence[-1].id)
        fields = {name: getattr(draft, name) for name in Finding.model_fields}
        findings.append(Finding(**fields | {"rule": draft.rule.value, "evidence": tuple(ids)}))
    return findings, evidence


def verdict(findings: list[Finding]) -> Verdict:
    severities = {finding.severity for finding in findings}
    if Severity.CRITICAL in severities:
        return Verdict.BLOCK
    if any(finding.inconclusive for finding in findings):
        return Verdict.INCONCLUSIVE
    return Verdict.WARN if Severity.WARN in severities else Verdict.PASS


def _leading_cause(findings: Iterable[Finding]) -> Cause | None:
    causes = (finding.cause for finding in findings if finding.cause)
    return min(causes, key=lambda cause: list(CauseKind).index(cause.kind), default=None)


def _capped(findings: list[Finding]) -> Iterator[Finding]:
    for (rule, severity), run in groupby(findings, lambda each: (each.rule, each.severity)):
        group = list(run)
        yield from group[:MAX_FINDINGS]
        if rest := group[MAX_FINDINGS:]:
            title = f"And {len(rest):,} more, such as: {rest[0].title}"
            blind = any(finding.inconclusive for finding in rest)
            yield Finding(rule=rule, severity=severity, title=title, evidence=rest[0].evidence, inconclusive=blind)


def _finished(finding: Finding) -> Finding:
    identity = f"{finding.rule} {finding.severity} {finding.fingerprint or finding.title}"
    fingerprint = hashlib.sha256(identity.encode(errors="replace")).hexdigest()[:16]
    texts = {
        "title": one_line(finding.title, 500),
        "detail": short(finding.detail),
        "advice": one_line(finding.advice, 600),
    }
    return finding.model_copy(update={**texts, "fingerprint": fingerprint, "cause": _cause_of(finding)})


def _cause_of(finding: Finding) -> Cause | None:
    if not finding.inconclusive:
        return None
    cause = finding.cause or Cause(kind=CauseKind.LEFT_OUT, text=finding.title, remedy=finding.advice)
    return cause.model_copy(update={"text": one_line(short(cause.text), 500), "remedy": one_line(cause.remedy, 500)})


def _tests(facts: Facts) -> Tests:
    looks = [second_look(facts, pair) for pair in facts.projects]
    differences = [pair.difference for pair in facts.projects]
    return Tests(
        base=_counts(facts.seen.base),
        head=_counts(facts.seen.head),
        regressions=_ids(look.regressed + look.broken_files for look in looks),
        flaky=_ids(look.flaky for look in looks),
        new_failing=_ids(difference.new_failing for difference in differences),
        removed=_ids(difference.removed + difference.newly_skipped for difference in differences),
        fixed=_ids(difference.fixed for difference in differences),
        new_skipped=_ids(difference.new_skipped for difference in differences),
        still_failing=_ids(difference.still_failing for difference in differences),
        unfinished=_unfinished(facts.seen.head),
    )


def _unfinished(side: SideSeen) -> str:
    for project in side.projects.values():
        if not project.install.allows_tests:
            return f"the {project.install.stage} failed"
        if project.tests and not project.tests.complete:
            return "the tests did not finish"
    return ""


def _ids(groups: Iterable[list[TestCase]]) -> tuple[str, ...]:
    return tuple(case.id for group in groups for case in group)


def _counts(side: SideSeen) -> TestCounts:
    runs = [project.tests for project in side.projects.values() if project.tests]
    counts = Counter(case.status for run in runs for case in (*run.cases, *run.collection_errors))
    return TestCounts(passed=counts["passed"], failed=counts["failed"], skipped=counts["skipped"])


def _dependencies(facts: Facts) -> Iterator[Dependency]:
    seen = facts.seen
    for turns in seen.dependencies:
        acts = package_acts(facts, turns)
        for change in turns.changed:
            package = change.examined.package
            yield Dependency(
                ecosystem=turns.ecosystem,
                name=package.name,
                version=package.version,
                examined=not change.examined.reason,
                previous=change.previous,
                via=package.via,
                path=package.path,
                line=package.line,
                reason=one_line(change.examined.reason),
                woken=change.woken,
                acts=acts.get(package.name, ()),
            )
    for notice in seen.notices:
        if notice.rule is Rule.NOT_EXAMINED and notice.package:
            yield Dependency(
                ecosystem=notice.ecosystem,
                name=notice.package,
                version=notice.subject or None,
                examined=False,
                path=notice.path,
                line=notice.line,
                reason=notice.why_not_examined,
                woken="not",
            )
