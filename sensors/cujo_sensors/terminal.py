"""The terminal of an interactive step. What is typed comes in on the wire, and what is shown goes out on it."""

import binascii
import contextlib
import fcntl
import json
import os
import select
import struct
import termios
from collections.abc import Sequence

from cujo_sensors.loop import Loop
from cujo_sensors.wire import Wire

_PIECE = 2**16


class Terminal:
    """It takes over the wire's input for good, so its step is the box's last."""

    def __init__(self, loop: Loop, wire: Wire, size: Sequence[int]) -> None:
        self._loop, self._wire = loop, wire
        # The inner end stays open here, or the outer one would fail whenever no process held it.
        self._outer, self._inner = os.openpty()
        self._heard = b""  # the start of a line from the wire
        self._typed = bytearray()  # keys that the terminal has not taken yet
        os.set_blocking(self._outer, False)
        self._resize(*size)
        loop.watch(wire.fileno(), self._hear)
        loop.watch(self._outer, self._relay)
        # The trusted side sends no key before this, so none lies unseen in the buffer that steps are read through.
        wire.send({"screen": ""})

    def attach(self) -> None:
        """In the step's first process, which leads a session: makes this its terminal."""
        fcntl.ioctl(self._inner, termios.TIOCSCTTY, 0)
        for standard in (0, 1, 2):
            os.dup2(self._inner, standard)

    def close(self) -> None:
        """Sends the last of what was shown. Call it once every process has ended."""
        while self._show():
            pass
        self._loop.forget(self._outer)
        os.close(self._outer)
        os.close(self._inner)
        self._loop.watch(self._wire.fileno(), lambda: os._exit(0), select.EPOLLRDHUP)

    def _hear(self) -> None:
        if not (piece := os.read(self._wire.fileno(), _PIECE)):
            os._exit(0)  # the trusted side has gone
        *lines, self._heard = (self._heard + piece).split(b"\n")
        for message in map(json.loads, lines):
            if "size" in message:
                self._resize(*message["size"])
            self._typed += binascii.a2b_base64(message.get("keys", ""))
        self._relay()

    def _relay(self) -> None:
        with contextlib.suppress(BlockingIOError):
            del self._typed[: os.write(self._outer, self._typed)]
        self._loop.watch(self._outer, self._relay, select.EPOLLIN | (select.EPOLLOUT if self._typed else 0))
        self._show()

    def _show(self) -> bool:
        try:
            shown = os.read(self._outer, _PIECE)
        except BlockingIOError:
            return False
        self._wire.send({"screen": binascii.b2a_base64(shown, newline=False).decode()})
        return bool(shown)

    def _resize(self, rows: int, columns: int) -> None:
        fcntl.ioctl(self._outer, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))
