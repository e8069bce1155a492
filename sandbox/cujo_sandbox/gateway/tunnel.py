"""One connection from a box, to a host that is no registry, as a mitmproxy layer. It passes unread.

mitmproxy's addon hooks let a connection through when they raise. A layer that raises opens nothing.
The order matters:
1. The CONNECT request is checked against the policy.
2. The TLS hello must name the same host, or an allowed name would open every site that shares its address.
3. Only now is the name looked up, once, and the tunnel goes to an address from that answer. Behind a company's proxy
   it goes to the name, which may resolve only there.
"""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from mitmproxy.connection import Client, ConnectionState, Server
from mitmproxy.net.http.http1 import read_request_head
from mitmproxy.options import Options
from mitmproxy.proxy import commands, events
from mitmproxy.proxy.context import Context
from mitmproxy.proxy.layer import CommandGenerator
from mitmproxy.proxy.layers import TCPLayer
from mitmproxy.proxy.layers.tls import parse_client_hello
from mitmproxy.proxy.server import ConnectionHandler, ConnectionIO

from cujo_sandbox.gateway.ledger import Attempt
from cujo_sandbox.gateway.outer_proxy import open_through, proxy_for
from cujo_sandbox.gateway.policy import EgressPolicy, Endpoint, is_name, is_public, normalise
from cujo_sandbox.gateway.upstream import resolve

if TYPE_CHECKING:
    from cujo_sandbox.reports import Cause

MAX_OPENING = 2**15  # bytes of a request's head, or of a TLS hello
MAX_ADDRESSES = 4
_OPTIONS = Options()


@dataclass
class ResolveHook(commands.StartHook):  # type: ignore[no-untyped-call]
    host: str
    addresses: list[str] = field(default_factory=list)


class Tunnel(TCPLayer):
    def __init__(self, context: Context, policy: EgressPolicy, attempt: Attempt) -> None:
        super().__init__(context, ignore=True)
        self._policy = policy
        self._attempt = attempt
        self._opening = b""
        self._public_only = True
        self._stage: Callable[[], CommandGenerator[None]] | None = self._read_request
        self._handle_event = self._on_event

    @property
    def connecting(self) -> bool:
        return self._paused is not None

    @property
    def proxy(self) -> str | None:
        return proxy_for(Endpoint(self._attempt.host, self._attempt.port))

    def _on_event(self, event: events.Event) -> CommandGenerator[None]:
        if isinstance(event, events.Start):
            return
        if not self._stage:
            if isinstance(event, events.DataReceived) and event.connection is self.context.client:
                self._attempt.sent += len(event.data)
            elif isinstance(event, events.DataReceived):
                self._attempt.received += len(event.data)
            yield from self.relay_messages(event)
        elif isinstance(event, events.DataReceived):
            self._opening += event.data
            yield from self._stage()
        else:
            yield from self._end()

    def _read_request(self) -> CommandGenerator[None]:
        head, complete, rest = self._opening.partition(b"\r\n\r\n")
        if not complete and len(head) <= MAX_OPENING:
            return
        try:
            request = read_request_head(head.splitlines())
            self._attempt.host, self._attempt.port = normalise(request.host), request.port
        except (ValueError, IndexError):
            request = None
        if not (request and complete and request.method == "CONNECT"):
            self._attempt.host = self._attempt.host or "(malformed request)"
            yield from self._refuse("malformed", "not a CONNECT request", b"400 Bad Request")
        elif permit := self._policy.permit(self._attempt.host, self._attempt.port):
            self._attempt.allowed, self._public_only, self._opening = True, permit.public_only, rest
            yield commands.SendData(self.context.client, b"HTTP/1.1 200 Connection established\r\n\r\n")
            self._stage = self._read_hello if permit.tls else self._connect
            yield from self._stage()
        else:
            yield from self._refuse("not-allowed", "not an allowed host", b"403 Forbidden")

    def _read_hello(self) -> CommandGenerator[None]:
        try:
            hello = parse_client_hello(self._opening)
        except ValueError:
            yield from self._refuse("not-tls", "not TLS")
            return
        if not hello:
            if len(self._opening) > MAX_OPENING:
                yield from self._refuse("not-tls", "the TLS hello is too long")
        # A client names no host when it connects to an address.
        elif normalise(hello.sni or "") == (self._attempt.host if is_name(self._attempt.host) else ""):
            yield from self._connect()
        else:
            self._attempt.refuse_other_name(hello.sni)
            yield from self._end()

    def _connect(self) -> CommandGenerator[None]:
        lookup = ResolveHook(self._attempt.host)
        yield lookup
        if self._public_only and not all(map(is_public, lookup.addresses)):
            yield from self._refuse("not-public", "it resolves to an address that is not public")
            return
        addresses = [self._attempt.host] if self.proxy else lookup.addresses
        for address in addresses[:MAX_ADDRESSES]:
            self.context.server = Server(address=(address, self._attempt.port))
            if not (yield commands.OpenConnection(self.context.server)):
                self._stage = None
                yield from self._on_event(events.DataReceived(self.context.client, self._opening))
                return
        self._attempt.cause = "unreachable" if addresses else "unresolved"
        refusal = "the proxy did not connect to it" if self.proxy else "it did not accept the connection"
        self._attempt.reason = refusal if addresses else "it does not resolve"
        yield from self._end()

    def _refuse(self, cause: "Cause", reason: str, status: bytes = b"") -> CommandGenerator[None]:
        self._attempt.refuse(cause, reason)
        if status:
            yield commands.SendData(self.context.client, b"HTTP/1.1 %s\r\nContent-Length: 0\r\n\r\n" % status)
        yield from self._end()

    def _end(self) -> CommandGenerator[None]:
        self._handle_event = self.done
        yield commands.CloseConnection(self.context.client)


class TunnelHandler(ConnectionHandler):
    """mitmproxy's I/O for one tunnel."""

    def __init__(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, policy: EgressPolicy, attempt: Attempt
    ) -> None:
        client = Client(peername=("box", 0), sockname=("gateway", 0), state=ConnectionState.OPEN)
        context = Context(client, _OPTIONS)
        super().__init__(context)
        self.transports[client] = ConnectionIO(reader=reader, writer=writer)
        self.layer = self._tunnel = Tunnel(context, policy, attempt)
        self._settled = asyncio.Event()
        self._writer = writer

    async def handle_hook(self, hook: commands.StartHook) -> None:
        if isinstance(hook, ResolveHook):
            hook.addresses = await resolve(hook.host)

    async def open_connection(self, command: commands.OpenConnection) -> None:
        server, proxy = command.connection, self._tunnel.proxy
        if not (proxy and server.address):
            await super().open_connection(command)
            return
        try:
            reader, writer = await open_through(proxy, Endpoint(*server.address))
        except (OSError, ValueError):
            await self.server_event(events.OpenConnectionCompleted(command, "the proxy did not connect"))
            return
        server.state = ConnectionState.OPEN
        self.transports[server] = ConnectionIO(asyncio.current_task(), reader, writer)
        await self.server_event(events.OpenConnectionCompleted(command, None))
        await self.handle_connection(server)

    async def server_event(self, event: events.Event) -> None:
        await super().server_event(event)
        if self._tunnel.connecting:
            self._settled.clear()
        else:
            self._settled.set()

    async def drain_writers(self) -> None:
        # mitmproxy calls this between reads. A layer that is connecting would queue them without limit.
        await self._settled.wait()
        await super().drain_writers()  # type: ignore[no-untyped-call]

    def hang_up(self) -> None:
        self._writer.transport.abort()
        for connection in self.transports.values():
            if connection.handler:
                connection.handler.cancel()
