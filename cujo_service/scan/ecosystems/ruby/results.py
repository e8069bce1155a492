"""Reads the per-test results that boxed/results.rb writes."""

import posixpath
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

from pydantic import BaseModel

from cujo_sandbox.reports import StepReport
from cujo_sensors.layout import CHECKOUT
from cujo_service.scan.ecosystems.junit import MESSAGE_LINES
from cujo_service.scan.ecosystems.result_rows import read_rows
from cujo_service.scan.ecosystems.ruby.scripts import RESULTS
from cujo_service.scan.model.testing import TestCase, TestRun
from cujo_service.text import excerpt, last_lines


class _RubyRow(BaseModel):
    kind: Literal["test", "unloadable", "end"]
    file: str = ""
    name: str = ""
    status: Literal["passed", "failed", "skipped"] = "failed"
    message: str = ""
    line: int | None = None


def read_results(report: StepReport, folder: str) -> TestRun | None:
    """Return the step's tests, or None if no known runner ran."""
    texts = (text for path, text in sorted(report.collected.items()) if path.startswith(f"{RESULTS}/"))
    runs = [list(read_rows(text, _RubyRow)) for text in texts]
    if not runs:
        return None
    rows = [row for run in runs for row in run]
    unloadable = {row.file: _case(row, folder) for row in rows if row.kind == "unloadable"}
    return TestRun(
        exit_ok=report.ok,
        complete=report.exit_code is not None and all(any(row.kind == "end" for row in run) for run in runs),
        cases=tuple(_numbered([_case(row, folder) for row in rows if row.kind == "test"])),
        collection_errors=tuple(unloadable.values()),
        output=last_lines(report.output),
    )


def _case(row: _RubyRow, folder: str) -> TestCase:
    whole = posixpath.normpath(row.file)
    path = whole.removeprefix(f"{CHECKOUT}/") if whole.startswith(f"{CHECKOUT}/") else None
    # A test that a gem defines is not named by its folder, which holds the gem's version.
    file = posixpath.relpath(path, folder or ".") if path else posixpath.basename(row.file)
    message = excerpt(row.message.strip(), MESSAGE_LINES)
    return TestCase("::".join(filter(None, (file, row.name))), row.status, message, path, row.line if path else None)


def _numbered(cases: list[TestCase]) -> Iterator[TestCase]:
    """Tell apart tests that share a name, as parameters are. Runners shuffle them, so the failing ones come last."""
    seen: Counter[str] = Counter()
    for case in sorted(cases, key=lambda case: (case.id, case.status == "failed", case.status)):
        seen[case.id] += 1
        yield case if seen[case.id] == 1 else replace(case, id=f"{case.id}[{seen[case.id]}]")
