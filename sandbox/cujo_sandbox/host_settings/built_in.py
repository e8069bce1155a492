"""Reads a default that a program has no command to print."""

import mmap
import re
from pathlib import Path


def built_in(program: Path, pattern: bytes) -> str:
    """The pattern's group, where it first stands in the program. Empty if it does not."""
    try:
        with program.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            found = re.search(pattern, content)
            return found[1].decode() if found else ""
    except (OSError, ValueError):
        return ""
