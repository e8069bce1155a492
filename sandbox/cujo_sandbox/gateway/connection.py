"""One connection from a box to a registry. The gateway is the server: it reads each request, and makes its own.

The registry is the one that the connection was opened for, whatever a request's headers say.
"""

import asyncio
import socket
import ssl

from aiohttp import web

from cujo_sandbox.gateway.ledger import Attempt
from cujo_sandbox.gateway.policy import Endpoint, is_name, normalise
from cujo_sandbox.gateway.relay import Errands, Relay
from cujo_sandbox.gateway.sites import is_query
from cujo_sensors.network.tls import server_context

_WRITES = ("POST", "PUT", "PATCH", "DELETE")


class Connection(web.RequestHandler):
    def __init__(self, errands: Errands, endpoint: Endpoint, attempt: Attempt) -> None:
        loop = asyncio.get_running_loop()
        server = web.Server(self._answer, handler_cancellation=True)
        super().__init__(server, loop=loop, auto_decompress=False)
        self._errands, self._endpoint, self._attempt = errands, endpoint, attempt
        self._relay: Relay | None = None  # of the latest request
        self._lost = asyncio.Event()

    async def serve(self, client: socket.socket) -> None:
        context = None
        if self._endpoint.tls:
            context = server_context(self._errands.mirror.identity(self._endpoint.host))
            context.sni_callback = lambda _connection, name, _context: self._check_name(name)
        try:
            transport, _ = await asyncio.get_running_loop().connect_accepted_socket(lambda: self, client, ssl=context)
        except ssl.SSLError as error:
            if self._attempt.allowed and "ALERT" in str(error.reason):
                self._attempt.cause = "unreachable"
                self._attempt.reason = "a program did not trust the gateway's certificate, which SSL_CERT_FILE names"
            elif self._attempt.allowed:
                self._attempt.refuse("not-tls", "not TLS")
            return
        try:
            await self._lost.wait()
        finally:
            transport.abort()
            if self._relay:
                self._relay.hang_up()

    def _check_name(self, name: str | None) -> int | None:
        # A client names no host when it connects to an address.
        if normalise(name or "") == (self._endpoint.host if is_name(self._endpoint.host) else ""):
            return None
        self._attempt.refuse_other_name(name)
        return 112  # TLS's alert for a name that is not recognised

    def data_received(self, data: bytes) -> None:
        self._attempt.sent += len(data)
        super().data_received(data)

    def connection_lost(self, exc: BaseException | None) -> None:
        super().connection_lost(exc)
        self._lost.set()

    async def _answer(self, request: web.BaseRequest) -> web.StreamResponse:
        path, method = request.rel_url.raw_path_qs, request.method
        url = self._endpoint.origin + path
        if path.startswith("/") and (
            method in ("GET", "HEAD")
            or (method == "POST" and is_query(url, request.content_type, self._errands.service.sites))
        ):
            self._relay = Relay(self._errands, request, url)
            try:
                return await self._relay.answer()
            finally:
                self._attempt.received += request.writer.output_size
        if method in _WRITES:
            write = Attempt(self._endpoint.host, self._endpoint.port, request=f"{method} {request.rel_url.raw_path}")
            write.refuse("write", "a box may only read from a registry")
            self._errands.ledger.add(write)
        return web.Response(status=405, text="This registry is read-only here.\n", headers={"Allow": "GET, HEAD"})
