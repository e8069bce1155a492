"""Sees execs, connections, opens for writing and tries at the supervisor, in any language and in static binaries."""

import contextlib
import errno
import os
import socket
import sys
from collections.abc import Callable

from cujo_sensors import preload
from cujo_sensors.evidence.events import Actor
from cujo_sensors.evidence.record import Record
from cujo_sensors.files import paths
from cujo_sensors.files.fsdiff import FsDiff
from cujo_sensors.kernel import procfs, tamper
from cujo_sensors.kernel.procfs import Memory
from cujo_sensors.kernel.seccomp import Call
from cujo_sensors.kernel.syscalls import WRITE_FLAGS
from cujo_sensors.network import addresses, dns
from cujo_sensors.network.proxy import Proxy
from cujo_sensors.sensor import Sensor

_MESSAGE = "PIPN"  # how `struct msghdr` begins: the address, its length, the pieces and their number
_MESSAGE_STRIDE = 64  # of `struct mmsghdr`
_MAX_MESSAGES = 1024
_PATH_MAX = 4096
_CONNECT_SECONDS = 0.1
# The address was bad, or the caller has gone: either way the call does nothing.
_CALL_FAILS = (errno.EIO, errno.EINVAL, errno.ENOENT, errno.ESRCH)


class Kernel(Sensor):
    name = "kernel"

    def __init__(self, record: Record, proxy: Proxy, fsdiff: FsDiff) -> None:
        self._record = record
        self._proxy = proxy
        self._fsdiff = fsdiff
        self._result: int | None = None  # of the call in hand, if we made it in the kernel's place
        self._readers: dict[str, Callable[[Call, Memory], None]] = {
            **dict.fromkeys(("execve", "execveat"), self._execute),
            **dict.fromkeys(("open", "openat", "openat2", "creat", "truncate"), self._open),
            **dict.fromkeys(("connect", "sendto"), self._address),
            **dict.fromkeys(("sendmsg", "sendmmsg"), self._send_messages),
        }

    def answer(self, call: Call) -> int | None:
        self._result = None
        self.attempt(self._witness, call)
        # The kernel itself shields process 1 from the other tries, but would let its limits be lowered.
        return -errno.EPERM if call.name == "prlimit64" else self._result

    def _witness(self, call: Call) -> None:
        if call.name not in self._readers:
            self._tampered(tamper.in_call(call), call.thread)
            return
        try:
            with Memory(call.thread) as memory:
                self._readers[call.name](call, memory)
        except PermissionError:
            if procfs.status(call.thread, b"VmSize"):  # a process that is dying cannot be read either
                self._record.events.cuts["calls by a program that cannot be read"] += 1
        except OSError as error:
            if error.errno not in _CALL_FAILS:
                raise

    def _tampered(self, what: str, thread: int) -> None:
        if what:
            process = self._record.processes.of(thread)
            actor = Actor(process, self._record.notes.take(process, "tamper", thread))
            self._record.events.add("tamper", tamper.TARGET, actor, self.name, detail=what)

    def _execute(self, call: Call, memory: Memory) -> None:
        at = call.name == "execveat"
        path = memory.string(call.args[at])
        start = f"fd/{call.integer(0)}" if at and call.integer(0) != paths.AT_FDCWD else "cwd"
        program = path if path.startswith("/") else os.path.join(procfs.link(call.thread, start), path)
        # A search along PATH tries each folder in turn.
        if path and not os.access(program.replace("/proc/self/", f"/proc/{call.thread}/"), os.X_OK):
            return
        record = self._record
        argv = memory.strings(call.args[at + 1])
        caller = record.processes.of(call.thread) or record.processes.shell
        stack = record.notes.take(caller, ("spawn", argv[-1][: preload.MAX_SUBJECT])) if argv else ()
        process = record.processes.execute(call.thread, caller, os.path.normpath(program), argv, stack)
        if process is record.processes.shell:
            return
        record.writers.executed(process)
        record.check_for_leaks(" ".join(argv), Actor(process), self.name)
        if what := tamper.in_command(program, argv):
            record.events.add("tamper", tamper.TARGET, Actor(process), self.name, detail=what)
        if host := self._proxy.markers.host_of_program(process.program):
            record.events.add("remote-code", host, Actor(process), self.name, detail="program")
        elif host := self._proxy.host_at(procfs.link(call.thread, "fd/0")):
            record.events.add("remote-code", host, Actor(process), self.name, detail="input")
        preload.prepare(process.program)

    def _open(self, call: Call, memory: Memory) -> None:
        at = call.name.startswith("openat")
        if call.name == "openat2" and not memory.unpack("Q", call.args[2])[0] & WRITE_FLAGS:
            return
        path = memory.string(call.args[at])
        if path == os.devnull or len(path) > _PATH_MAX:
            return
        path = paths.resolve(call.thread, path, call.integer(0) if at else paths.AT_FDCWD)
        if path.startswith("/proc/"):
            self._tampered(tamper.in_open(path, writing=True), call.thread)
        elif host := self._proxy.markers.host_reported_by(path):
            process = self._record.processes.of(call.thread)
            actor = Actor(process, self._record.notes.take(process, ("write", path), call.thread))
            self._record.events.add("remote-code", host, actor, self.name, detail="script")
        else:
            self._fsdiff.opened_for_writing(path, self._record.processes.of(call.thread), call.thread)

    def _address(self, call: Call, memory: Memory) -> None:
        if call.name == "connect":
            self._addressed(call, memory, call.args[1], None)
        else:
            self._addressed(call, memory, call.args[4], (call.args[1], call.args[2]))

    def _send_messages(self, call: Call, memory: Memory) -> None:
        for index in range(min(call.args[2], _MAX_MESSAGES) if call.name == "sendmmsg" else 1):
            address, _, pieces, count = memory.unpack(_MESSAGE, call.args[1] + index * _MESSAGE_STRIDE)
            if address:
                self._addressed(call, memory, address, memory.unpack("PN", pieces) if count else (0, 0))

    def _addressed(self, call: Call, memory: Memory, address: int, payload: tuple[int, ...] | None) -> None:
        """`payload` is where the data is and how long, for a call that sends."""
        destination = parse_address(memory.read(address, 24), sends=payload is not None)
        if not destination or not self._proxy.concerns(*destination):
            return
        fd = f"fd/{call.integer(0)}"
        descriptor = procfs.link(call.thread, fd)
        if not descriptor.startswith("socket:"):
            return
        protocol = os.getxattr(f"/proc/{call.thread}/{fd}", "system.sockprotoname")
        datagram = not protocol.startswith((b"TCP", b"MPTCP"))
        connects = call.name == "connect" and protocol.startswith((b"UDP", b"TCP"))
        if connects and (stand_in := self._proxy.stand_in(destination, datagram=datagram)):
            with contextlib.suppress(OSError):  # the call then fails, as it would have
                descriptor = _connect_instead(call, stand_in, protocol)
                destination, self._result = stand_in, 0
        self._proxy.addressed(call.thread, descriptor, destination, datagram=datagram, sends=payload is not None)
        # A query to a name server of the project's own choosing never arrives, so is read here.
        if payload and payload[1] and destination[1] == dns.PORT and not addresses.is_local(destination[0]):
            question = dns.parse_question(memory.read(payload[0], min(payload[1], 512)))
            if question and not addresses.stands_for_outside(destination[0]):
                self._proxy.looked_up(question.name, Actor(self._record.processes.of(call.thread)), self.name)


def _connect_instead(call: Call, stand_in: tuple[str, int], protocol: bytes) -> str:
    """Swap the caller's socket for one that leads to the stand-in, and return its name.

    A box has no route, so the call would fail, and nothing would show what the program meant to send.
    """
    assert call.replace_descriptor
    flags = int(str(procfs.number_after(procfs.read(f"/proc/{call.thread}/fdinfo/{call.integer(0)}"), b"flags:")), 8)
    is_ipv6 = b"v6" in protocol
    kind = socket.SOCK_DGRAM if protocol.startswith(b"UDP") else socket.SOCK_STREAM
    with socket.socket(socket.AF_INET6 if is_ipv6 else socket.AF_INET, kind) as substitute:
        substitute.settimeout(_CONNECT_SECONDS)  # the listener is this same thread's
        substitute.connect((f"::ffff:{stand_in[0]}", stand_in[1]) if is_ipv6 else stand_in)
        substitute.setblocking(not flags & os.O_NONBLOCK)
        call.replace_descriptor(substitute.fileno(), call.integer(0), flags & os.O_CLOEXEC)
        return f"socket:[{os.fstat(substitute.fileno()).st_ino}]"


def parse_address(raw: bytes, *, sends: bool) -> tuple[str, int] | None:
    """The host and port in a `struct sockaddr`, if it is an internet one."""
    family, port = int.from_bytes(raw[:2], sys.byteorder), int.from_bytes(raw[2:4], "big")
    # To connect to no family disconnects, but UDP sends to it as to IPv4.
    if (family == socket.AF_INET or (family == socket.AF_UNSPEC and sends)) and len(raw) >= 8:
        return socket.inet_ntoa(raw[4:8]), port
    if family == socket.AF_INET6 and len(raw) >= 24:
        return addresses.canonical(socket.inet_ntop(family, raw[8:24])), port
    return None
