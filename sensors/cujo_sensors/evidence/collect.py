"""The text files that a step was asked to bring back, such as test results."""

import contextlib
import glob
import os
import stat
from collections.abc import Iterator, Sequence

from cujo_sensors.files import paths
from cujo_sensors.wire import text

MAX_BYTES = 32 * 2**20
MAX_FILES = 5_000


class Collector:
    """Made before the step, so that a file that was there already cannot pass for the step's result."""

    def __init__(self, patterns: Sequence[str], cwd: str) -> None:
        self._patterns = [os.path.join(glob.escape(cwd), pattern) for pattern in patterns]
        self._before = self._matches()
        self.dropped = 0

    def collect(self) -> dict[str, str]:
        collected: dict[str, str] = {}
        room = MAX_BYTES
        for path, state in sorted(self._matches().items() - self._before.items()):
            size = state[0]
            if size > room or len(collected) == MAX_FILES:
                self.dropped += 1
                continue
            collected[text(path)] = paths.read_start(path, size).decode(errors="replace")
            room -= size
        return collected

    def last_written(self) -> float:
        """Return the time of day at which one of the files last changed."""
        return max((changed for _, _, changed in self._matches().values()), default=0) / 1e9

    def _matches(self) -> dict[str, tuple[int, int, int]]:
        found = {}
        for pattern in self._patterns:
            for path in _expand(pattern):
                with contextlib.suppress(OSError):
                    if stat.S_ISREG((status := os.stat(path)).st_mode):
                        found[os.path.normpath(path)] = status.st_size, status.st_ino, status.st_ctime_ns
        return found


def _expand(pattern: str) -> Iterator[str]:
    """As a recursive glob, but `**` does not follow links, which may form loops."""
    top, recursive, rest = pattern.partition("/**")
    if not recursive:
        yield from glob.iglob(pattern)
        return
    below = rest if rest.startswith("/") else f"/*{rest}"
    for root in glob.iglob(top):
        for folder, _, _ in os.walk(root):
            yield from _expand(glob.escape(folder) + below)
