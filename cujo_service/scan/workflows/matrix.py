"""Chooses the row of a job's matrix that stands for all of them."""

import itertools
import re
from collections.abc import Iterator
from typing import Any

from cujo_service.scan.repository.fields import listed, mapping

MAX_ROWS = 256  # GitHub's own limit
MAX_NEIGHBOURS = 16
MAX_KEYS = 32  # of a row

Row = dict[str, Any]

_OTHER_PLATFORM = re.compile(
    r"windows|macos|darwin|bsd\b|win(32|64)|\barm(64|v\d)?\b|aarch64|i686|\bi?386\b|\bx86\b(?!_)|s390x|ppc64|riscv|wasm",
    re.IGNORECASE,
)
_UNRELEASED = re.compile(
    r"(\b|\d)(main|master|dev|devel|head|tip|nightly|beta|alpha|pre|rc\d*|next|canary|experimental|git)\b|://"
    r"|pypy|graalpy|\d[ab]\d|\dt\b",
    re.IGNORECASE,
)
_UNUSUAL = re.compile(r"\b(min|minimal|minimum|lowest|oldest|old|msrv|lint|docs?|typing|mypy)\b", re.IGNORECASE)


def rows_of(matrix: object) -> list[Row]:
    """The best first: on Linux, with released versions, the newest of them. There is always one."""
    fields = mapping(matrix)
    lists = (pair for pair in fields.items() if isinstance(pair[1], list) and pair[0] not in ("include", "exclude"))
    axes = dict(itertools.islice(lists, MAX_KEYS))
    ordered = [sorted(values, key=_rank) for values in axes.values()]
    product = itertools.islice(itertools.product(*ordered), MAX_ROWS if axes else 0)
    excluded = [mapping(each) for each in listed(fields.get("exclude"))[:MAX_ROWS] if mapping(each)]
    rows = [dict(zip(axes, values, strict=True)) for values in product]
    rows = [row for row in rows if not any(each.items() <= row.items() for each in excluded)]
    added = []
    for written in listed(fields.get("include"))[:MAX_ROWS]:
        extra = dict(itertools.islice(mapping(written).items(), MAX_KEYS))
        extended = [row for row in rows if all(row[key] == value for key, value in extra.items() if key in axes)]
        for row in extended:
            row.update(extra)
        if not extended:
            added.append(extra)
    # A row that is only added is a special case, unless all are.
    ranked = [*((row, False) for row in rows), *((row, True) for row in added)]
    ranked.sort(key=lambda each: (_rank(each[0])[:3], each[1], not _is_stable(each[0]), len(each[0]), _rank(each[0])))
    return [row for row, _ in ranked] or [{}]


def neighbours(rows: list[Row]) -> list[Row]:
    """The best row, and those as good that differ from it in one value, such as the version of Python."""
    best = rows[0]
    alike = (row for row in rows if _rank(row)[:3] == _rank(best)[:3] and row.keys() == best.keys())
    return [row for row in alike if sum(row[key] != best[key] for key in best) <= 1][:MAX_NEIGHBOURS]


def _is_stable(row: Row) -> bool:
    """A version that is named beside `stable` is the oldest that the project still builds with."""
    return "stable" in row.values()


def _rank(value: object) -> tuple[bool, bool, bool, list[int]]:
    text = " ".join(itertools.islice(_words(value), 50))[:1_000]
    numbers = [-int(number[:9]) for number in re.findall(r"\d+", text)]
    return bool(_OTHER_PLATFORM.search(text)), bool(_UNRELEASED.search(text)), bool(_UNUSUAL.search(text)), numbers


def _words(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value[:200]
    for key, each in itertools.islice(value.items(), MAX_KEYS) if isinstance(value, dict) else ():
        yield from [key] if each == "true" else _words(each)
