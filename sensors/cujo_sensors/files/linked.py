"""Finds a library in a compiled program, where no hook can say whose line opened a decoy."""

import contextlib
from collections.abc import Sequence

MAX_SEARCHED = 2**29  # bytes of one program
_PIECE = 2**22


def linked_library(pid: int, names: Sequence[str]) -> str:
    """One of these names that the process's program holds, as it does the path of each library's source. Or nothing."""
    overlap = max(map(len, names))
    with contextlib.suppress(OSError), open(f"/proc/{pid}/exe", "rb") as program:
        text = b""
        while program.tell() < MAX_SEARCHED and (piece := program.read(_PIECE)):
            text = text[-overlap:] + piece
            for name in names:
                if name.encode() in text:
                    return name
    return ""
