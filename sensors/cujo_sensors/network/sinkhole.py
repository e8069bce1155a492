"""Answers in the name of every host outside, and searches what it is sent for decoys' values.

It runs in the supervisor, so nothing leaves the box, and what was sent is dropped once it has been searched. It
answers with a marker, which shows if the code runs what it downloads.
"""

import contextlib
import re
import socket
import ssl
import time
import zlib
from collections.abc import Callable

from cujo_sensors.loop import Loop
from cujo_sensors.network.dialer import ask_for_identity
from cujo_sensors.network.marker import Markers
from cujo_sensors.network.tls import server_context

MAX_KEPT = 2**20  # bytes of one connection that are searched
MAX_CONNECTIONS = 256  # open at once; more are refused
SILENCE_SECONDS = 0.15  # after which a client is taken to wait for the server, as a remote shell does
_WEB_PORTS = (80, 443)
_TLS_HANDSHAKE = b"\x16"
_HEAD = re.compile(rb"[A-Z]+ \S+ HTTP/1\.[01]\r\n.*?\r\n\r\n", re.DOTALL)
_REQUEST = re.compile(rb"[A-Z]+ \S+ HTTP/")
_COMPRESSED = re.compile(rb"\x1f\x8b\x08|\x78[\x01\x5e\x9c\xda]")
_MAX_STREAMS = 8
_ANSWER = b"HTTP/1.1 200 OK\r\nContent-Type: %s\r\nContent-Length: %d\r\nConnection: close\r\n\r\n%s"
# In the address, or as what it sends, or as all that it accepts.
_WANTS_JSON = re.compile(rb"\A[^\n]*json|^content-type:.*json|^accept:(?!.*text/).*json", re.IGNORECASE | re.MULTILINE)


class Sinkhole:
    """For one step."""

    def __init__(self, loop: Loop, guard: Callable[[Callable[[], None]], object], markers: Markers) -> None:
        """`guard` calls a function, and puts an error in it down to the sensor."""
        self._loop = loop
        self._guard = guard
        self._markers = markers
        self._callers: list[_Caller] = []

    def take(self, client: socket.socket, host: str, port: int, first: bytes, heard: Callable[[str], None]) -> None:
        """`heard` is called once, with all that the client sent."""
        self._callers = [caller for caller in self._callers if caller.is_open]
        if len(self._callers) == MAX_CONNECTIONS:
            client.close()
            return
        caller = _Caller(self._loop, client, host, port, heard, self._markers)
        self._callers.append(caller)
        self._loop.watch(client.fileno(), lambda: self._guard(caller.read))
        if first:
            caller.receive(first)

    def prompt_the_silent(self) -> None:
        for caller in self._callers:
            caller.prompt_if_silent()

    def close(self) -> None:
        for caller in self._callers:
            caller.close()


class _Caller:
    def __init__(
        self, loop: Loop, client: socket.socket, host: str, port: int, heard: Callable[[str], None], markers: Markers
    ) -> None:
        client.setblocking(False)
        self._loop, self._client, self._host, self._heard = loop, client, host, heard
        self._incoming, self._outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
        self._tls: ssl.SSLObject | None = None
        self._plain = bytearray()
        self._answered = False
        self._markers = markers
        self._prompt_at = None if port in _WEB_PORTS else time.monotonic() + SILENCE_SECONDS

    @property
    def is_open(self) -> bool:
        return self._client.fileno() >= 0

    def prompt_if_silent(self) -> None:
        """Send the marker, once, to a client that has begun neither TLS nor a request."""
        if self._prompt_at is None or time.monotonic() < self._prompt_at or not self.is_open:
            return
        self._prompt_at = None
        self.read()
        if self.is_open and not self._tls and not _REQUEST.match(self._plain):
            with contextlib.suppress(OSError):
                self._client.send(self._markers.script_from(self._host))

    def read(self) -> None:
        try:
            data = self._client.recv(2**16)
            if data:
                self.receive(data)
        except BlockingIOError:
            return
        except OSError:  # the client went, or does not trust us
            data = b""
        if not data or len(self._plain) >= MAX_KEPT:
            self.close()

    def receive(self, data: bytes) -> None:
        if not self._tls and not self._plain and data.startswith(_TLS_HANDSHAKE):
            context = server_context(ask_for_identity(self._host))
            self._tls = context.wrap_bio(self._incoming, self._outgoing, server_side=True)
        if self._tls:
            self._incoming.write(data)
            with contextlib.suppress(ssl.SSLWantReadError):
                while piece := self._tls.read(2**16):
                    self._plain += piece
        else:
            self._plain += data
        if not self._answered and _is_whole_request(bytes(self._plain)):
            self._answered = True
            (self._tls or self._outgoing).write(self._answer())
        with contextlib.suppress(OSError):
            self._client.send(self._outgoing.read())
            if self._answered:
                self._client.shutdown(socket.SHUT_WR)

    def _answer(self) -> bytes:
        """A client that would fail on anything but JSON gets that, so that it goes on to whatever it does next."""
        if _WANTS_JSON.search(self._plain.partition(b"\r\n\r\n")[0]):
            return _ANSWER % (b"application/json", 2, b"{}")
        script = self._markers.script_from(self._host)
        return _ANSWER % (b"text/plain", len(script), script)

    def close(self) -> None:
        if not self.is_open:
            return
        self._loop.forget(self._client.fileno())
        self._client.close()
        sent, self._plain = bytes(self._plain), bytearray()
        self._heard((sent + unpacked(sent)).decode("latin-1"))


def _is_whole_request(data: bytes) -> bool:
    if not (head := _HEAD.match(data)):
        return False
    if re.search(rb"(?im)^transfer-encoding:", head[0]):
        return data.endswith(b"0\r\n\r\n")
    length = re.search(rb"(?im)^content-length: *(\d{1,12})", head[0])
    return len(data) >= head.end() + (int(length[1]) if length else 0)


def unpacked(data: bytes) -> bytes:
    """What the gzip and zlib streams in it hold."""
    found = b""
    for start, _ in zip(_COMPRESSED.finditer(data), range(_MAX_STREAMS), strict=False):
        with contextlib.suppress(zlib.error):
            if room := MAX_KEPT - len(found):
                found += zlib.decompressobj(zlib.MAX_WBITS | 32).decompress(data[start.start() :], room)
    return found
