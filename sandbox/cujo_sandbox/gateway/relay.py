"""One read from a registry, made for a box. What goes wrong with it is put on record by the gateway's own sight."""

import time
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import TYPE_CHECKING
from urllib.parse import urljoin

import aiohttp
from aiohttp import web

from cujo_sandbox.gateway.downloads import CHUNK, KEPT_HEADERS
from cujo_sandbox.gateway.inspection import START_BYTES, Ending, decoded, has_sign
from cujo_sandbox.gateway.ledger import Attempt, Ledger
from cujo_sandbox.gateway.mirror import Mirror
from cujo_sandbox.gateway.policy import EgressPolicy, endpoint_of
from cujo_sandbox.gateway.service import Service
from cujo_sandbox.gateway.sites import PackageRequest, is_private, package_request, without_credentials
from cujo_sandbox.gateway.upstream import service_for_link

if TYPE_CHECKING:
    from cujo_sandbox.reports import Cause

MAX_QUERY = 2**23  # bytes in the body of a POST that stores nothing
MAX_REWRITTEN = 2**27  # bytes of a page whose links or tokens are replaced
# No `Authorization` or `Cookie`: a box has no account of its own with a registry.
_REQUEST_HEADERS = (
    *("Accept", "Accept-Encoding", "Cache-Control", "Content-Encoding", "Content-Type", "Git-Protocol", "User-Agent"),
    *("If-Modified-Since", "If-None-Match", "If-Range", "Range"),
)
_RESPONSE_HEADERS = (*KEPT_HEADERS, "Accept-Ranges", "Age", "Cache-Control", "Content-Range", "Retry-After", "Vary")
_REFUSALS = (402, 403, 407, 408, 423, 451)  # of a package that may well exist


@dataclass(frozen=True)
class Errands:
    """What the relays of one step share."""

    mirror: Mirror
    service: Service
    policy: EgressPolicy
    ledger: Ledger


class Relay:
    def __init__(self, errands: Errands, request: web.BaseRequest, url: str) -> None:
        self._errands, self._request, self._url = errands, request, url
        self._package = package_request(url, errands.service.sites)
        self._sign = self._package.sign if self._package else errands.ledger.redirected.get(url)
        self._silent_since: float | None = time.monotonic()  # None while it is not the registry's turn

    async def answer(self) -> web.StreamResponse:
        request = self._request
        if is_private(self._url, self._errands.service.sites):
            self._note("private", "it is not asked for a package that is marked as private")
            return web.Response(status=403, text="This package is marked as private, so the registry is not asked.\n")
        try:
            response = await self._read()
        except (OSError, ValueError, aiohttp.ClientError) as error:
            if not request.transport or request.transport.is_closing():
                return web.Response(status=502)  # it is the box that went
            self._note(*_failure(error))
            if request.writer.output_size:
                request.transport.close()  # so that half an answer does not pass for a whole one
            response = web.Response(status=502)
        self._silent_since = None
        return response

    def hang_up(self) -> None:
        """Called when the box has gone. Its client may have less patience with a silent registry than the gateway."""
        if self._silent_since is not None:
            stalled = self._row("unreachable", "it stopped answering")
            self._errands.ledger.note_silence(self._url, time.monotonic() - self._silent_since, stalled)

    async def _read(self) -> web.StreamResponse:
        request, package, url = self._request, self._package, self._url
        mirror, service = self._errands.mirror, self._errands.service
        headers = {name: request.headers[name] for name in _REQUEST_HEADERS if name in request.headers}
        if self._sign is not None:  # the gateway must be able to read the answer
            headers["Accept-Encoding"] = "gzip" if "gzip" in headers.get("Accept-Encoding", "") else "identity"
        if package and package.is_archive:
            if target := mirror.links.target(url, service):
                url, service = target, await service_for_link(service, url, target)
            if mirror.shelf:
                async with mirror.shelf.answer(request, url, package, service) as kept:
                    if kept:
                        return await self._deliver(*kept)
            response = await mirror.upstream.follow(service, request.method, url, headers)
        else:
            if package:
                headers.pop("Range", None)  # a token could be read in halves, neither of which is masked
            body = None
            if request.method == "POST":
                self._silent_since = None
                body = await request.clone(client_max_size=MAX_QUERY).read()
                self._silent_since = time.monotonic()
            response = await mirror.upstream.ask(service, request.method, url, headers, body)
        async with response:
            passed = {name: response.headers[name] for name in _RESPONSE_HEADERS if name in response.headers}
            if location := response.headers.get("Location"):
                passed["Location"] = self._redirect(urljoin(str(response.url), location))
                if not passed["Location"]:
                    return web.Response(status=502)
            return await self._deliver(response.status, passed, response.content.iter_chunked(CHUNK))

    def _redirect(self, location: str) -> str:
        """Where the box is sent. Nowhere, if it would be refused there and then be blamed for trying."""
        address, mark, query = location.partition("?")
        public = without_credentials(address) or ""
        target = f"{public}{mark}{query}"
        if self._package:
            target = self._package.site.masked(target)
        if self._sign is None:
            return target
        host, port, _ = endpoint = endpoint_of(public)
        if endpoint not in self._errands.service.served and not self._errands.policy.permit(host, port):
            self._note("unreachable", f"it redirects to {host[:100] or 'no host'}, which a box may not reach")
            return ""
        self._errands.ledger.note_redirect(target, self._sign)
        return target

    async def _deliver(self, status: int, headers: dict[str, str], pieces: AsyncIterator[bytes]) -> web.StreamResponse:
        """Sends an answer on, having noted first what is wrong with it: a client may hang up at its first bytes."""
        package, has_body = self._package, self._request.method != "HEAD"
        is_inspected = status == 200 and has_body and self._sign is not None
        if has_body and status != 304:
            self._errands.ledger.note_answer(self._url)
        pieces = self._watched(pieces, Ending(headers) if is_inspected else None)
        start = await _at_least(START_BYTES, pieces) if is_inspected else b""
        is_false = is_inspected and not has_sign(start, headers, self._sign or "")
        if trouble := self._trouble(status, is_false):
            self._note(*trouble)
        if package and has_body and _is_rewritten(package, status, is_false):
            body = start + await _at_least(MAX_REWRITTEN, pieces)
            headers, start = self._rewritten(package, headers, body, is_page=is_inspected and not is_false)
        return await _send(self._request, status, headers, start, pieces)

    async def _watched(self, pieces: AsyncIterator[bytes], ending: Ending | None) -> AsyncIterator[bytes]:
        self._silent_since = time.monotonic()
        async for piece in pieces:
            self._silent_since = None
            if ending:
                ending.feed(piece)
            yield piece
            self._silent_since = time.monotonic()
        self._silent_since = None
        if ending and ending.is_cut_off:
            self._note("unreachable", "its answer broke off")

    def _rewritten(
        self, package: PackageRequest, headers: dict[str, str], body: bytes, is_page: bool
    ) -> tuple[dict[str, str], bytes]:
        if len(body) >= MAX_REWRITTEN:
            raise ValueError("the page is too long")
        page = original = decoded(body, headers, MAX_REWRITTEN).decode("latin-1")
        if is_page and package.site.paths.has_links:
            page = self._errands.mirror.links.rewrite(page, self._url, package.site, self._errands.service)
        if (page := package.site.masked(page, is_prose=not is_page)) == original:
            return headers, body
        kept = {name: headers[name] for name in ("Content-Type", "Location", "Retry-After") if name in headers}
        return kept | {"Content-Length": str(len(page))}, page.encode("latin-1")

    def _trouble(self, status: int, is_false: bool) -> tuple["Cause", str] | None:
        """The cause and the reason, if the registry did not simply serve the request or deny that it has the thing."""
        site = self._package.site if self._package else None
        # Some registries deny that a private package exists.
        if status in (401, 403, 404) and site and site.has_login and not site.is_logged_in:
            return "login-withheld", "this scan may not use its login"
        if status == 403 and self._package and self._package.is_guess:
            return None
        if status in (401, 403) and site and site.is_logged_in:
            return "login-needed", "it refused Cujo's login"
        if status == 401:
            return "login-needed", "it wants a login"
        if status >= 500 or status == 429 or (status in _REFUSALS and self._sign is not None):
            return "unreachable", f"it answered with status {status}"
        if is_false:
            return "unreachable", "it sent something else than was asked for, such as a maintenance page"
        return None

    def _note(self, cause: "Cause", reason: str) -> None:
        self._errands.ledger.note_trouble(self._url, self._row(cause, reason))

    def _row(self, cause: "Cause", reason: str) -> Attempt:
        host, port, _ = endpoint_of(self._url)
        request = f"{self._request.method} {self._request.rel_url.raw_path}"
        return Attempt(host, port, allowed=True, cause=cause, reason=reason, request=request)


def _is_rewritten(package: PackageRequest, status: int, is_false: bool) -> bool:
    """Whether the answer is read whole first. Even an error may repeat the token in the address that it is about."""
    if package.is_archive:
        return package.site.has_stand_ins and (is_false or status not in (200, 206))
    return package.site.has_stand_ins or (package.site.paths.has_links and status == 200)


async def _at_least(size: int, pieces: AsyncIterator[bytes]) -> bytes:
    """The next pieces, until they have that size or there are no more."""
    taken = bytearray()
    while len(taken) < size and (piece := await anext(pieces, None)) is not None:
        taken += piece
    return bytes(taken)


async def _send(
    request: web.BaseRequest, status: int, headers: dict[str, str], start: bytes, rest: AsyncIterator[bytes]
) -> web.StreamResponse:
    response = web.StreamResponse(status=status, headers=headers)
    await response.prepare(request)
    if request.method != "HEAD":
        if start:
            await response.write(start)
        async for piece in rest:
            await response.write(piece)
    await response.write_eof()
    return response


def _failure(error: Exception) -> tuple["Cause", str]:
    """The cause of an error, in our own words: a library's may quote a signed address."""
    if isinstance(error, aiohttp.ClientHttpProxyError | aiohttp.ClientProxyConnectionError):
        return "unreachable", "the proxy did not connect to it"
    if isinstance(error, aiohttp.ClientConnectorDNSError):
        return "unresolved", "it does not resolve"
    if isinstance(error, aiohttp.ClientSSLError):
        return "unreachable", "its certificate is not trusted"
    if isinstance(error, aiohttp.ClientConnectorError):
        return "unreachable", "it did not accept the connection"
    if isinstance(error, TimeoutError):
        return "unreachable", "it stopped answering"
    return "unreachable", "its answer broke off, or led to a host that cannot be used"
