"""Writes one test run's results as JSON lines, each at once, so that a crash loses none."""

from __future__ import annotations

import os
import time

# Bound now: tests replace these, for instance to fake a file system.
from json import dumps
from os import getpid, pwrite, write

RESULTS_VARIABLE = "CI_TEST_RESULTS"
MAX_MESSAGE = 1_000
MAX_MESSAGES = 4 * 2**20  # characters in all, so that a suite in which everything fails still fits in a report
_CURRENT_BYTES = 1_024
_MAX_LINE = 240


def shorten(message: str) -> str:
    """Whole lines from both ends: a long diff begins with what went wrong, and a traceback ends so."""
    if len(message) <= MAX_MESSAGE:
        return message
    lines = [line if len(line) <= _MAX_LINE else line[: _MAX_LINE - 1] + "…" for line in message.splitlines()]
    first, last = _fitting(lines, MAX_MESSAGE // 3), _fitting(lines[::-1], MAX_MESSAGE * 2 // 3 - 3)[::-1]
    return "\n".join(lines if len(first) + len(last) >= len(lines) else [*first, "…", *last])


def _fitting(lines: list[str], room: int) -> list[str]:
    for count, line in enumerate(lines):
        room -= len(line) + 1
        if room < 0:
            return lines[:count]
    return lines


class Recorder:
    """Holds the variable while it runs, so that a runner which a test starts records nothing."""

    @classmethod
    def claim(cls) -> Recorder | None:
        folder = os.environ.pop(RESULTS_VARIABLE, None)
        return cls(folder) if folder else None

    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._pid = getpid()
        self._room = MAX_MESSAGES
        os.makedirs(folder, exist_ok=True)
        stem = os.path.join(folder, f"{time.time_ns()}-{self._pid}")
        self._rows = os.open(f"{stem}.jsonl", os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        self._current = os.open(f"{stem}.current", os.O_WRONLY | os.O_CREAT)

    def running(self, file: str = "", name: str = "") -> None:
        """Names the test to blame if the process dies."""
        if getpid() == self._pid:
            row = dumps(["failed", file, name, None, "The test process died in this test."]) if file else ""
            pwrite(self._current, row.encode().ljust(_CURRENT_BYTES)[:_CURRENT_BYTES], 0)

    def record(self, status: str, file: str, name: str = "", line: int | None = None, message: str = "") -> None:
        """`status` is passed, failed, skipped, or "broken" for a file that could not be loaded."""
        message = shorten(message) if self._room > 0 else ""
        self._room -= len(message)
        if getpid() == self._pid:
            write(self._rows, f"{dumps([status, file, name, line, message])}\n".encode())

    def finish(self, complete: bool) -> None:
        self.running()
        if complete:
            self.record("end", "")
        os.environ[RESULTS_VARIABLE] = self._folder
