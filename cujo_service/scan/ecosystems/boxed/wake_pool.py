"""Gives each task of some orders to a driver, a few at a time, until the time is up. No task can end the others.

Usage: wake_pool.py ORDERS SUMMARY SECONDS DRIVER...

A driver gets a task's file, and appends to the same name plus `.log`: `try KEY` before anything that may never
return, and `done PATH` when it has been through a file. Started again, it passes over what it has tried.
"""

from __future__ import annotations

import contextlib
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from typing import Any

AT_ONCE = 3
STALL_SECONDS = 6  # without a line in the log
MAX_STARTS = 5  # of one task
_CI = ("CI", "GITHUB_ACTIONS", "CONTINUOUS_INTEGRATION")


class Job:
    def __init__(self, task: dict[str, Any], path: str, driver: list[str]) -> None:
        self.task, self._path, self._driver = task, path, driver
        self._starts, self._size = 0, 0
        with open(path, "w") as file:
            json.dump(task, file)
        with open(f"{path}.log", "w"):
            pass

    def start(self) -> None:
        self._starts += 1
        self._heard = time.monotonic()
        env = {name: value for name, value in os.environ.items() if not (self.task["world"] and name in _CI)}
        self._process = subprocess.Popen(
            [*self._driver, self._path],
            env={**env, "CI_WORLD": self.task["world"]},
            cwd=tempfile.mkdtemp(),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )

    def is_over(self) -> bool:
        """Starts it again if it died or stalled with files left."""
        with contextlib.suppress(OSError):
            if os.path.getsize(f"{self._path}.log") != self._size:
                self._size, self._heard = os.path.getsize(f"{self._path}.log"), time.monotonic()
        if self._process.poll() is None and time.monotonic() - self._heard < STALL_SECONDS:
            return False
        self.stop()
        if "end" in self._log() or "files" not in self.task or self._starts == MAX_STARTS:
            return True
        self.start()
        return False

    def stop(self) -> None:
        with contextlib.suppress(OSError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()

    def woken(self) -> set[str]:
        return {line[len("done ") :] for line in self._log() if line.startswith("done ")}

    def _log(self) -> list[str]:
        with contextlib.suppress(OSError), open(f"{self._path}.log", errors="replace") as file:
            return file.read().split("\n")
        return []


def main(orders: str, summary: str, seconds: str, *driver: str) -> None:
    deadline = time.monotonic() + float(seconds)
    with open(orders) as file:
        tasks = json.load(file)
    started: list[Job] = []
    running: list[Job] = []
    while (running or len(started) < len(tasks)) and time.monotonic() < deadline:
        while len(running) < AT_ONCE and len(started) < len(tasks):
            started.append(Job(tasks[len(started)], f"{orders}.{len(started)}", list(driver)))
            running.append(started[-1])
            running[-1].start()
        time.sleep(0.01)
        running = [job for job in running if not job.is_over()]
    for job in running:
        job.stop()
    files = {each["path"] for task in tasks for each in task.get("files", ())}
    left = files.difference(*(job.woken() for job in started))
    with open(summary, "w") as file:
        json.dump(
            {"files": len(files), "left": sorted(left), "out_of_time": bool(running) or len(started) < len(tasks)}, file
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
