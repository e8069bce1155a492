"""The lines of head that the run page shows: those that a finding points at, and changed ones that did not run."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass

from pydantic import TypeAdapter

from cujo_service.redact import redact
from cujo_service.scan.model.changes import Change
from cujo_service.scan.model.result import Finding, ScanResult
from cujo_service.scan.repository.changed_lines import changed_lines
from cujo_service.scan.repository.commits import Repository
from cujo_service.scan.repository.git import TooLargeError
from cujo_service.text import clip

# Neither limit counts what a finding points at.
MAX_FILES = 20
MAX_LINES = 200  # of one file
_CONTEXT = 3


@dataclass(frozen=True)
class DiffLine:
    number: int  # at head
    text: str
    added: bool
    not_run: bool


type Excerpts = dict[str, list[DiffLine]]  # by path
EXCERPTS: TypeAdapter[Excerpts] = TypeAdapter(Excerpts)


def findings_by_line(result: ScanResult) -> dict[str, dict[int, list[Finding]]]:
    """The findings that made the verdict, by path and line. The gravest come first."""
    found: dict[str, dict[int, list[Finding]]] = defaultdict(lambda: defaultdict(list))
    for finding in result.notable:
        if finding.path and finding.line:
            found[finding.path][finding.line].append(finding)
    return {path: dict(lines) for path, lines in found.items()}


def lines_not_run(result: ScanResult) -> dict[str, set[int]]:
    """The numbers of the changed lines that did not run, by path."""
    numbers: dict[str, set[int]] = {}
    for span in result.coverage.not_run if result.coverage else ():
        numbers.setdefault(span.path, set()).update(range(span.line, span.end_line + 1))
    return numbers


def excerpts(repository: Repository, result: ScanResult) -> Excerpts:
    """Reads those lines, with a few around each. Files with findings come first."""
    flagged, not_run = findings_by_line(result), lines_not_run(result)
    paths = [*flagged, *[path for path in not_run if path not in flagged][:MAX_FILES]]
    if not paths:
        return {}
    tree = repository.tree(result.head)
    changes = {change.new: change for change in repository.changes(result.base, result.head)}
    found = {}
    for path in paths:
        with suppress(TooLargeError):  # the page names every file that it lacks
            text = tree.text(path) or ""
            added = _added_lines(repository, result, changes.get(path))
            if lines := _excerpt(text, flagged.get(path, {}), not_run.get(path, set()), added):
                found[path] = lines
    return found


def _added_lines(repository: Repository, result: ScanResult, change: Change | None) -> set[int]:
    if not change or not change.new:
        return set()
    return set(changed_lines(repository, result.base, result.head, [change]).get(change.new, ()))


def _excerpt(text: str, flagged: Collection[int], not_run: set[int], added: set[int]) -> list[DiffLine]:
    lines = text.removesuffix("\n").split("\n") if text else []
    wanted = {*_with_context(flagged, len(lines)), *_with_context(not_run, len(lines))[:MAX_LINES]}
    return [
        DiffLine(number, clip(redact(lines[number - 1].rstrip()), 300), number in added, number in not_run)
        for number in sorted(wanted)
    ]


def _with_context(numbers: Iterable[int], last: int) -> list[int]:
    near = {number + offset for number in numbers for offset in range(-_CONTEXT, _CONTEXT + 1)}
    return sorted(number for number in near if 1 <= number <= last)
