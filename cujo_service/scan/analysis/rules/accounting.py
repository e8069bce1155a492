"""Rules that keep work from going missing: whatever was left out, or failed, reaches the verdict."""

from collections.abc import Iterator

from cujo_service.scan.accounting import Effect
from cujo_service.scan.analysis.evidence import Facts
from cujo_service.scan.analysis.not_checked import records
from cujo_service.scan.result import Cause, CauseKind, Finding, Severity
from cujo_service.text import one_line


def left_out(facts: Facts) -> Iterator[Finding]:
    for record in records(facts.seen):
        if record.effect is Effect.NONE:
            continue
        blind = record.effect is Effect.INCONCLUSIVE
        title = one_line(f"{record.what} was not checked: {record.reason}")
        yield Finding(
            rule="step-incomplete" if blind else "not-examined",
            severity=Severity.WARN,
            title=title,
            path=record.path,
            line=record.line,
            evidence=(facts.cite(facts.seen.head.turn, None, "file", one_line(record.what), one_line(record.reason)),),
            advice=record.remedy,
            inconclusive=blind,
            cause=Cause(kind=CauseKind.LEFT_OUT, text=title, remedy=record.remedy) if blind else None,
        )
