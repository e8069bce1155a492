"""The company's proxy, through which the gateway goes out if `HTTPS_PROXY` or `HTTP_PROXY` names one."""

import asyncio
from contextlib import suppress
from ipaddress import ip_address, ip_network
from urllib.parse import unquote, urlsplit
from urllib.request import getproxies_environment, proxy_bypass_environment  # type: ignore[attr-defined]

from cujo_sandbox.gateway.policy import Endpoint, endpoint_of
from cujo_sandbox.gateway.sites import basic

CONNECT_SECONDS = 20


def proxy_for(endpoint: Endpoint) -> str | None:
    """The proxy's address, unless there is none or `NO_PROXY` names the host, a domain above it, or its network."""
    proxies = getproxies_environment()
    proxy = proxies.get("https" if endpoint.tls else "http")
    if not proxy or proxy_bypass_environment(f"{endpoint.host}:{endpoint.port}", proxies):
        return None
    for entry in proxies.get("no", "").split(","):
        with suppress(ValueError):
            if ip_address(endpoint.host) in ip_network(entry.strip(), strict=False):
                return None
    return proxy if "://" in proxy else f"http://{proxy}"


async def open_through(proxy: str, target: Endpoint) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
    """A tunnel to the target. Raises OSError if the proxy gives none."""
    parts, through = urlsplit(proxy), endpoint_of(proxy)
    authority = f"[{target.host}]:{target.port}" if ":" in target.host else f"{target.host}:{target.port}"
    lines = [f"CONNECT {authority} HTTP/1.1", f"Host: {authority}"]
    if parts.username:
        lines.append(f"Proxy-Authorization: {basic(unquote(parts.username), unquote(parts.password or ''))}")
    async with asyncio.timeout(CONNECT_SECONDS):
        reader, writer = await asyncio.open_connection(through.host, through.port, ssl=through.tls or None)
        is_open = False
        try:
            writer.write("\r\n".join([*lines, "", ""]).encode())
            with suppress(asyncio.IncompleteReadError, asyncio.LimitOverrunError):
                is_open = (await reader.readuntil(b"\r\n\r\n")).split()[1:2] == [b"200"]
        finally:
            if not is_open:
                writer.close()
    if not is_open:
        raise OSError("the proxy refused")
    return reader, writer
