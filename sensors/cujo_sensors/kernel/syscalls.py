"""Which system calls are trapped, as a seccomp filter.

A trapped call can fail with EINTR where a bare one would not, so the list is short: no opens for reading, no renames,
no forks and no exits.
"""

import errno
import os
import struct
from collections.abc import Iterator
from typing import NamedTuple

from cujo_sensors.evidence.processes import RLIMIT_LOCKS
from cujo_sensors.kernel.libc import PR_SET_DUMPABLE

# No process has a descriptor this high. The hooks read and write it to talk to the supervisor.
NOTES_FD = 0x7FFF_C1C1
WRITE_FLAGS = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC

_AUDIT_ARCH = {"x86_64": 0xC000003E, "aarch64": 0xC00000B7}
_NUMBERS = {  # on x86-64 and on arm64
    "connect": (42, 203),
    "creat": (85, None),
    "execve": (59, 221),
    "execveat": (322, 281),
    "io_uring_setup": (425, 425),
    "kill": (62, 129),
    "open": (2, None),
    "openat": (257, 56),
    "openat2": (437, 437),
    "pidfd_getfd": (438, 438),
    "pidfd_send_signal": (424, 424),
    "prctl": (157, 167),
    "pread64": (17, 67),
    "prlimit64": (302, 261),
    "process_vm_readv": (310, 270),
    "process_vm_writev": (311, 271),
    "ptrace": (101, 117),
    "pwrite64": (18, 68),
    "rt_sigqueueinfo": (129, 138),
    "rt_tgsigqueueinfo": (297, 240),
    "seccomp": (317, 277),
    "sendmmsg": (307, 269),
    "sendmsg": (46, 211),
    "sendto": (44, 206),
    "setrlimit": (160, 164),
    "tgkill": (234, 131),
    "tkill": (200, 130),
    "truncate": (76, 45),
}

_LOAD, _IF_EQUAL, _IF_ANY_BIT, _RETURN = 0x20, 0x15, 0x45, 0x06
_NUMBER, _ARCH, _ARGUMENTS = 0, 4, 16  # offsets in `struct seccomp_data`
_ALL_BITS = 0xFFFF_FFFF
_X32_BIT = 0x4000_0000
_ALLOW, _TRAP, _PRETEND = 0x7FFF_0000, 0x7FC0_0000, 0x0005_0000
_REFUSE = _PRETEND | errno.ENOSYS


class _Test(NamedTuple):
    offset: int
    jump: int
    value: int


_Rule = tuple[str, list[_Test], int]


def numbers(machine: str) -> dict[str, int]:
    if machine not in _AUDIT_ARCH:
        raise OSError(f"there is no table of system calls for {machine}")
    column = list(_AUDIT_ARCH).index(machine)
    return {name: number for name, row in _NUMBERS.items() if (number := row[column]) is not None}


def build_filter(machine: str, *, witness: bool) -> bytes:
    """Without `witness`, only the hooks' own calls are trapped."""
    known = numbers(machine)
    foreign = _REFUSE if witness else _ALLOW
    code = [(_LOAD, 0, 0, _ARCH), (_IF_EQUAL, 1, 0, _AUDIT_ARCH[machine]), (_RETURN, 0, 0, foreign)]
    code += _block([_Test(_NUMBER, _IF_ANY_BIT, _X32_BIT)], foreign)
    rules = [(name, [_equals(0, NOTES_FD)], _TRAP) for name in ("pread64", "pwrite64")]
    for name, tests, action in [*rules, *(_witness_rules() if witness else ())]:
        if name in known:
            code += _block([_Test(_NUMBER, _IF_EQUAL, known[name]), *tests], action)
    return b"".join(struct.pack("HBBI", *instruction) for instruction in [*code, (_RETURN, 0, 0, _ALLOW)])


def _witness_rules() -> Iterator[_Rule]:
    for name in ("execve", "execveat", "connect", "sendmsg", "sendmmsg", "creat", "openat2", "truncate"):
        yield name, [], _TRAP
    yield "open", [_Test(_ARGUMENTS + 8, _IF_ANY_BIT, WRITE_FLAGS)], _TRAP
    yield "openat", [_Test(_ARGUMENTS + 16, _IF_ANY_BIT, WRITE_FLAGS)], _TRAP
    for half in _either_half(4):
        yield "sendto", [half], _TRAP

    # Calls aimed at the supervisor.
    for name in (
        "kill",
        "tkill",
        "tgkill",
        "rt_sigqueueinfo",
        "rt_tgsigqueueinfo",
        "process_vm_readv",
        "process_vm_writev",
    ):
        yield name, [_equals(0, 1)], _TRAP
    yield "kill", [_equals(0, -1)], _TRAP
    yield "ptrace", [_equals(1, 1)], _TRAP
    yield "pidfd_send_signal", [], _TRAP
    yield "pidfd_getfd", [], _TRAP
    for half in _either_half(2):
        yield "prlimit64", [_equals(0, 1), half], _TRAP

    # Ways out of sight: a ring makes calls that no filter sees, a process that is not dumpable cannot be read, and
    # this limit holds a process's identity.
    yield "io_uring_setup", [], _REFUSE
    yield "prctl", [_equals(0, PR_SET_DUMPABLE), _equals(1, 0)], _PRETEND
    yield "setrlimit", [_equals(0, RLIMIT_LOCKS)], _PRETEND
    for half in _either_half(2):
        yield "prlimit64", [_equals(1, RLIMIT_LOCKS), half], _PRETEND


def _equals(argument: int, value: int) -> _Test:
    """On the low half alone, as the kernel reads an int."""
    return _Test(_ARGUMENTS + 8 * argument, _IF_EQUAL, value & _ALL_BITS)


def _either_half(argument: int) -> list[_Test]:
    """One of the two holds for a pointer that is not null."""
    return [_Test(_ARGUMENTS + 8 * argument + half, _IF_ANY_BIT, _ALL_BITS) for half in (0, 4)]


def _block(tests: list[_Test], action: int) -> Iterator[tuple[int, int, int, int]]:
    """Return `action` if every test holds; else go on to the next block."""
    for done, test in enumerate(tests, 1):
        yield _LOAD, 0, 0, test.offset
        yield test.jump, 0, 2 * (len(tests) - done) + 1, test.value
    yield _RETURN, 0, 0, action
