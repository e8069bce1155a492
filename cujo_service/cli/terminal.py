"""The report that a person reads in a terminal. Everything is `Text`, so nothing from a box is taken as markup."""

from collections.abc import Iterator, Sequence

from rich.console import Console, Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from cujo_service.report.logs import failed_steps
from cujo_service.report.packages import HEADINGS, PackageTable
from cujo_service.report.summary import ADVISORY, ALWAYS_UNSEEN, Summary, place
from cujo_service.scan.model.result import Finding, ScanResult, Severity, Verdict
from cujo_service.text import one_line, visible

MAX_LISTED = 6

_VERDICTS = {Verdict.BLOCK: "red", Verdict.INCONCLUSIVE: "magenta", Verdict.WARN: "yellow", Verdict.PASS: "green"}
_COLOURS = {Severity.CRITICAL: "red", Severity.WARN: "yellow"}


def print_report(result: ScanResult) -> None:
    console = Console(highlight=False)
    if not console.is_terminal:
        console.width = 2_000  # a title stays on one line for `grep`
    for line in console.render_lines(Group(*_report(Summary.of(result))), pad=False):
        text = Text.assemble(*((segment.text, segment.style or "") for segment in line))
        text.rstrip()
        console.print(text, soft_wrap=True)
    if result.notable and (failed := failed_steps(result)):
        hint = f"To read the whole output of `{failed[0].title}`: cujo logs {result.run_id} {failed[0].number}"
        console.print(Text(one_line(hint, 500)), soft_wrap=True)


def _report(summary: Summary) -> Iterator[RenderableType]:
    meaning = f"{summary.meaning} {ADVISORY}" if summary.is_advisory else summary.meaning
    yield Text.assemble((summary.verdict.upper(), f"bold {_VERDICTS[summary.verdict]}"), f"  {meaning}")
    if summary.cause:
        yield _table(
            [("Cause", one_line(summary.cause.text, 500)), ("To mend it", one_line(summary.cause.remedy, 600))]
        )
    for finding in summary.findings:
        yield Text()
        yield from _finding(finding)
    if summary.packages.rows:
        yield Text()
        yield from _packages(summary.packages)
    yield Text()
    yield _table(list(_rows(summary)))


def _table(rows: Sequence[tuple[str, str]]) -> Table:
    table = Table.grid(padding=(0, 2))
    table.add_column(style="bold", no_wrap=True)
    table.add_column(overflow="fold")
    for label, text in rows:
        if text:
            table.add_row(label, Text(text))
    return table


def _packages(packages: PackageTable) -> Iterator[RenderableType]:
    table = Table(box=None, padding=(0, 2, 0, 0), pad_edge=False, header_style="bold")
    for heading in HEADINGS:
        table.add_column(heading, overflow="fold")
    for row in packages.rows:
        cells = one_line(row.name, 60), one_line(row.versions, 60), row.woken, one_line(row.what_is_new)
        table.add_row(*map(Text, cells))
    yield table
    if packages.rest:
        yield Text(packages.rest)


def _finding(finding: Finding) -> Iterator[RenderableType]:
    where = one_line(place(finding.path, finding.line)) if finding.path else ""
    yield Text.assemble(
        (finding.severity, f"bold {_COLOURS[finding.severity]}"), " ", (finding.rule, "bold"), "  ", where
    )
    yield Padding.indent(Text(one_line(finding.title, 500)), 2)
    if finding.detail:
        yield Padding.indent(Text(visible(finding.detail), style="dim"), 4)
    if finding.advice:
        yield Padding.indent(Text(one_line(finding.advice, 600), style="cyan"), 2)


def _rows(summary: Summary) -> Iterator[tuple[str, str]]:
    yield "Not checked", _some([f"{gap.what}: {gap.reason}" for gap in summary.not_checked])
    yield from ((fact.label, one_line(str(fact), 600)) for fact in summary.facts)
    yield "Also", _some([note.title for note in summary.notes])
    yield "Run", one_line(f"{summary.run_id}, {summary.seconds:.1f} s in {summary.sandbox}. {ALWAYS_UNSEEN}")


def _some(lines: Sequence[str]) -> str:
    shown = [one_line(line) for line in lines[:MAX_LISTED]]
    if len(lines) > MAX_LISTED:
        shown.append(f"and {len(lines) - MAX_LISTED:,} more")
    return "\n".join(shown)
