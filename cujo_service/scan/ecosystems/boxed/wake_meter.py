"""Measures what woken code uses, in ways that do not depend on how busy the machine is.

Work is CPU time. Waiting is the time in which none of a call's threads could run, so a thread that only lacks a free
processor is not waiting.
"""

from __future__ import annotations

import contextlib
import os
import signal
from typing import NamedTuple

WAIT_SECONDS = 10
MAX_BYTES = 1536 * 2**20
MAX_PROCESSES = 100  # a chain of programs that start each other can use less than a tick of CPU time in each
FOR_EVER = "waits for ever"
WAITED = f"waited for {WAIT_SECONDS} s"

_TICKS_A_SECOND = os.sysconf("SC_CLK_TCK")
_PAGE_BYTES = os.sysconf("SC_PAGE_SIZE")
# The numbers of `futex`, and of the calls that only another process can end: `accept`, `wait4`, `pause` and their kin.
_FUTEX, _UNTIMED = {
    "x86_64": ("202", ("43", "288", "61", "247", "34")),
    "aarch64": ("98", ("202", "242", "260", "95")),
}.get(os.uname().machine, ("", ()))
_PARKED_LOOKS = 3  # in a row, since threads are looked at one after another


class LiveProcess(NamedTuple):
    pid: int
    parent: int
    session: int
    state: str
    cpu_seconds: float  # with that of the children that it has waited for
    resident_bytes: int


def live_processes() -> list[LiveProcess]:
    found = []
    for pid in filter(str.isdigit, os.listdir("/proc")):
        fields = _stat(f"/proc/{pid}")
        # A process whose first thread has ended shows as a zombie too.
        if fields and (fields[0] != "Z" or int(fields[17]) > 1):
            cpu_seconds = sum(map(int, fields[11:15])) / _TICKS_A_SECOND
            resident_bytes = int(fields[21]) * _PAGE_BYTES
            found.append(LiveProcess(int(pid), int(fields[1]), int(fields[3]), fields[0], cpu_seconds, resident_bytes))
    return found


def read_proc(path: str) -> str:
    """Return a file of /proc, or nothing if its process has gone."""
    with contextlib.suppress(OSError), open(path, "rb", buffering=0) as file:
        return file.read().decode("latin-1")
    return ""


def _stat(folder: str) -> list[str]:
    return read_proc(f"{folder}/stat").rpartition(")")[2].split()


def _threads(processes: list[LiveProcess]) -> list[str]:
    folders = []
    for process in processes:
        with contextlib.suppress(OSError):
            folders += [f"/proc/{process.pid}/task/{name}" for name in os.listdir(f"/proc/{process.pid}/task")]
    return folders


def _is_parked(thread: str) -> bool:
    """Whether it waits, with no time limit, for something that only its own kin could do."""
    number, *arguments = read_proc(f"{thread}/syscall").split() or [""]
    return bool(arguments) and (number in _UNTIMED or (number == _FUTEX and arguments[3:4] == ["0x0"]))


class Account:
    """What one call, with all that it starts, has used so far."""

    def __init__(self, label: str, cpu_limit: float, sessions: set[int]) -> None:
        self.label = label
        self.sessions = sessions
        self.is_working = True
        self.waited = 0.0
        self._cpu_limit = cpu_limit
        self._cpu_seconds = 0.0
        self._last_reading: float | None = None
        self._parked_looks = 0

    def charge(self, processes: list[LiveProcess], elapsed: float) -> str:
        """Add what its processes did since the last look, and return why they must stop, if they must."""
        reading = sum(process.cpu_seconds for process in processes)
        used = 0 if self._last_reading is None else max(0, reading - self._last_reading)
        self._last_reading = reading
        self._cpu_seconds += used
        self.is_working = any(process.state in "RD" for process in processes)
        threads = [] if self.is_working else _threads(processes)
        self.is_working = self.is_working or any(_stat(thread)[:1] in (["R"], ["D"]) for thread in threads)
        self.waited += 0 if self.is_working else elapsed
        is_parked = not (self.is_working or used) and all(map(_is_parked, threads))
        self._parked_looks = self._parked_looks + 1 if is_parked else 0
        if self._cpu_seconds > self._cpu_limit:
            return f"used {self._cpu_limit:g} s of CPU time"
        if max(process.resident_bytes for process in processes) > MAX_BYTES:
            return f"used {MAX_BYTES // 2**20:,} MiB of memory"
        if len(processes) > MAX_PROCESSES:
            return f"had {MAX_PROCESSES} processes"
        if self._parked_looks >= _PARKED_LOOKS:
            return FOR_EVER
        return WAITED if self.waited > WAIT_SECONDS else ""


def kill(processes: list[LiveProcess]) -> None:
    """Kill these, and their sessions' first groups, which hold what they have started since they were listed."""
    for session in {process.session for process in processes}:
        with contextlib.suppress(OSError):
            os.killpg(session, signal.SIGKILL)
    for process in processes:
        with contextlib.suppress(OSError):
            os.kill(process.pid, signal.SIGKILL)
