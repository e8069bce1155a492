"""Holds a box to its memory cap where no cgroup does.

No resource limit would do: each counts one process, and address space, which runtimes reserve by the terabyte.
"""

import contextlib
import os
import signal
import time

from cujo_sensors.kernel import procfs
from cujo_sensors.layout import HOME

_FOLDERS_IN_MEMORY = (HOME, "/tmp", "/dev/shm")
_PAGE = os.sysconf("SC_PAGE_SIZE")
_REST = 10  # times as long as a look took, before the next


class MemoryGuard:
    """For one step."""

    def __init__(self, max_bytes: int) -> None:
        self._max_bytes = max_bytes
        self._next_look = 0.0
        self.has_killed = False

    def look(self) -> None:
        """Above the cap, kill the largest process, as the kernel would."""
        if (began := time.monotonic()) < self._next_look:
            return
        files = sum((disk.f_blocks - disk.f_bfree) * disk.f_frsize for disk in map(os.statvfs, _FOLDERS_IN_MEMORY))
        resident = {pid: _resident(pid) for pid in procfs.pids()}
        # The quick sum counts a shared page once for each process, so only the slow one may kill.
        if any(resident.values()) and files + sum(resident.values()) > self._max_bytes:
            summaries = [procfs.read(f"/proc/{pid}/smaps_rollup") for pid in resident]
            private, shared = (
                1024 * sum(procfs.number_after(summary, label) for summary in summaries)
                for label in (b"Pss_Anon:", b"Pss_Shmem:")
            )
            if private + max(shared, files) > self._max_bytes:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(max(resident, key=resident.__getitem__), signal.SIGKILL)
                    self.has_killed = True
        self._next_look = began + _REST * (time.monotonic() - began)


def _resident(pid: int) -> int:
    fields = procfs.read(f"/proc/{pid}/statm").split()
    return int(fields[1]) * _PAGE if fields else 0
