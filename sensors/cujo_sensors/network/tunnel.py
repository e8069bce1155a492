"""Carries bytes between a client and the far end, counting them and keeping none."""

import contextlib
import select
import socket
from collections.abc import Callable

from cujo_sensors.loop import Loop

_CHUNK = 2**17


class _End:
    def __init__(self, connection: socket.socket, unsent: bytes) -> None:
        connection.setblocking(False)
        self.socket = connection
        self.unsent = unsent
        self.read = 0
        self.open = True  # it may still send us something


class Tunnel:
    def __init__(
        self, loop: Loop, client: socket.socket, server: socket.socket, first: bytes, closed: Callable[["Tunnel"], None]
    ) -> None:
        """`first` is what the client has sent already."""
        self._loop = loop
        self._closed = closed
        self._client, self._server = _End(client, b""), _End(server, first)
        self._client.read = len(first)
        self._wait()

    @property
    def sent(self) -> int:
        return self._client.read

    @property
    def received(self) -> int:
        return self._server.read

    def close(self) -> None:
        for end in (self._client, self._server):
            self._loop.forget(end.socket.fileno())
            end.socket.close()
        self._closed(self)

    def _move(self) -> None:
        try:
            _pass(self._client, self._server)
            _pass(self._server, self._client)
        except OSError:
            self.close()
        else:
            (self._wait if self._client.open or self._server.open else self.close)()

    def _wait(self) -> None:
        """An end is read only when the other has taken all of the last piece, so memory stays flat."""
        for end, other in ((self._client, self._server), (self._server, self._client)):
            events = (select.EPOLLIN if end.open and not other.unsent else 0) | (select.EPOLLOUT if end.unsent else 0)
            if events:
                self._loop.watch(end.socket.fileno(), self._move, events)
            else:
                self._loop.forget(end.socket.fileno())


def _pass(source: _End, sink: _End) -> None:
    with contextlib.suppress(BlockingIOError):
        if source.open and not sink.unsent:
            sink.unsent = source.socket.recv(_CHUNK)
            source.read += len(sink.unsent)
            if not sink.unsent:
                source.open = False
                sink.socket.shutdown(socket.SHUT_WR)
        if sink.unsent:
            sink.unsent = sink.unsent[sink.socket.send(sink.unsent) :]
