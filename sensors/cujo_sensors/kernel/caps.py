"""Notices when a step runs into the box's own caps, so that its failure is not put down to the author."""

import os
import resource
import time

from cujo_sensors.files.fsdiff import ROOTS
from cujo_sensors.kernel import procfs
from cujo_sensors.kernel.memory import MemoryGuard

SAMPLE_SECONDS = 0.05
_FULL = 0.99
# A step may hit a cap and clean up between two samples. Its own complaint then counts, if the box was well on its way.
_HALF_FULL = 0.5
_COMPLAINTS = {
    "disk": ("No space left on device", "ENOSPC"),
    "processes": ("Resource temporarily unavailable", "EAGAIN", "can't start new thread", "Cannot fork"),
}
_COUNTERS = {  # in either version of cgroups
    "memory": (b"oom_kill ", ("memory.events", "memory/memory.oom_control")),
    "processes": (b"max ", ("pids.events", "pids/pids.events")),
}


class Caps:
    """For one step."""

    def __init__(self, memory_bytes: int = 0) -> None:
        """With `memory_bytes`, it also holds the box to that."""
        self._memory = MemoryGuard(memory_bytes) if memory_bytes else None
        self._counts = _read_counters()
        self._first_pid = _last_pid()
        self._max_tasks = resource.getrlimit(resource.RLIMIT_NPROC)[0]
        self._peaks = {"disk": 0.0, "processes": 0.0}
        self._next_sample = 0.0

    def sample(self) -> None:
        if (now := time.monotonic()) < self._next_sample:
            return
        self._next_sample = now + SAMPLE_SECONDS
        if self._memory:
            self._memory.look()
        self._peaks["disk"] = max(self._peaks["disk"], *map(_share_used, ROOTS))
        # Counting tasks is dear, and needless until enough have been started.
        if 0 < self._max_tasks * _HALF_FULL < abs(_last_pid() - self._first_pid):
            tasks = 1 + sum(procfs.status(pid, b"Threads") for pid in procfs.pids())
            self._peaks["processes"] = max(self._peaks["processes"], tasks / self._max_tasks)

    def sample_now(self) -> None:
        self._next_sample = 0
        self.sample()

    def exhausted(self, output: str) -> list[str]:
        hit = {name for name, count in _read_counters().items() if count > self._counts[name]}
        if self._memory and self._memory.has_killed:
            hit.add("memory")
        for name, peak in self._peaks.items():
            complained = any(words in output for words in _COMPLAINTS[name])
            if peak >= (_HALF_FULL if complained else _FULL):
                hit.add(name)
        return sorted(hit)


def _read_counters() -> dict[str, int]:
    return {
        name: sum(procfs.number_after(procfs.read(f"/sys/fs/cgroup/{file}"), label) for file in files)
        for name, (label, files) in _COUNTERS.items()
    }


def _last_pid() -> int:
    return int(procfs.read("/proc/loadavg").rpartition(b" ")[2] or 0)


def _share_used(folder: str) -> float:
    disk = os.statvfs(folder)
    return max(
        1 - free / total if total else 0
        for free, total in ((disk.f_bavail, disk.f_blocks), (disk.f_favail, disk.f_files))
    )
