"""Joins the stored lines of code with a result's findings and coverage, and counts what the page cannot show."""

from dataclasses import dataclass

from cujo_service.report.uncovered import DiffLine, Excerpts, findings_by_line, lines_not_run
from cujo_service.scan.model.result import Finding, ScanResult

MAX_OPEN_FILES = 3  # besides those with findings, which are never folded


@dataclass(frozen=True)
class ListedFile:
    path: str
    lines: list[DiffLine]
    findings: dict[int, list[Finding]]  # by line
    hidden_lines: list[int]  # lines that did not run, and are not among `lines`


class Listing:
    def __init__(self, result: ScanResult, excerpts: Excerpts) -> None:
        flagged, not_run = findings_by_line(result), lines_not_run(result)
        self.files = [
            ListedFile(
                path,
                lines,
                flagged.get(path, {}),
                sorted(not_run.get(path, set()) - {line.number for line in lines}),
            )
            for path, lines in excerpts.items()
        ]
        self.open_files = max(MAX_OPEN_FILES, sum(bool(file.findings) for file in self.files))
        self.hidden_files = [path for path in flagged | not_run if path not in excerpts]
        # The result's list of ranges has a limit of its own, and its counts have none.
        missed = result.coverage.changed_lines - result.coverage.ran if result.coverage else 0
        self.lines_unlisted = max(0, missed - sum(map(len, not_run.values())))
