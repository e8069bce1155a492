"""Reads what `boxed/recorder.py` wrote. The pull request can write the same files, so any text may arrive."""

import json
import posixpath
import re
from collections.abc import Iterator
from typing import Any

from cujo_sandbox.reports import StepReport
from cujo_sensors.layout import CHECKOUT
from cujo_service.scan.ecosystems.python.boxed.recorder import shorten
from cujo_service.scan.ecosystems.python.manifests.declared import in_box
from cujo_service.scan.model.testing import TestCase, TestRun
from cujo_service.text import last_lines, visible

_ADDRESS = re.compile(r"(?<= at )0x[0-9a-f]{6,}")
_RANK = {"skipped": 0, "passed": 1, "failed": 2}


def read_results(report: StepReport, results: str, folder: str) -> TestRun | None:
    """None if no runner began. `results` is the folder in the box that holds them."""
    runs = sorted(path for path in report.collected if path.startswith(f"{results}/") and path.endswith(".jsonl"))
    if not runs:
        return None
    cases: dict[str, TestCase] = {}
    errors: dict[str, TestCase] = {}
    complete = report.exit_code is not None
    for path in runs:
        rows = list(_rows(report.collected[path]))
        if not rows or rows[-1][0] != "end":
            complete = False
            if report.exit_code is not None:
                rows += _rows(report.collected.get(f"{path.removesuffix('.jsonl')}.current", ""))
        for status, *rest in rows:
            if status == "broken":
                case = _case(folder, "failed", rest[0], "", *rest[2:])
                errors[case.id] = case
            elif status in _RANK:
                case = _case(folder, status, *rest)
                if case.id not in cases or _RANK[status] > _RANK[cases[case.id].status]:
                    cases[case.id] = case
    return TestRun(report.ok, complete, tuple(cases.values()), tuple(errors.values()), last_lines(report.output))


def _rows(text: str) -> Iterator[list[Any]]:
    for line in text.split("\n"):
        try:
            row = json.loads(line)
        except (ValueError, RecursionError):
            continue
        match row:
            case [str(), str(), str(), int() | None, str()]:
                yield row


def _case(folder: str, status: Any, file: str, name: str, line: int | None, message: str) -> TestCase:
    file = posixpath.normpath(file)
    path = _storable(file.removeprefix(f"{CHECKOUT}/")) if file.startswith(f"{CHECKOUT}/") else None
    identity = file.removeprefix(f"{in_box(folder)}/").removeprefix(f"{CHECKOUT}/") + (f"::{name}" if name else "")
    line = line if path and line and 0 < line < 2**31 else None
    return TestCase(_storable(_ADDRESS.sub("0x", identity)), status, visible(shorten(message)), path, line)


def _storable(text: str) -> str:
    """JSON can carry a lone surrogate, which nothing downstream can encode."""
    return text.encode(errors="backslashreplace").decode()
