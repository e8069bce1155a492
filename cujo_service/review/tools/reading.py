"""The tools that only read: this run's result, and the git objects of its two commits."""

import json
import posixpath
from collections.abc import Callable, Sequence
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from cujo_service.errors import CujoError
from cujo_service.redact import redact
from cujo_service.review.subject import UnderReview
from cujo_service.review.tools.server import MAX_RESULT_CHARS, Tool
from cujo_service.scan.model.result import Evidence, Finding, ScanResult
from cujo_service.text import clip

PAGE_CHARS = MAX_RESULT_CHARS - 500  # leaves room to say how to go on
MAX_LINE_CHARS = 400
MAX_PIECE_CHARS = 4_000
MAX_OUTPUT_CHARS = 1_500

EvidenceIds = Annotated[list[Annotated[str, Field(max_length=20)]], Field(min_length=1, max_length=10)]
Offset = Annotated[int, Field(ge=0)]
Path = Annotated[str, Field(max_length=1_000)]


class Reading:
    def __init__(self, subject: UnderReview) -> None:
        self._result, self._diff = subject.result, subject.diff
        tree = subject.request.repository.tree
        self._trees = {"base": tree(subject.result.base), "head": tree(subject.result.head)}

    @property
    def tools(self) -> list[Tool]:
        return [self.list_findings, self.get_evidence, self.read_diff, self.read_file]

    def list_findings(self, offset: Offset = 0) -> str:
        """The rules' findings, the most severe first, each with its evidence ids."""
        return f"Verdict: {self._result.verdict}\n" + page(self._result.findings, offset, "findings", _finding)

    def get_evidence(self, ids: EvidenceIds) -> str:
        """What the sensors recorded under these ids, with the command and last output of each step concerned."""
        return evidence_in(self._result, ids)

    def read_diff(self, path: Path = "", offset: Offset = 0) -> str:
        """The diff from base to head: all of one file's, or the start of each file's in a folder or everywhere."""
        changes, path = self._diff.changes, posixpath.normpath(path)
        if path in changes:
            return page(self._patch(path).split("\n"), offset, "lines", lambda line: clip(line, MAX_LINE_CHARS))
        # A file that moved away is found by its old name too.
        within = [
            name
            for name, change in changes.items()
            if path == "." or any(f"{each}/".startswith(f"{path}/") for each in (change.old, change.new) if each)
        ]
        if not within and path != ".":
            raise CujoError(f"{path} did not change.")
        return page(within, offset, "files", self._patch)

    def read_file(self, path: Path, side: Literal["head", "base"] = "head", offset: Offset = 0) -> str:
        """A file of the repository with line numbers, after `offset` lines. For a folder or ".", its entries."""
        tree = self._trees[side]
        text = tree.text(path)
        if text is None:
            below = tree.below("" if path == "." else path.removesuffix("/"))
            if entries := sorted({"".join(name.partition("/")[:2]) for name in below}):
                return page(entries, offset, "entries", str)
            raise CujoError(f"{side} has no file {path}. Paths are relative to the repository's root.")
        if "\0" in text:
            raise CujoError(f"{path} is not text.")
        lines = text.removesuffix("\n").split("\n")
        return page(range(len(lines)), offset, "lines", lambda n: f"{n + 1}\t{clip(lines[n], MAX_LINE_CHARS)}")

    def _patch(self, path: str) -> str:
        patch = self._diff.patch(path) or f"{path}: the diff is too large to show; use read_file."
        # A minus ends a private key for `redact`, which would leave a removed one whole. No line starts with \v.
        return redact(patch.replace("\n-", "\n\v")).replace("\n\v", "\n-")


def evidence_in(result: ScanResult, ids: Sequence[str]) -> str:
    """Those rows of evidence, and then the command and last output of each step that they belong to."""
    known = {row.id: row for row in result.evidence}
    if missing := [name for name in ids if name not in known]:
        raise CujoError(f"This run has no evidence {', '.join(missing)}.")
    rows = [known[name] for name in ids]
    wanted = {(row.turn, row.step) for row in rows}
    steps = (
        f"{turn.name} ran `{clip(step.command, MAX_LINE_CHARS)}`, exit {step.exit_code}:\n"
        + step.output[-MAX_OUTPUT_CHARS:]
        for turn in result.turns
        for index, step in enumerate(turn.steps)
        if (turn.name, index) in wanted
    )
    return "\n".join([*map(account, rows), *steps])


def account(row: Evidence) -> str:
    return clip(_json(row, {"process", "step"}), 800)


def _finding(finding: Finding) -> str:
    brief = {"evidence": finding.evidence[:5], "detail": clip(finding.detail, MAX_OUTPUT_CHARS)}
    return _json(finding.model_copy(update=brief), {"fingerprint", "advice", "host"})


def _json(row: BaseModel, exclude: set[str]) -> str:
    return redact(json.dumps(row.model_dump(exclude=exclude, exclude_defaults=True), ensure_ascii=False))


def page[T](items: Sequence[T], offset: int, noun: str, show: Callable[[T], str]) -> str:
    """Only what fits is worked out, so the last page of 3,000 files costs as much as the first."""
    shown: list[str] = []
    size = 0
    for index in range(offset, len(items)):
        piece = clip(show(items[index]), MAX_PIECE_CHARS)
        size += len(piece) + 1
        if size > PAGE_CHARS:
            shown.append(f"[{len(items) - index:,} more {noun}: call again with offset={index}]")
            break
        shown.append(piece)
    return "\n".join(shown) or f"[There are {len(items):,} {noun}.]"
