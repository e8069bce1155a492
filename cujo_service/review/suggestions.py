"""Turns exact replacements into GitHub suggestions, and into the files that accepting them would make."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from pydantic import BaseModel, ConfigDict, Field

from cujo_service.errors import CujoError
from cujo_service.review.diff import Diff
from cujo_service.review.markdown import fenced, is_verbatim
from cujo_service.scan.repository.tree import Tree

MAX_SUGGESTION_CHARS = 4_000
_REGULAR_FILE = "100"  # how its mode starts


class Replacement(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    path: str = Field(max_length=1_000)
    old: str = Field(min_length=1, max_length=2_000, description="Occurs exactly once in the file at head.")
    new: str = Field(max_length=2_000)


@dataclass(frozen=True)
class Suggestion:
    """GitHub replaces whole lines."""

    path: str
    first: int
    last: int
    lines: tuple[str, ...]

    def markdown(self) -> str:
        return fenced(self.lines, "suggestion")


def plan(replacements: Sequence[Replacement], head: Tree, diff: Diff) -> tuple[list[Suggestion], dict[str, str]]:
    """The files are made from the suggestions, so that what is tried is what a maintainer would commit."""
    texts = {item.path: _source(head, item.path) for item in replacements}
    suggestions = sorted((_suggest(item, texts[item.path]) for item in replacements), key=lambda s: (s.path, s.first))
    for item in suggestions:
        if not diff.holds(item.path, item.first, item.last):
            raise CujoError(f"Lines {item.first} to {item.last} of {item.path} are not in one hunk of the diff.")
    for earlier, later in pairwise(suggestions):
        if earlier.path == later.path and later.first <= earlier.last:
            raise CujoError(f"Two replacements touch line {later.first} of {later.path}. Make them one.")
    for item in reversed(suggestions):
        lines = texts[item.path].split("\n")
        ending = "\r" if lines[item.first - 1].endswith("\r") else ""
        lines[item.first - 1 : item.last] = [line + ending for line in item.lines]
        texts[item.path] = "\n".join(lines)
    return suggestions, texts


def _source(head: Tree, path: str) -> str:
    if path not in head or not head.entries[path].mode.startswith(_REGULAR_FILE):
        raise CujoError(f"{path} is not a regular file at head.")
    try:
        return (head.read(path) or b"").decode()
    except UnicodeDecodeError:
        raise CujoError(f"{path} is not UTF-8 text.") from None


def _suggest(replacement: Replacement, source: str) -> Suggestion:
    text, old, new = (part.replace("\r\n", "\n") for part in (source, replacement.old, replacement.new))
    start = text.find(old)
    if start < 0 or text.find(old, start + 1) >= 0:
        raise CujoError(f"`old` must occur exactly once in {replacement.path}.")
    end = start + len(old)
    before = text[:start].rpartition("\n")[2]
    after = "" if old.endswith("\n") else text[end:].partition("\n")[0] + "\n"
    changed = before + new + after
    if len(changed) > MAX_SUGGESTION_CHARS or not is_verbatim(changed):
        raise CujoError("The new lines are too long, or hold invisible characters or something like a token.")
    lines = tuple(changed.removesuffix("\n").split("\n")) if changed else ()
    return Suggestion(replacement.path, text.count("\n", 0, start) + 1, text.count("\n", 0, end - 1) + 1, lines)
