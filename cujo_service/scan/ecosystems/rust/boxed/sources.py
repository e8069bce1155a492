"""Finds by their layout the functions that the compiler never sees, such as those of another platform or feature."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

_FUNCTION = re.compile(r'(\s*)(?:(?:pub(?:\([^)]*\))?|const|async|unsafe|default|extern(?: "[^"]*")?)\s+)*fn\s+(\w+)')
_FOR_TESTS = re.compile(r"(\s*)#\[(?:cfg\((?:all\()?test\b|(?:\w+::)*(?:test|bench)\b)")


def read_source(path: str) -> str:
    """Return a file's text with lines and columns as rustc counts them."""
    return Path(path).read_bytes().decode("utf-8-sig", errors="replace")


def written_functions(path: str) -> Iterator[tuple[str, range]]:
    """The name and lines of each function with a body, outside tests. A nested one is part of the one around it."""
    lines = read_source(path).split("\n")
    start = 0
    while start < len(lines):
        test, function = _FOR_TESTS.match(lines[start]), _FUNCTION.match(lines[start])
        opening = test or function
        end = _last_line(lines, start, opening[1]) if opening else start
        if function and not lines[end].rstrip().endswith(";"):
            yield function[2], range(start + 1, end + 2)
        start = end + 1


def _last_line(lines: list[str], start: int, indent: str) -> int:
    """The first line, from `start` on, that is indented no further and ends an item."""
    for number in range(start, len(lines)):
        code = lines[number].partition("//")[0].rstrip()
        if code.endswith(("}", ";")) and len(code) - len(code.lstrip()) <= len(indent):
            return number
    return len(lines) - 1
