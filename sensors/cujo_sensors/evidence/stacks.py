"""The lines of code that a hook says an act came from."""

from collections.abc import Sequence
from typing import NamedTuple

from cujo_sensors.layout import CHECKOUT
from cujo_sensors.made_up import CALL_FILE, is_of_a_driver
from cujo_sensors.wire import MAX_NAME, Row, text

MAX_FRAMES = 32
_INNERMOST = 8
_MAX_FILE = 512


class Frame(NamedTuple):
    file: str
    line: int
    function: str


Stack = tuple[Frame, ...]


def parse_stack(fields: Sequence[str]) -> Stack:
    """File, line and function by turns, innermost first. Too deep a stack keeps the frames that say whose act it is."""
    frames = [
        Frame(file[:_MAX_FILE], int(line), function[:MAX_NAME])
        for file, line, function in zip(fields[::3], fields[1::3], fields[2::3], strict=False)
        if line.isascii() and line.isdigit() and len(line) < 10
    ]
    # Waking wraps some functions to make a world, which must not hide whose line called them.
    first_of_theirs = next((depth for depth, frame in enumerate(frames) if not is_of_a_driver(frame.file)), 0)
    frames = list(dict.fromkeys(frames[first_of_theirs:]))
    ranked = sorted(range(len(frames)), key=lambda depth: (depth >= _INNERMOST, not _is_telling(frames[depth])))
    return tuple(frames[depth] for depth in sorted(ranked[:MAX_FRAMES]))


def _is_telling(frame: Frame) -> bool:
    installed = "/site-packages/" in frame.file or "/node_modules/" in frame.file
    is_own = frame.file.startswith(f"{CHECKOUT}/") and not installed
    return frame.function == "<module>" or frame.file == CALL_FILE or is_own


def stack_rows(stack: Stack) -> list[Row]:
    return [{"file": text(file), "line": line, "function": text(name, MAX_NAME)} for file, line, name in stack]
