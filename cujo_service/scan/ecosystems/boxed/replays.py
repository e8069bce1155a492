"""Runs a project's tests once more, to measure which lines they run. The run that counts is over by then.

A wrapper has left a file for each test command: its exit code, its folder, the number of its arguments, those, and its
variables, each before a NUL.
"""

from __future__ import annotations

import contextlib
import json
import os
import signal
import subprocess
import time
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple


class RecordedRun(NamedTuple):
    has_passed: bool
    folder: str
    arguments: list[str]
    variables: dict[str, str]

    @classmethod
    def read(cls, record: Path) -> RecordedRun:
        status, folder, count, *rest = os.fsdecode(record.read_bytes()).split("\0")[:-1]
        variables = dict(entry.partition("=")[::2] for entry in rest[int(count) :])
        return cls(status == "0", folder, rest[: int(count)], variables)


class Measurement:
    """Its request has the `runs` to repeat if they lie `within` a folder, `paths`, `seconds`, and the `rows` file."""

    def __init__(self, request_file: str) -> None:
        self._request = json.loads(Path(request_file).read_text())
        self.paths: list[str] = self._request["paths"]
        self.scratch = Path(self._request["rows"]).parent
        self._deadline = time.monotonic() + self._request["seconds"]

    def runs(self) -> Iterator[RecordedRun]:
        """Each recorded run, in order and only once."""
        for record in sorted(Path(self._request["runs"]).iterdir(), key=lambda record: record.stat().st_mtime_ns):
            run = RecordedRun.read(record)
            if Path(run.folder).is_relative_to(self._request["within"]):
                record.unlink()
                yield run
                self._write(["watching"])

    def repeat(self, run: RecordedRun, command: Sequence[str], **variables: str) -> str:
        """Run a command where and as the recorded one ran, and return its output.

        Raises if it takes too long or fails where that one passed, since it then says nothing of what that one ran.
        """
        log = self.scratch / "log"
        with log.open("w") as output:
            given = run.variables | variables
            process = subprocess.Popen(
                command, cwd=run.folder, env=given, stdout=output, stderr=output, start_new_session=True
            )
        try:
            process.wait(max(0, self._deadline - time.monotonic()))
        finally:
            with contextlib.suppress(OSError):
                os.killpg(process.pid, signal.SIGKILL)
        printed = log.read_text(errors="replace")
        if process.returncode and run.has_passed:
            raise RuntimeError(f"The tests fail when they are measured:\n{printed[-2_000:]}")
        return printed

    def report(self, kind: str, path: str, lines: Iterable[int]) -> None:
        """Say that these lines of one of the paths are `code`, or that they `ran`."""
        index = self.paths.index(path)
        self._write(f"{kind} {index} {line}" for line in sorted(set(lines)))

    def _write(self, rows: Iterable[str]) -> None:
        with open(self._request["rows"], "a") as file:
            file.writelines(f"{row}\n" for row in rows)
