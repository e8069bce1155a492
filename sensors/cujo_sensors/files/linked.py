"""Finds a library in a running program, where no hook can say whose line opened a decoy."""

import contextlib
import os
from collections.abc import Sequence
from fnmatch import fnmatchcase
from itertools import islice

MAX_SEARCHED = 2**29  # bytes of one program
MAX_OPEN_FILES = 10_000  # that are looked at, of one process
_PIECE = 2**22


def linked_library(pid: int, names: Sequence[str]) -> str:
    """Return one of these names that shows in the process, or nothing.

    One that starts with a slash is a shell pattern for a file that it has open. Any other is text in its program.
    """
    patterns = [name for name in names if name.startswith("/")]
    return _among_open_files(pid, patterns) or _in_program(pid, [name for name in names if name not in patterns])


def _among_open_files(pid: int, patterns: Sequence[str]) -> str:
    """A JVM keeps open each archive that it has searched for a class."""
    with contextlib.suppress(OSError), os.scandir(f"/proc/{pid}/fd") as descriptors:
        for descriptor in islice(descriptors, MAX_OPEN_FILES):
            with contextlib.suppress(OSError):
                path = os.readlink(descriptor.path)
                for pattern in patterns:
                    if fnmatchcase(path, pattern):
                        return pattern
    return ""


def _in_program(pid: int, names: Sequence[str]) -> str:
    """A compiled program holds the path of each library's source."""
    if not names:
        return ""
    overlap = max(map(len, names))
    with contextlib.suppress(OSError), open(f"/proc/{pid}/exe", "rb") as program:
        text = b""
        while program.tell() < MAX_SEARCHED and (piece := program.read(_PIECE)):
            text = text[-overlap:] + piece
            for name in names:
                if name.encode() in text:
                    return name
    return ""
