"""Seccomp user notification: a step's processes stop at a trapped call until the supervisor has looked at it."""

import _thread
import contextlib
import ctypes
import errno
import fcntl
import os
import socket
import struct
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from cujo_sensors.kernel import libc, syscalls
from cujo_sensors.loop import Loop

_SET_MODE_FILTER = 1
_NEW_LISTENER, _WAIT_KILLABLE_RECV = 8, 32
_RECEIVE, _SEND, _SET_FLAGS = 0xC0502100, 0xC0182101, 0x40082104
_ADD_DESCRIPTOR = 0x40182103
_CONTINUE = _SYNC_WAKE_UP = _AT_THIS_NUMBER = 1
_NOTIFICATION = struct.Struct("QIIiIQ6Q")
_RESPONSE = struct.Struct("QqiI")


class Call(NamedTuple):
    name: str
    thread: int
    args: list[int]
    # Given one of our descriptors, one of the caller's and its flags, makes the caller's a copy of ours.
    replace_descriptor: Callable[[int, int, int], None] | None = None

    def integer(self, index: int) -> int:
        """An argument that is a C int, whose upper half the kernel ignores."""
        return ctypes.c_int(self.args[index]).value


# None lets the call go ahead. A number is returned in its place; a negative one is an errno.
Answer = Callable[[Call], int | None]


class Trap:
    """For one step. It is made before the fork; the child calls `install`, and the parent `listen`."""

    def __init__(self, loop: Loop, answer: Answer, *, witness: bool) -> None:
        self._loop = loop
        self._answer = answer
        self._witness = witness
        self._parent, self._child = socket.socketpair()
        self._fd: int | None = None

    def install(self) -> None:
        # Handing the listener over is itself a trapped call, which nobody could answer yet. The filter binds only
        # this thread, so one that was started before it does the sending.
        installed, sent = _thread.allocate_lock(), _thread.allocate_lock()
        message = b"+"
        descriptors: list[int] = []

        def send() -> None:
            installed.acquire()
            try:
                socket.send_fds(self._child, [message], descriptors)
            finally:
                sent.release()

        installed.acquire()
        sent.acquire()
        _thread.start_new_thread(send, ())
        try:
            descriptors.append(_load_filter(witness=self._witness))
        except OSError as error:
            message = str(error).encode()
        installed.release()
        sent.acquire()

    def listen(self) -> str:
        """Why calls cannot be trapped, if they cannot."""
        self._child.close()
        with self._parent:
            message, descriptors, _, _ = socket.recv_fds(self._parent, 1024, 1)
        if not descriptors:
            return f"seccomp user notification is not available: {message.decode()}" if message else ""
        self._fd = fd = descriptors[0]
        os.set_inheritable(fd, False)
        self._names = {number: name for name, number in syscalls.numbers(os.uname().machine).items()}
        with contextlib.suppress(OSError):  # before Linux 6.6
            fcntl.ioctl(fd, _SET_FLAGS, _SYNC_WAKE_UP)
        self._loop.watch_calls(fd, lambda: self._serve(fd))
        return ""

    def close(self) -> None:
        self._loop.forget_calls()
        if self._fd is not None:
            os.close(self._fd)

    def _serve(self, fd: int) -> None:
        buffer = bytearray(_NOTIFICATION.size)
        try:
            fcntl.ioctl(fd, _RECEIVE, buffer)
            call_id, thread, _, number, _, _, *args = _NOTIFICATION.unpack(buffer)
            result = self._answer(Call(self._names[number], thread, args, partial(_replace, fd, call_id)))
            response = (0, 0, _CONTINUE) if result is None else (max(result, 0), min(result, 0), 0)
            _send(fd, _RESPONSE.pack(call_id, *response))
        except (FileNotFoundError, InterruptedError):
            pass  # the caller was interrupted or killed meanwhile, or we were and will be woken again


def _replace(fd: int, call_id: int, ours: int, theirs: int, flags: int) -> None:
    fcntl.ioctl(fd, _ADD_DESCRIPTOR, struct.pack("QIIII", call_id, _AT_THIS_NUMBER, ours, theirs, flags))


def _send(fd: int, response: bytes) -> None:
    while True:
        try:
            fcntl.ioctl(fd, _SEND, response)
        except InterruptedError:
            continue
        return


def _load_filter(*, witness: bool) -> int:
    machine = os.uname().machine
    code = syscalls.build_filter(machine, witness=witness)
    buffer = ctypes.create_string_buffer(code)
    program = struct.pack("HP", len(code) // 8, ctypes.addressof(buffer))
    seccomp = syscalls.numbers(machine)["seccomp"]
    libc.prctl(libc.PR_SET_NO_NEW_PRIVS, 1)
    try:
        return libc.call("syscall", seccomp, _SET_MODE_FILTER, _NEW_LISTENER | _WAIT_KILLABLE_RECV, program)
    except OSError as error:
        if error.errno != errno.EINVAL:  # before Linux 5.19
            raise
        return libc.call("syscall", seccomp, _SET_MODE_FILTER, _NEW_LISTENER, program)
