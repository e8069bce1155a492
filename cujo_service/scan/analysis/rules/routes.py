"""Rules on what the changed files say, where no box is needed to tell."""

from collections.abc import Iterator

from cujo_service.scan.analysis.blame import short
from cujo_service.scan.analysis.drafts import Draft, cite
from cujo_service.scan.analysis.evidence import Facts
from cujo_service.scan.model.observations import Notice
from cujo_service.scan.model.result import Severity
from cujo_service.scan.model.rules import Rule
from cujo_service.text import one_line


def routes(facts: Facts) -> Iterator[Draft]:
    for notice in facts.seen.notices:
        severity, title, advice = _words(notice)
        yield Draft(
            rule=notice.rule,
            severity=severity,
            title=one_line(title),
            package=notice.package,
            path=notice.path,
            line=notice.line,
            cites=(cite(facts.seen.head.turn, None, "file", one_line(notice.path), notice.subject),),
            advice=advice,
            fingerprint=f"{notice.path} {notice.package or ''} {notice.subject}",
        )


def _words(notice: Notice) -> tuple[Severity, str, str]:
    match notice.rule:
        case Rule.WORKFLOW_RISK:
            return Severity.WARN, notice.title, notice.advice
        case Rule.SOURCE_CHANGED if notice.title:
            return Severity.WARN, notice.title, notice.advice
        case Rule.LOCK_MISMATCH:
            title = f"The lock file's entry for {notice.package} fetches {notice.subject}"
            advice = "No package manager writes such an entry. Make the lock file afresh from the manifest."
            return Severity.CRITICAL, title, advice
        case Rule.SOURCE_CHANGED:
            title = f"{notice.path} now takes packages from {notice.subject}"
            advice = "Whoever runs that source decides what a package's name stands for. Check that you trust it."
            return Severity.WARN, title, advice
        case Rule.AUTO_RUN:
            title = f"{notice.path} runs `{short(notice.subject)}` unasked"
            advice = "It runs on the machine of whoever opens this folder. Read it as you would an install script."
            return Severity.WARN, title, advice
        case Rule.NOT_EXAMINED:
            title = f"{notice.package} {notice.subject} was not examined: {notice.why_not_examined}"
            return Severity.WARN, title, "Review the package by hand."
