"""Reads the per-test results that boxed/results.cjs writes."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

from pydantic import BaseModel, ValidationError

from cujo_sandbox.reports import StepReport
from cujo_sensors.layout import CHECKOUT
from cujo_service.scan.ecosystems.interface import TestCase, TestRun
from cujo_service.scan.ecosystems.junit import MAX_MESSAGE
from cujo_service.scan.ecosystems.node.failures import explain
from cujo_service.scan.ecosystems.node.scripts import HELPERS
from cujo_service.text import clip, visible

RESULTS = f"{HELPERS}/results/"
MAX_MEMBER_DEPTH = 5


class _Row(BaseModel):
    kind: Literal["begin", "test", "unloadable", "end"]
    file: str | None = None
    titles: list[str] = []
    status: Literal["passed", "failed", "skipped"] = "failed"
    line: int | None = None
    message: str = ""
    stack: str = ""


def read_results(report: StepReport, folder: str) -> TestRun | None:
    """None if no known runner ran."""
    runs = [list(_rows(text)) for path, text in sorted(report.collected.items()) if path.startswith(RESULTS)]
    if not runs:
        return None
    rows = [row for run in runs for row in run]
    unloadable = [_case(row, folder) for row in rows if row.kind == "unloadable"]
    return TestRun(
        exit_ok=report.ok,
        complete=report.exit_code is not None and all(any(row.kind == "end" for row in run) for run in runs),
        cases=_numbered([_case(row, folder) for row in rows if row.kind == "test"]),
        collection_errors=tuple(
            replace(case, message=case.message or _last_error(report.output)) for case in unloadable
        ),
        output=explain(report),
    )


def _rows(text: str) -> Iterator[_Row]:
    for line in text.split("\n"):
        try:
            yield _Row.model_validate_json(line)
        except ValidationError:
            continue  # the runner was killed in mid-line, and so has written no end either


def _case(row: _Row, folder: str) -> TestCase:
    file = (row.file or "").removeprefix("file://")
    path = file.removeprefix(f"{CHECKOUT}/") if file.startswith(f"{CHECKOUT}/") else None
    name = posixpath.relpath(path, folder or ".") if path else file
    return TestCase(
        id="::".join(filter(None, (name, *row.titles))),
        status=row.status,
        message=clip(visible(row.message).strip(), MAX_MESSAGE),
        path=path,
        line=(_line_in(visible(row.stack), name) if path else None) or row.line,
    )


def _line_in(stack: str, file: str) -> int | None:
    """Mocha writes paths from where it runs, which in a workspace is the member's folder."""
    parts = file.split("/")
    endings = "|".join(re.escape("/".join(parts[start:])) for start in range(1, min(len(parts), MAX_MEMBER_DEPTH + 1)))
    found = re.search(rf"(?:{re.escape(file)}|(?<=[ (])(?:{endings or '(?!)'})):(\d{{1,9}})", stack) if stack else None
    return int(found[1]) if found else None


def _numbered(cases: list[TestCase]) -> tuple[TestCase, ...]:
    """Runners let tests share a name. The later ones are told apart as parameters are."""
    seen: Counter[str] = Counter()
    numbered = []
    for case in cases:
        seen[case.id] += 1
        numbered.append(case if seen[case.id] == 1 else replace(case, id=f"{case.id}[{seen[case.id]}]"))
    return tuple(numbered)


def _last_error(output: str) -> str:
    """Mocha tells only the terminal why a file did not load, and stops there."""
    errors = re.findall(r"\b\w{0,40}Error(?: \[\w{1,80}\])?: .*", visible(output))
    return clip(errors[-1], MAX_MESSAGE) if errors else ""
