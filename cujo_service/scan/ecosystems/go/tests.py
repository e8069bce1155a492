"""Reads the events of `go test -json`."""

import json
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Literal

from cujo_sandbox.reports import StepReport
from cujo_service.scan.ecosystems.go.install import RECORDER
from cujo_service.scan.model.testing import TestCase, TestRun
from cujo_service.scan.repository.fields import strings
from cujo_service.text import clip, last_lines

MAX_MESSAGE = 2_000
_MAX_DEPTH = 8  # of subtests
_STATUS: dict[str, Literal["passed", "failed", "skipped"]] = {"pass": "passed", "fail": "failed", "skip": "skipped"}
# A job may run a package twice, as with other build tags, and the logs come in no order.
_WEIGHTIEST_LAST = ("run", "skip", "pass", "fail")
_PLACE = re.compile(r"^\s*(?:\./)?([\w./-]{1,300}\.go):(\d{1,7})[: ]", re.MULTILINE)
_FRAME = re.compile(r"\s*(--- (FAIL|PASS|SKIP)|FAIL\b|PASS$|exit status)")


def read_results(report: StepReport, module: str, folder: str) -> TestRun | None:
    logs = [text for path, text in report.collected.items() if path.startswith(RECORDER.results)]
    if not logs:
        return None
    log = _Log(module, folder, (line for text in logs for line in text.split("\n")))
    cases, errors = tuple(log.cases()), tuple(log.broken_packages())
    ran = bool(cases or errors or report.ok)
    return TestRun(
        exit_ok=report.ok,
        complete=report.exit_code is not None and ran,
        cases=cases,
        collection_errors=errors,
        output=last_lines(report.output),
        # A panic ends its package's tests.
        stops_early=any("panic: " in case.message for case in cases),
    )


class _Log:
    def __init__(self, module: str, folder: str, lines: Iterable[str]) -> None:
        self._module, self._folder = module, folder
        self._ends: dict[tuple[str, str], str] = {}  # by package and test
        self._printed: dict[tuple[str, str], list[str]] = defaultdict(list)
        self._compiler: list[str] = []
        self._said_to_fail: set[str] = set()  # by their own tests, whatever `TestMain` then exits with
        self._paused: set[tuple[str, str]] = set()
        for line in lines:
            self._add(line)
        self._forget_unended()

    def _add(self, line: str) -> None:
        try:
            event = strings(json.loads(line))
        except (ValueError, RecursionError):
            # Before Go 1.24, what the compiler says is not an event.
            if failed := re.match(r"FAIL\t(\S+) \[", line):
                self._ends[failed[1], ""] = "fail"
            self._compiler.append(f"{line}\n")
            return
        key, action = (event.get("Package", ""), event.get("Test", "")), event.get("Action")
        if action == "build-output":
            self._compiler.append(event.get("Output", ""))
        elif action == "output" and event.get("Output") == "FAIL\n":
            self._said_to_fail.add(key[0])
        elif action == "output" and not _FRAME.match(event.get("Output", "")):
            self._printed[key].append(event.get("Output", ""))
        elif action == "run":
            self._ends.setdefault(key, "run")
        elif action == "pause":
            self._paused.add(key)
        elif action == "cont":
            self._paused.discard(key)
        elif action in _STATUS:
            self._ends[key] = max(action, self._ends.get(key, "run"), key=_WEIGHTIEST_LAST.index)

    def _forget_unended(self) -> None:
        """Forget those that have no end and did not fail.

        A crash ends the parallel tests that still wait for their turn, and those that wait for them. Go never reports
        the end of a benchmark that passes.
        """
        levels = ((package, test.split("/", _MAX_DEPTH)) for package, test in self._paused)
        waiting = {(package, "/".join(parts[: depth + 1])) for package, parts in levels for depth in range(len(parts))}
        benchmarks = {(package, test) for package, test in self._ends if test.startswith("Benchmark")}
        for key in waiting | benchmarks:
            if self._ends.get(key) == "run" and not any("panic: " in line for line in self._printed[key]):
                del self._ends[key]

    def cases(self) -> Iterator[TestCase]:
        for (package, test), end in self._ends.items():
            if test and not self._is_harmless(package, end):
                case = TestCase(f"{self._name(package)}::{test}", _STATUS.get(end, "failed"))
                text = "".join(self._printed[package, test] or self._printed[package, ""])
                yield self._explained(case, text, self._place(package)) if case.status == "failed" else case

    def _is_harmless(self, package: str, end: str) -> bool:
        """In a package that passes, a test that fails was started by another, which expects that of it.

        Elsewhere one that never ended took its package down, or was still running when another did.
        """
        passes = self._ends.get((package, "")) == "pass"
        return passes and (end == "run" or (end == "fail" and package not in self._said_to_fail))

    def broken_packages(self) -> Iterator[TestCase]:
        """Those that fail with no failing test: in the compiler, in `init` or in `TestMain`."""
        explained = {package for (package, test), end in self._ends.items() if test and end in ("fail", "run")}
        compiler = "".join(self._compiler)
        sections = re.split(r"^(?=# )", compiler, flags=re.MULTILINE)
        by_package = {words[1]: each for each in sections if len(words := each.split(maxsplit=2)) > 1}
        for (package, test), end in self._ends.items():
            if end == "fail" and not test and package not in explained:
                # One that only imports a broken package has no section of its own.
                text = "".join(self._printed[package, ""]) or by_package.get(package, compiler)[:MAX_MESSAGE]
                yield self._explained(TestCase(self._name(package), "failed"), text, "")

    def _place(self, package: str) -> str:
        return package.removeprefix(self._module).lstrip("/")

    def _name(self, package: str) -> str:
        """Its folder, which stays the same when the module's path gains a major version."""
        return self._place(package) or posixpath.basename(re.sub(r"/v\d+$", "", self._module))

    def _explained(self, case: TestCase, text: str, folder: str) -> TestCase:
        message = clip(text.strip(), MAX_MESSAGE)
        place = _PLACE.search(message)
        if not place or place[1].startswith("/"):
            return replace(case, message=message)
        path = posixpath.normpath(posixpath.join(self._folder, folder, place[1]))
        return replace(case, message=message, path=path, line=int(place[2]))
