"""The parts of the diff that hold lines which did not run. The run page shows them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pydantic import TypeAdapter

from cujo_service.redact import redact
from cujo_service.scan.model.result import LineRange, ScanResult
from cujo_service.scan.repository.commits import Repository
from cujo_service.scan.repository.git import TooLargeError
from cujo_service.text import clip

MAX_FILES = 20
MAX_LINES = 200  # of one file
MAX_PATCH_BYTES = 2**20
_CONTEXT = 3


@dataclass(frozen=True)
class DiffLine:
    number: int  # at head
    text: str
    added: bool
    not_run: bool


type Excerpts = dict[str, list[DiffLine]]  # by path
EXCERPTS: TypeAdapter[Excerpts] = TypeAdapter(Excerpts)


def excerpts(repository: Repository, result: ScanResult) -> Excerpts:
    by_path: dict[str, list[LineRange]] = {}
    for span in result.coverage.not_run if result.coverage else ():
        by_path.setdefault(span.path, []).append(span)
    found = {}
    for path, spans in list(by_path.items())[:MAX_FILES]:
        try:
            patch = repository.diff(result.base, result.head, path, limit=MAX_PATCH_BYTES)
        except TooLargeError:
            continue
        found[path] = list(_near(patch, spans[:MAX_LINES]))[:MAX_LINES]
    return found


def _near(patch: str, spans: Sequence[LineRange]) -> Iterator[DiffLine]:
    for number, added, text in _head_lines(patch):
        if any(span.line - _CONTEXT <= number <= span.end_line + _CONTEXT for span in spans):
            not_run = any(span.line <= number <= span.end_line for span in spans)
            yield DiffLine(number, clip(redact(text), 300), added, not_run)


def _head_lines(patch: str) -> Iterator[tuple[int, bool, str]]:
    number = 0
    for line in patch.split("\n"):
        if line.startswith("@@ "):
            number = int(line.split(" ")[2].partition(",")[0])
        elif number and line.startswith(("+", " ")):
            yield number, line[0] == "+", line[1:].rstrip()
            number += 1
