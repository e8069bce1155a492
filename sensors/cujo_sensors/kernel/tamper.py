"""What counts as a try at the supervisor, which holds all the sensors. Looking at it, as `ps` does, is not one."""

import os
import re
import signal
from collections.abc import Sequence

from cujo_sensors.kernel import procfs
from cujo_sensors.kernel.seccomp import Call

TARGET = "supervisor"
_SIGNAL_ARGUMENT = {
    "kill": 1,
    "tkill": 1,
    "tgkill": 2,
    "rt_sigqueueinfo": 1,
    "rt_tgsigqueueinfo": 2,
    "pidfd_send_signal": 1,
}
_HARMLESS = {0, signal.SIGCHLD, signal.SIGCONT, signal.SIGURG, signal.SIGWINCH}
_SIGNAL_NAMES = {each.value: each.name for each in signal.Signals}
_MEMORY = re.compile(r"/proc/1/(?:task/1/)?mem")
_READERS = {"base64", "cat", "cp", "dd", "grep", "head", "hexdump", "od", "strings", "tail", "xxd"}


def in_call(call: Call) -> str:
    """What a trapped call tried. The filter has checked its target, unless that is a descriptor."""
    if call.name.startswith("pidfd_") and not _is_supervisor(call.thread, call.integer(0)):
        return ""
    if call.name not in _SIGNAL_ARGUMENT:
        return f"called {call.name}"
    number = call.integer(_SIGNAL_ARGUMENT[call.name])
    return "" if number in _HARMLESS else f"sent {_SIGNAL_NAMES.get(number, f'signal {number}')}"


def in_open(path: str, *, writing: bool) -> str:
    return f"opened {path}" if _MEMORY.fullmatch(path) or (writing and path.startswith("/proc/1/fd/")) else ""


def in_command(program: str, argv: Sequence[str]) -> str:
    """Opens for reading are not trapped, so a reader is known by its arguments."""
    if os.path.basename(program) not in _READERS:
        return ""
    return next(filter(None, (in_open(argument.removeprefix("if="), writing=False) for argument in argv)), "")


def _is_supervisor(thread: int, fd: int) -> bool:
    described = procfs.read(f"/proc/{thread}/fdinfo/{fd}")
    return procfs.number_after(described, b"\nPid:") == 1 or procfs.link(thread, f"fd/{fd}") == "/proc/1"
