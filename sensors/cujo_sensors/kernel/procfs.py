"""What `/proc` tells about the box's processes. A process may end at any moment, so most readers give a blank then."""

import contextlib
import os
import struct

MAX_ARGUMENT = 2**17  # the kernel's own limit on one argument
MAX_ARGUMENTS_BYTES = 2**21
_AT_EXECFN = 31


def pids() -> list[int]:
    """Every process but the supervisor."""
    return [int(name) for name in os.listdir("/proc") if name.isdigit() and name != "1"]


def read(path: str) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read()
    except OSError:
        return b""


def link(pid: int, name: str) -> str:
    try:
        return os.readlink(f"/proc/{pid}/{name}")
    except OSError:
        return ""


def status(pid: int, field: bytes) -> int:
    return number_after(read(f"/proc/{pid}/status"), b"\n" + field + b":")


def number_after(content: bytes, label: bytes) -> int:
    words = content.partition(label)[2].split(maxsplit=1)
    return int(words[0]) if words else 0


def image(pid: int) -> bytes:
    """Differs after each exec, as it holds randomised addresses, and is the same in a fork."""
    return read(f"/proc/{pid}/auxv")


def command(pid: int) -> tuple[str, list[str]]:
    """The path that a running process gave to exec, and its arguments."""
    program = link(pid, "exe")
    with contextlib.suppress(OSError, KeyError), Memory(pid) as memory:
        program = memory.string(dict(struct.iter_unpack("QQ", image(pid)))[_AT_EXECFN])
    return program, os.fsdecode(read(f"/proc/{pid}/cmdline")).rstrip("\0").split("\0")


def holder(descriptor: str) -> int | None:
    """A process that has this open, such as `socket:[123]`."""
    for pid in pids():
        with contextlib.suppress(OSError):
            if any(link(pid, f"fd/{fd}") == descriptor for fd in os.listdir(f"/proc/{pid}/fd")):
                return pid
    return None


class Memory:
    """Another process's memory. Docker's default profile blocks `process_vm_readv`, but not this."""

    def __init__(self, pid: int, flags: int = os.O_RDONLY) -> None:
        self._fd = os.open(f"/proc/{pid}/mem", flags)

    def __enter__(self) -> "Memory":
        return self

    def __exit__(self, *_: object) -> None:
        os.close(self._fd)

    def read(self, address: int, size: int) -> bytes:
        # arm64 ignores an address's top byte, and so must we.
        return os.pread(self._fd, size, address & (2**56 - 1))

    def write(self, address: int, data: bytes) -> int:
        return os.pwrite(self._fd, data, address & (2**56 - 1))

    def unpack(self, layout: str, address: int) -> tuple[int, ...]:
        size = struct.calcsize(layout)
        return struct.unpack(layout, self.read(address, size).ljust(size, b"\0"))

    def string(self, address: int) -> str:
        for size in (256, 4096, MAX_ARGUMENT):
            value, ended, _ = self.read(address, size).partition(b"\0")
            if ended:
                break
        return os.fsdecode(value)

    def strings(self, address: int) -> list[str]:
        """A list of pointers that ends with a null one, as exec takes."""
        found: list[str] = []
        room = MAX_ARGUMENTS_BYTES
        while address and room > 0 and (pointer := self.unpack("Q", address + 8 * len(found))[0]):
            found.append(self.string(pointer))
            room -= len(found[-1]) + 9
        return found
