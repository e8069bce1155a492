"""Ends a hang in a step, whatever runs there, so that the tests after it still run.

A step has hung when for a long while nothing in the box has worked, printed or recorded a result. A process that waits
for its turn on a busy machine counts as working. A loop that spins or prints for ever is left to the step's timeout.
"""

import contextlib
import os
import signal
import time
from collections.abc import Callable
from typing import NamedTuple

from cujo_sensors.kernel import procfs
from cujo_sensors.wire import text

# Runners that can fail one test and go on listen for this. By default it does nothing.
WARNING = signal.SIGURG
MAX_STOPPED = 16  # processes that a report names
_WINDOWS = 5  # into which the patience is cut; each is judged as a whole
_SAMPLES = 10  # in one window
_IDLE_SHARE = 0.05  # of one core; a server that waits still uses a little
_WANTS_TO_RUN = (b"R", b"D")


class ProcessState(NamedTuple):
    started: int
    pid: int
    session: int
    seconds_worked: float


class Watchdog:
    """For one step. With no patience it does nothing."""

    def __init__(self, patience: float, session: int, last_progress: Callable[[], float]) -> None:
        """`session` is that of the step's shell. `last_progress` gives the time of day of the last output or result."""
        self.stopped: list[str] = []  # the command lines of the processes that it killed
        self._window, self._session, self._last_progress = patience / _WINDOWS, session, last_progress
        self._next_sample = 0.0
        self._samples: list[bool] = []
        self._window_began = time.time()
        self._seconds_worked = 0.0
        self._idle_windows = 0
        self._waiting: set[tuple[int, int]] = set()  # the processes that were there when the box fell idle

    def look(self) -> None:
        if not self._window or (now := time.monotonic()) < self._next_sample:
            return
        self._next_sample = now + self._window / _SAMPLES
        self._samples.append(any(map(_wants_to_run, procfs.pids())))
        if len(self._samples) == _SAMPLES:
            self._end_window()

    def _end_window(self) -> None:
        processes = [state for state in map(_state_of, procfs.pids()) if state]
        seconds_worked = sum(process.seconds_worked for process in processes)
        has_worked = abs(seconds_worked - self._seconds_worked) >= _IDLE_SHARE * self._window
        is_starved = 2 * sum(self._samples) > _SAMPLES
        is_active = has_worked or is_starved or self._last_progress() >= self._window_began
        self._seconds_worked, self._samples, self._window_began = seconds_worked, [], time.time()
        self._idle_windows = 0 if is_active else self._idle_windows + 1
        if self._idle_windows == 1:
            self._waiting = {(process.started, process.pid) for process in processes}
        elif self._idle_windows == _WINDOWS:
            with contextlib.suppress(ProcessLookupError):
                os.kill(-1, WARNING)
        elif self._idle_windows > _WINDOWS:
            self._stop_youngest(processes)

    def _stop_youngest(self, processes: list[ProcessState]) -> None:
        """Kill the process that the others most likely wait for. Servers have sessions of their own, and are spared."""
        own = (process for process in processes if process.session == self._session)
        if youngest := max((process for process in own if process[:2] in self._waiting), default=None):
            if len(self.stopped) < MAX_STOPPED:
                self.stopped.append(text(" ".join(procfs.command(youngest.pid)[1])))
            with contextlib.suppress(ProcessLookupError):
                os.kill(youngest.pid, signal.SIGKILL)


def _stat_fields(folder: str) -> list[bytes]:
    """Return the fields of a process's or a thread's `stat` from the third on; none if it has ended."""
    return procfs.read(f"{folder}/stat").rpartition(b")")[2].split()


def _state_of(pid: int) -> ProcessState | None:
    fields = _stat_fields(f"/proc/{pid}")
    if not fields or fields[0] == b"Z":
        return None
    ticks = sum(map(int, fields[11:15]))  # its own, and those of the children that it has waited for
    return ProcessState(int(fields[19]), pid, int(fields[3]), ticks / os.sysconf("SC_CLK_TCK"))


def _wants_to_run(pid: int) -> bool:
    try:
        threads = os.listdir(f"/proc/{pid}/task")
    except OSError:
        return False
    return any(state in _WANTS_TO_RUN for thread in threads for state in _stat_fields(f"/proc/{pid}/task/{thread}")[:1])
