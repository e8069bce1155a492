"""One connection from a box to a registry. The gateway is the server: it reads each request, and makes its own.

The registry is the one that the connection was opened for, whatever a request's headers say.
"""

import asyncio
import re
import socket
import ssl
from pathlib import Path
from urllib.parse import urljoin

import aiohttp
from aiohttp import web

from cujo_sandbox.gateway.archives import Archives
from cujo_sandbox.gateway.authority import Authority
from cujo_sandbox.gateway.downloads import CHUNK, KEPT_HEADERS
from cujo_sandbox.gateway.ledger import Attempt, Ledger
from cujo_sandbox.gateway.policy import Endpoint, is_name, normalise
from cujo_sandbox.gateway.service import Service
from cujo_sandbox.gateway.shelf import Shelf, send
from cujo_sandbox.gateway.sites import Site, package_request, without_credentials
from cujo_sandbox.gateway.upstream import Upstream
from cujo_sensors.network.tls import server_context

MAX_QUERY = 2**23  # bytes in the body of a POST that stores nothing
_WRITES = ("POST", "PUT", "PATCH", "DELETE")
# No `Authorization` or `Cookie`: a box has no account of its own with a registry.
_REQUEST_HEADERS = (
    *("Accept", "Accept-Encoding", "Cache-Control", "Content-Encoding", "Content-Type", "User-Agent"),
    *("If-Modified-Since", "If-None-Match", "If-Range", "Range"),
)
_RESPONSE_HEADERS = (*KEPT_HEADERS, "Accept-Ranges", "Age", "Cache-Control", "Content-Range", "Retry-After", "Vary")


class Mirror:
    """What all boxes of one sandbox share."""

    def __init__(self, service: Service) -> None:
        self.authority = Authority.load(service.authority_key)
        self.upstream = Upstream(service.trusted)
        archives = Archives(Path(service.archives), service.archive_bytes) if service.archives else None
        self.shelf = Shelf(archives, self.upstream) if archives else None
        self._identities: dict[str, str] = {}

    def identity(self, host: str) -> str:
        if host not in self._identities:
            self._identities[host] = self.authority.issue(host)
        return self._identities[host]


class Connection(web.RequestHandler):
    def __init__(self, mirror: Mirror, service: Service, endpoint: Endpoint, attempt: Attempt, ledger: Ledger) -> None:
        loop = asyncio.get_running_loop()
        server = web.Server(self._answer, handler_cancellation=True)
        super().__init__(server, loop=loop, auto_decompress=False)
        self._mirror, self._service, self._endpoint = mirror, service, endpoint
        self._attempt, self._ledger = attempt, ledger
        self._lost = asyncio.Event()

    async def serve(self, client: socket.socket) -> None:
        context = None
        if self._endpoint.tls:
            context = server_context(self._mirror.identity(self._endpoint.host))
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
        path = request.rel_url.raw_path_qs
        is_query = request.method == "POST" and any(
            re.fullmatch(site.paths.queries, path) for site in self._service.sites
        )
        if not path.startswith("/") or not (is_query or request.method in ("GET", "HEAD")):
            return self._refuse(request.method, request.rel_url.raw_path)
        try:
            return await self._read(request, self._endpoint.origin + path)
        except (OSError, ValueError, aiohttp.ClientError) as error:
            if not request.transport or request.transport.is_closing():
                return web.Response(status=502)  # it is the box that went
            if isinstance(error, aiohttp.ClientConnectorDNSError):
                self._note(Attempt(allowed=True, cause="unresolved", reason="it does not resolve"))
            else:
                self._note(Attempt(allowed=True, cause="unreachable", reason=_failure(error)))
            if request.writer.output_size:
                request.transport.close()  # so that half an answer does not pass for a whole one
            return web.Response(status=502)
        finally:
            self._attempt.received += request.writer.output_size

    def _refuse(self, method: str, path: str) -> web.Response:
        if method in _WRITES:
            self._note(Attempt(cause="write", reason="a box may only read from a registry", request=f"{method} {path}"))
        return web.Response(status=405, text="This registry is read-only here.\n", headers={"Allow": "GET, HEAD"})

    async def _read(self, request: web.BaseRequest, url: str) -> web.StreamResponse:
        mirror, service = self._mirror, self._service
        headers = {name: request.headers[name] for name in _REQUEST_HEADERS if name in request.headers}
        package = package_request(url, service.sites)
        if not (package and package.is_archive):
            body = await request.clone(client_max_size=MAX_QUERY).read() if request.method == "POST" else None
            response = await mirror.upstream.ask(service, request.method, url, headers, body)
        elif mirror.shelf and (kept := await mirror.shelf.answer(request, url, package.site, service)) is not None:
            return kept
        else:
            response = await mirror.upstream.follow(service, request.method, url, headers)
        async with response:
            self._note_status(response.status, package.site if package else None)
            passed = {name: response.headers[name] for name in _RESPONSE_HEADERS if name in response.headers}
            if location := response.headers.get("Location"):
                target, mark, query = urljoin(url, location).partition("?")
                passed["Location"] = "".join([without_credentials(target) or "", mark, query])
            return await send(request, response.status, passed, response.content.iter_chunked(CHUNK))

    def _note_status(self, status: int, site: Site | None) -> None:
        # Some registries deny that a private package exists.
        if status in (401, 403, 404) and site and site.has_login and not site.is_logged_in:
            self._note(Attempt(allowed=True, cause="login-withheld", reason="this scan may not use its login"))
        elif status in (401, 403) and site and site.is_logged_in:
            self._note(Attempt(allowed=True, cause="login-needed", reason="it refused Cujo's login"))
        elif status == 401:
            self._note(Attempt(allowed=True, cause="login-needed", reason="it wants a login"))
        elif status >= 500 or status == 429:
            self._note(Attempt(allowed=True, cause="unreachable", reason=f"it answered with status {status}"))

    def _note(self, attempt: Attempt) -> None:
        attempt.host, attempt.port = self._endpoint.host, self._endpoint.port
        self._ledger.add(attempt)


def _failure(error: Exception) -> str:
    """In our own words: a library's may quote a signed address."""
    if isinstance(error, aiohttp.ClientSSLError):
        return "its certificate is not trusted"
    if isinstance(error, aiohttp.ClientConnectorError):
        return "it did not accept the connection"
    return "its answer broke off, or led to a host that cannot be used"
