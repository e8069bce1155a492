"""Reads a run of `bun test`, as boxed/bun.sh leaves it: JUnit XML for the tests, and the output for what went wrong."""

import posixpath
import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from cujo_service.scan.ecosystems.junit import parse_junit, status_of
from cujo_service.scan.ecosystems.node.tests.rows import Row
from cujo_service.text import visible

_FILE = re.compile(r"(?:::group::)?(\S+\.[cm]?[jt]sx?):")
_RESULT = re.compile(r"\((?:pass|fail|skip|todo)\) (.*?)(?: \[[\d.]+m?s\])?")
_SOURCE = re.compile(r" *(\d+ \||\^$|-{20})")
_UNHANDLED = "# Unhandled error between tests"
_SUMMARY = re.compile(r" \d+ pass")


def bun_rows(cwd: str, xml: str, output: str) -> list[Row]:
    said, unhandled, finished = _read_output(output)
    root = parse_junit(xml)
    rows: list[Row] = []
    loaded = set()
    for case, titles in _cases(root) if root is not None else ():
        file, line = case.get("file") or titles[0], case.get("line", "")
        failure = said.get((file, " > ".join(titles[1:])), "")
        row = _row(cwd, file, failure).model_copy(update={"titles": titles[1:], "status": status_of(case)})
        row = row.model_copy(update={"line": int(line) if re.fullmatch(r"[0-9]{1,9}", line) else None})
        if rows and _is_retry(rows[-1], row):
            rows.pop()
        rows.append(row)
        loaded.add(file)
    for file in sorted(unhandled - loaded):
        rows.append(_row(cwd, file, said[file, ""]).model_copy(update={"kind": "unloadable"}))
    # Bun writes no XML when no file loads.
    return [*rows, Row(kind="end")] if root is not None or finished else rows


def _is_retry(earlier: Row, row: Row) -> bool:
    """Some versions of Bun list each failed attempt at a test just before its result."""
    return earlier.status == "failed" and (earlier.file, earlier.titles, earlier.line) == (
        row.file,
        row.titles,
        row.line,
    )


def _row(cwd: str, file: str, failure: str) -> Row:
    path = posixpath.normpath(posixpath.join(cwd.strip(), file))
    return Row(kind="test", file=path, message=failure.partition("\n      at ")[0], stack=failure)


def _cases(root: Element) -> Iterator[tuple[Element, list[str]]]:
    """Each with its file's name, its groups and its title."""
    stack: list[tuple[Element, list[str]]] = [(each, []) for each in reversed(root)]
    while stack:
        element, parents = stack.pop()
        titles = [*parents, element.get("name", "")]
        if element.tag == "testcase":
            yield element, titles
        elif len(titles) < 50:
            stack += [(each, titles) for each in reversed(element)]


def _read_output(output: str) -> tuple[dict[tuple[str, str], str], set[str], bool]:
    """What was printed before each result, by file and title; the files with an error outside any test; the end."""
    said: dict[tuple[str, str], str] = {}
    unhandled: set[str] = set()
    lines: list[str] = []
    file = ""
    for line in visible(output).split("\n"):
        if (heading := _FILE.fullmatch(line)) or _SUMMARY.fullmatch(line):
            said[file, ""] = "\n".join(lines)
            if not heading:
                return said, unhandled, True
            file, lines = heading[1], []
        elif result := _RESULT.fullmatch(line[:2_000]):
            said.setdefault((file, result[1]), "\n".join(lines))
            lines = []
        elif line == _UNHANDLED:
            unhandled.add(file)
        elif not _SOURCE.match(line):
            lines.append(line)
    return said | {(file, ""): "\n".join(lines)}, unhandled, False
