"""Which process is at the other end of a socket that reached one of our listeners."""

from collections import deque

from cujo_sensors.evidence.events import Actor
from cujo_sensors.evidence.record import Record
from cujo_sensors.kernel import procfs

_MAX_SOCKETS = 1024

Listener = tuple[str, int]


class Clients:
    def __init__(self, record: Record) -> None:
        self._record = record
        self._by_socket: dict[str, Actor] = {}
        self._due: dict[tuple[str, Listener], deque[Actor]] = {}

    def expect(self, protocol: str, listener: Listener, descriptor: str, actor: Actor) -> None:
        """The kernel witness saw this socket, such as `socket:[123]`, addressed to a listener."""
        self._by_socket[descriptor] = actor
        if len(self._by_socket) > _MAX_SOCKETS:
            del self._by_socket[next(iter(self._by_socket))]
        if (protocol, listener) in self._due or len(self._due) < _MAX_SOCKETS:
            self._due.setdefault((protocol, listener), deque(maxlen=_MAX_SOCKETS)).append(actor)

    def identify(self, protocol: str, listener: Listener, port: int) -> Actor:
        """A client that has closed its socket already is taken for the last one that was expected."""
        due = self._due.get((protocol, listener), deque())
        # Reading the kernel's table of connections takes milliseconds, so it is read only to choose.
        actor = due[0] if len(set(due)) == 1 else self._owner(_socket_at(protocol, port, listener[1]))
        actor = actor or (due[-1] if due else Actor())
        # A stream arrives once; a datagram socket may send again.
        if protocol == "tcp" and actor in due:
            due.remove(actor)
        return actor

    def _owner(self, descriptor: str) -> Actor | None:
        if not descriptor or descriptor in self._by_socket:
            return self._by_socket.get(descriptor)
        pid = procfs.holder(descriptor)
        return Actor(self._record.processes.of(pid)) if pid else None


def _socket_at(protocol: str, port: int, peer_port: int) -> str:
    ours, peers = b":%04X" % port, (b":%04X" % peer_port, b":0000")
    for table in (protocol, f"{protocol}6"):
        for line in procfs.read(f"/proc/net/{table}").splitlines():
            if ours in line:
                _, local, remote, *_, inode = line.split()[:10]
                if local.endswith(ours) and remote.endswith(peers) and inode != b"0":
                    return f"socket:[{inode.decode()}]"
    return ""
