"""Takes an accepted connection to where it wants to go: through the gateway, or straight to the box's own servers."""

import contextlib
import socket
from collections.abc import Callable

from cujo_sensors.layout import GATEWAY_SOCKET
from cujo_sensors.loop import Loop
from cujo_sensors.network import addresses, proxy_protocol
from cujo_sensors.network.tunnel import Tunnel
from cujo_sensors.sensor import Sensor

Tally = Callable[[int, int], None]  # bytes sent and received
_CONNECT_SECONDS = 1
_IDENTITY_SECONDS = 20


class Dialer:
    def __init__(self, loop: Loop, sensor: Sensor) -> None:
        self._loop = loop
        self._sensor = sensor
        self._waiting: set[socket.socket] = set()
        self._tunnels: set[Tunnel] = set()

    def read_head(self, connection: socket.socket, then: Callable[[bytes, bytes], None]) -> None:
        """Call `then` with an HTTP head and what followed it. The head is empty if none came."""
        received = bytearray()

        def read() -> None:
            try:
                piece = connection.recv(proxy_protocol.MAX_HEAD)
            except BlockingIOError:
                return
            except OSError:
                piece = b""
            searched = max(len(received) - 3, 0)
            received.extend(piece)
            end = proxy_protocol.END_OF_HEAD.search(received, searched)
            if end or not piece or len(received) > proxy_protocol.MAX_HEAD:
                self._loop.forget(connection.fileno())
                then(*((bytes(received[: end.start()]), bytes(received[end.end() :])) if end else (b"", b"")))

        connection.setblocking(False)
        self._waiting.add(connection)
        self._loop.watch(connection.fileno(), lambda: self._sensor.attempt(read))

    def dial(
        self,
        client: socket.socket,
        host: str,
        port: int,
        first: bytes,
        tally: Tally,
        *,
        greet: bool,
        outward: bool = False,
    ) -> None:
        """`first` goes to the server ahead of the client's bytes. With `greet`, the client is told when to speak.

        With `outward`, a loopback address is the host's.
        """
        local = addresses.is_local(host) and not outward
        self._waiting.add(client)
        try:
            server = _connect_locally(host, port) if local else _ask_gateway(host, port)
        except OSError:
            self.refuse(client, "502 Bad Gateway" if greet or first else "")
            return

        def join() -> None:
            if greet:
                _tell(client, "200 Connection established")
            self._waiting -= {client, server}
            self._tunnels.add(Tunnel(self._loop, client, server, first, closed))

        def closed(tunnel: Tunnel) -> None:
            self._tunnels.discard(tunnel)
            tally(tunnel.sent, tunnel.received)

        def answered(head: bytes, _: bytes) -> None:
            if proxy_protocol.is_success(head):
                join()
            else:
                self._drop(server)
                self.refuse(client, "403 Forbidden" if greet or first else "")

        if local:
            join()
        else:
            self.read_head(server, answered)

    def hand_over(self, client: socket.socket, *, greet: bool) -> None:
        """To whoever answers it in the box."""
        self._waiting.discard(client)
        if greet:
            _tell(client, "200 Connection established")

    def refuse(self, client: socket.socket, status: str) -> None:
        if status:
            _tell(client, status)
        self._drop(client)

    def hang_up(self) -> None:
        for tunnel in list(self._tunnels):
            tunnel.close()
        for connection in list(self._waiting):
            self._drop(connection)

    def _drop(self, connection: socket.socket) -> None:
        self._waiting.discard(connection)
        self._loop.forget(connection.fileno())
        connection.close()


def ask_for_identity(host: str) -> str:
    """A key and a certificate for this host, which the box trusts. The gateway gives them only for a sinkhole."""
    request = proxy_protocol.connect_request(host, 443).replace(b"CONNECT", b"CERTIFY", 1)
    with _connect(socket.AF_UNIX, GATEWAY_SOCKET, request) as gateway, gateway.makefile() as answer:
        gateway.settimeout(_IDENTITY_SECONDS)
        return answer.read()


def _tell(client: socket.socket, status: str) -> None:
    with contextlib.suppress(OSError):
        client.send(proxy_protocol.response(status))


def _connect_locally(host: str, port: int) -> socket.socket:
    # Never by name: the resolver is this same thread.
    address = "::1" if ":" in host else host if host.replace(".", "").isdigit() else addresses.LOOPBACK
    return _connect(socket.AF_INET6 if ":" in address else socket.AF_INET, (address, port), b"")


def _ask_gateway(host: str, port: int) -> socket.socket:
    return _connect(socket.AF_UNIX, GATEWAY_SOCKET, proxy_protocol.connect_request(host, port))


def _connect(family: int, address: str | tuple[str, int], opening: bytes) -> socket.socket:
    server = socket.socket(family)
    try:
        # Not settimeout: a non-blocking Unix socket fails at once when the gateway's backlog is full.
        server.setsockopt(socket.SOL_SOCKET, socket.SO_SNDTIMEO, _CONNECT_SECONDS.to_bytes(16, "little"))
        server.connect(address)
        server.sendall(opening)
    except OSError:
        server.close()
        raise
    return server
