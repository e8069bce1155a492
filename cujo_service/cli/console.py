"""The user's terminal while it is attached to a box."""

import codecs
import os
import re
import select
import sys
import termios
import tty
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event

LEAVE = b"\x1d"  # Ctrl-], which works whatever runs in the box
_MAX_SEQUENCE = 4_096

# These draw: they move the cursor, erase, scroll, colour, or switch the screen's modes.
_DRAWING = r"\x1b\[[0-9;:?>]{0,200} ?[@A-MPSTXZ`a-hlmnqrsu]|\x1b[78=>DEM]|\x1b[()][0B]"
# The others can set the clipboard or the window's title, send files, or have the terminal type a text of their choice.
_OTHER = r"\x1b[\]PX^_k][^\x07\x1b]*(?:\x07|\x1b\\)|\x1b\[[0-?]*[ -/]*[@-~]|[\x00-\x06\x10-\x1f\x7f-\x9f]"
_CONTROL = re.compile(f"({_DRAWING})|{_OTHER}")
_UNFINISHED = re.compile(r"\x1b(?:[()]|\[[0-?]*[ -/]*|[\]PX^_k][^\x07\x1b]*\x1b?)?\Z")
# Back to the main screen and the whole of it, with a cursor, plain text, and no reports of the mouse or of pastes.
_RESET = "\x1b7\x1b[?1047l\x1b[r\x1b8\x1b[?25h\x1b[0m\x1b(B\x0f\x1b[?1;1000;1002;1003;1004;1006;2004l\x1b[?7h\x1b>"


class ScreenFilter:
    """Lets a box draw on the terminal, and do nothing else with it."""

    def __init__(self) -> None:
        self._decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        self._held = ""  # the start of a sequence whose end has not come yet

    def feed(self, output: bytes) -> str:
        text = self._held + self._decoder.decode(output)
        unfinished = _UNFINISHED.search(text, max(0, len(text) - _MAX_SEQUENCE))
        end = unfinished.start() if unfinished else len(text)
        self._held = text[end:]
        return _CONTROL.sub(lambda found: found[1] or "", text[:end])


class UserConsole:
    """Sets `leave` when the user asks to, or the terminal goes away."""

    def __init__(self, leave: Event) -> None:
        self._leave, self._filter = leave, ScreenFilter()

    @classmethod
    @contextmanager
    def open(cls, leave: Event) -> Iterator["UserConsole"]:
        settings = termios.tcgetattr(sys.stdin)
        tty.setraw(sys.stdin, termios.TCSADRAIN)
        try:
            yield cls(leave)
        finally:
            print(_RESET, end="", flush=True)
            # Flushing drops the terminal's answers to the box's last queries, which the user's own shell would read.
            termios.tcsetattr(sys.stdin, termios.TCSAFLUSH, settings)

    def size(self) -> tuple[int, int]:
        columns, rows = os.get_terminal_size()
        return rows or 24, columns or 80

    def read(self, seconds: float) -> bytes:
        if not select.select([sys.stdin], [], [], seconds)[0]:
            return b""
        keys = os.read(sys.stdin.fileno(), 2**16)
        if not keys or LEAVE in keys:
            self._leave.set()
        return keys

    def show(self, output: bytes) -> None:
        sys.stdout.buffer.write(self._filter.feed(output).encode())
        sys.stdout.buffer.flush()
