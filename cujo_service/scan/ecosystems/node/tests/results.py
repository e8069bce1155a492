"""Reads the per-test results that boxed/results.cjs writes."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace

from cujo_sandbox.reports import StepReport
from cujo_sensors.layout import CHECKOUT
from cujo_service.scan.ecosystems.junit import MAX_MESSAGE, MESSAGE_LINES
from cujo_service.scan.ecosystems.node.failures import explain
from cujo_service.scan.ecosystems.node.scripts import HELPERS
from cujo_service.scan.ecosystems.node.tests.bun import bun_rows
from cujo_service.scan.ecosystems.node.tests.rows import Row
from cujo_service.scan.ecosystems.result_rows import read_rows
from cujo_service.scan.model.testing import TestCase, TestRun
from cujo_service.text import clip, excerpt, visible

RESULTS = f"{HELPERS}/results/"
MAX_MEMBER_DEPTH = 5


def read_results(report: StepReport, folder: str) -> TestRun | None:
    """None if no known runner ran."""
    runs = list(_runs(report.collected))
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


def _runs(collected: Mapping[str, str]) -> Iterator[list[Row]]:
    for path in sorted(path for path in collected if path.startswith(RESULTS)):
        stem, ending = posixpath.splitext(path)
        if ending == ".cwd":
            yield bun_rows(*(collected.get(stem + each, "") for each in (".cwd", ".xml", ".log")))
        elif ending not in (".xml", ".log"):
            yield list(read_rows(collected[path], Row))


def _case(row: Row, folder: str) -> TestCase:
    file = (row.file or "").removeprefix("file://")
    path = file.removeprefix(f"{CHECKOUT}/") if file.startswith(f"{CHECKOUT}/") else None
    name = posixpath.relpath(path, folder or ".") if path else file
    return TestCase(
        id="::".join(filter(None, (name, *row.titles))),
        status=row.status,
        message=excerpt(row.message.strip(), MESSAGE_LINES),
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
