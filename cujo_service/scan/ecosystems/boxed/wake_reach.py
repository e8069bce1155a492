"""Finds the lines of a large package that a world can change, so that the rest need not be called again in it.

Those are the lines that mention the world, and the lines that use a name which such a line decides, in any file. It
goes by the look of the text, which is alike enough in all the languages that are woken.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import accumulate

from .wake_worlds import World

MAX_HOPS = 2  # from a mention to a flag or a helper, and from that to another
MAX_LINES_BACK = 30  # from a `return` to the start of its function

_WORD = re.compile(r"[\w$]+")
# At the top level or just below it, where `name=value` without spaces is an argument.
_ASSIGNED = re.compile(
    r"(?:\s{1,4}(?=.* = ))?(?:(?:export|pub|static|const|let|var) )*([\w$]+)(?:\s*:[^=]{1,40}|\s*)=(?![=>~])"
)
_ASSIGNED_MEMBER = re.compile(r"[.@]([\w$]+)\s*=(?![=>~])")
_DEFINED = re.compile(
    r"\b(?:def|function|fn|func(?: \([^)]{0,80}\))?)\s+(?:self\.)?([\w$]+)"
    r"|(?<![\w$])([\w$]+)\s*[=:]\s*(?:async )?(?:function\b|\([^)]{0,80}\)\s*=>)"
)
_RETURNS = re.compile(r"\breturn\b|=>")
_COMMENT = re.compile(r"\s*(#|//|/?\*)")
_GOES_ON = re.compile(r"[}\s]*(else|elif|elsif)\b|\s|$")


class SourceText:
    """One file's text. Its lines count from 1."""

    def __init__(self, text: str) -> None:
        self._text = text

    @cached_property
    def _lines(self) -> list[str]:
        return ["", *self._text.split("\n")]

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *accumulate(len(line) + 1 for line in self._lines[1:])]

    @cached_property
    def _words(self) -> frozenset[str]:
        return frozenset(_WORD.findall(self._text))

    def lines_with(self, pattern: str | re.Pattern[str]) -> set[int]:
        return {bisect_right(self._starts, match.start()) for match in re.finditer(pattern, self._text)}

    def lines_naming(self, names: set[str]) -> set[int]:
        if not (present := names & self._words):
            return set()
        return {number for number, line in enumerate(self._lines) if not present.isdisjoint(_WORD.findall(line))}

    def with_blocks(self, numbers: set[int]) -> set[int]:
        """Return these lines, and what lies in the branches of each that is an `if` at the top level."""
        found = set(numbers)
        for number in numbers:
            if self._lines[number].startswith("if"):
                following = number + 1
                while following < len(self._lines) and _GOES_ON.match(self._lines[following]):
                    found.add(following)
                    following += 1
        return found

    def names_decided_by(self, number: int) -> Iterator[str]:
        """Yield the globals and members that a line assigns, or the function whose result it gives."""
        if _COMMENT.match(line := self._lines[number]):
            return
        starts = range(number, max(0, number - MAX_LINES_BACK), -1)
        definition = next(filter(None, (self._definition_around(number, start) for start in starts)), None)
        if not definition:
            yield from assigned.groups() if (assigned := _ASSIGNED.match(line)) else ()
        elif _RETURNS.search(line):
            yield definition
        else:
            yield from _ASSIGNED_MEMBER.findall(line)

    def _definition_around(self, number: int, start: int) -> str:
        """Return the name of the function that starts at one line, if the other line is indented below it."""
        if start != number and _depth(self._lines[start]) >= _depth(self._lines[number]):
            return ""
        match = _DEFINED.search(self._lines[start])
        return (match[1] or match[2]) if match else ""


def _depth(line: str) -> int:
    return len(line) - len(line.lstrip())


def lines_in_reach(world: World, sources: Mapping[str, SourceText], mentioning: set[str]) -> dict[str, set[int]]:
    """Return by path the lines that the world can change. `mentioning` has the paths of the files that mention it."""
    reached: dict[str, set[int]] = {path: set() for path in sources}
    fresh = {path: sources[path].lines_with(world.signs[-1]) for path in mentioning}
    known: set[str] = set()
    for _ in range(MAX_HOPS):
        names: set[str] = set()
        for path, numbers in fresh.items():
            added = sources[path].with_blocks(numbers) - reached[path]
            reached[path] |= added
            names.update(name for number in added for name in sources[path].names_decided_by(number))
        names -= known
        known |= names
        fresh = {path: source.lines_naming(names) for path, source in sources.items()} if names else {}
    return {path: numbers.union(fresh.get(path, ())) for path, numbers in reached.items()}
