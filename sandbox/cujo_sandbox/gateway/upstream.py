"""The gateway's own requests to registries."""

import asyncio
import socket
import ssl
from collections.abc import Mapping
from dataclasses import replace
from ipaddress import ip_address

import aiohttp
from aiohttp.abc import ResolveResult
from yarl import URL

from cujo_sandbox.gateway.outer_proxy import proxy_for
from cujo_sandbox.gateway.policy import endpoint_of, is_name, is_public
from cujo_sandbox.gateway.service import Service
from cujo_sandbox.gateway.sites import with_login

MAX_REDIRECTS = 5
MAX_CONNECTIONS = 256
_TIMEOUT = aiohttp.ClientTimeout(total=None, sock_connect=20, sock_read=120)
_REDIRECTS = (301, 302, 303, 307, 308)


async def resolve(host: str) -> list[str]:
    """A host's addresses; none if it does not resolve."""
    try:
        found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        return []
    # IPv4 first: a host with a broken IPv6 route would wait out each address.
    return [str(address[0]) for _, _, _, _, address in sorted(found, key=lambda answer: answer[0])]


async def service_for_link(service: Service, index: str, target: str) -> Service:
    """Returns the service with which to fetch an index's link. Only an index at a private address may link to one."""
    addresses = await resolve(endpoint_of(index).host)
    if not addresses or any(map(is_public, addresses)):
        return service
    return replace(service, storage=(*service.storage, endpoint_of(target)))


class _PublicResolver(aiohttp.ThreadedResolver):
    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
    ) -> list[ResolveResult]:
        found = await super().resolve(host, port, family)
        if not all(is_public(answer["host"]) for answer in found):
            raise OSError(f"{host} resolves to an address that is not public")
        return found


class Upstream:
    """Its connections are shared by all boxes. It keeps no cookie."""

    def __init__(self, trusted: str) -> None:
        trust = ssl.create_default_context(cafile=trusted)
        self._to_registries, self._to_storage = (
            aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(ssl=trust, resolver=resolver, limit=MAX_CONNECTIONS),
                cookie_jar=aiohttp.DummyCookieJar(),
                timeout=_TIMEOUT,
                auto_decompress=False,
                skip_auto_headers=("Accept-Encoding", "Content-Type"),
            )
            for resolver in (aiohttp.ThreadedResolver(), _PublicResolver())
        )

    async def ask(
        self, service: Service, method: str, url: str, headers: Mapping[str, str], body: bytes | None = None
    ) -> aiohttp.ClientResponse:
        """A login goes only with a request that it is for, so never with a redirect to another host."""
        endpoint = endpoint_of(url)
        session, proxy = self._to_registries, proxy_for(endpoint)
        if endpoint not in (*service.served, *service.storage):
            if not endpoint.tls or not (is_name(endpoint.host) or is_public(str(ip_address(endpoint.host)))):
                raise ValueError("a registry may send us only to a public host, over TLS")
            if not proxy:
                session = self._to_storage
            elif not all(map(is_public, await resolve(endpoint.host))):  # it may well resolve only for the proxy
                raise ValueError("a registry may send us only to a public host")
        url, login = with_login(url, service.sites)
        return await session.request(
            method, URL(url, encoded=True), headers={**headers, **login}, data=body, allow_redirects=False, proxy=proxy
        )

    async def follow(
        self, service: Service, method: str, url: str, headers: Mapping[str, str]
    ) -> aiohttp.ClientResponse:
        """For archives, which registries often keep on a storage host that no box may reach."""
        for _ in range(MAX_REDIRECTS + 1):
            response = await self.ask(service, method, url, headers)
            if response.status not in _REDIRECTS or "Location" not in response.headers:
                return response
            response.release()
            url = str(response.url.join(URL(response.headers["Location"], encoded=True)).with_user(None))
        raise ValueError("too many redirects")
