"""Which process is at the other end of a socket that reached one of our listeners."""

from cujo_sensors import procfs
from cujo_sensors.events import Actor
from cujo_sensors.record import Record

_MAX_SOCKETS = 4096

Listener = tuple[str, int]


class Clients:
    def __init__(self, record: Record) -> None:
        self._record = record
        self._by_socket: dict[str, Actor] = {}
        self._latest: dict[Listener, Actor] = {}

    def expect(self, descriptor: str, listener: Listener, actor: Actor) -> None:
        """The kernel witness saw this socket, such as `socket:[123]`, addressed to a listener."""
        self._by_socket[descriptor] = self._latest[listener] = actor
        if len(self._by_socket) > _MAX_SOCKETS:
            del self._by_socket[next(iter(self._by_socket))]

    def identify(self, protocol: str, port: int, listener: Listener) -> Actor:
        """A client that has closed its socket already is taken for the last one that the kernel witness saw."""
        descriptor = _socket_at(protocol, port, listener[1])
        if actor := self._by_socket.get(descriptor):
            return actor
        if descriptor and (pid := procfs.holder(descriptor)):
            return Actor(self._record.processes.of(pid))
        return self._latest.get(listener, Actor())


def _socket_at(protocol: str, port: int, peer_port: int) -> str:
    ours, peers = b":%04X" % port, (b":%04X" % peer_port, b":0000")
    for table in (protocol, f"{protocol}6"):
        for line in procfs.read(f"/proc/net/{table}").splitlines():
            if ours in line:
                _, local, remote, *_, inode = line.split()[:10]
                if local.endswith(ours) and remote.endswith(peers) and inode != b"0":
                    return f"socket:[{inode.decode()}]"
    return ""
