"""The kernel's file events."""

import os
import struct
from collections.abc import Iterator

from cujo_sensors.kernel import libc

MODIFY = 0x2
ATTRIB = 0x4
CLOSE = 0x18
OPEN = 0x20
MOVED_FROM = 0x40
MOVED_TO = 0x80
CREATE = 0x100
DELETE = 0x200
OVERFLOW = 0x4000
GONE = 0x8000
IS_FOLDER = 0x40000000
ENTRIES = CREATE | DELETE | MOVED_FROM | MOVED_TO

_HEADER = struct.Struct("iIII")


class Inotify:
    def __init__(self) -> None:
        self.fd = libc.call("inotify_init1", os.O_NONBLOCK | os.O_CLOEXEC)

    def watch(self, path: str, mask: int) -> int:
        """A watch follows the inode: the same one has the same number, whatever its name."""
        return libc.call("inotify_add_watch", self.fd, os.fsencode(path), mask)

    def read(self) -> Iterator[tuple[int, int, str]]:
        """The watch, mask and name of each event that has happened."""
        while True:
            try:
                data = os.read(self.fd, 2**16)
            except BlockingIOError:
                return
            offset = 0
            while offset < len(data):
                watch, mask, _, length = _HEADER.unpack_from(data, offset)
                offset += _HEADER.size + length
                yield watch, mask, os.fsdecode(data[offset - length : offset].rstrip(b"\0"))
            if len(data) < 2**15:
                return
