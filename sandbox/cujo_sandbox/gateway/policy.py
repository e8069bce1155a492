"""What a step may reach. Nothing here does any I/O, so a refusal comes before any look-up."""

import re
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Network, ip_address
from typing import NamedTuple
from urllib.parse import urlsplit

MAX_NAME = 253
_PORTS = {"http": 80, "https": 443}
# The last label starts with a letter, so that no spelling of an address (`0x7f.1`, `2130706433`) passes for a name.
_NAME = re.compile(r"([a-z0-9_-]{1,63}\.)*[a-z][a-z0-9-]{0,62}")
_GLOBAL_UNICAST = IPv6Network("2000::/3")


class Endpoint(NamedTuple):
    host: str
    port: int
    tls: bool = True

    @property
    def origin(self) -> str:
        scheme = "https" if self.tls else "http"
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{scheme}://{host}" if self.port == _PORTS[scheme] else f"{scheme}://{host}:{self.port}"


def endpoint_of(url: str) -> Endpoint:
    parts = urlsplit(url)
    return Endpoint(parts.hostname or "", parts.port or _PORTS.get(parts.scheme, 0), parts.scheme == "https")


@dataclass(frozen=True)
class Permit:
    tls: bool  # the tunnel must open with a TLS hello for the same name
    public_only: bool


@dataclass(frozen=True)
class EgressPolicy:
    registries: tuple[Endpoint, ...] = ()  # trusted by name, at one port: a mirror may have a private address
    hosts: tuple[str, ...] = ()  # names and `*.suffix` patterns
    served: tuple[Endpoint, ...] = ()  # registries whose requests are read, so that no tunnel may lead there

    def permit(self, host: str, port: int) -> Permit | None:
        if any((registry.host, registry.port) == (host, port) for registry in self.served):
            return None
        for registry in self.registries:
            if (registry.host, registry.port) == (host, port):
                return Permit(tls=registry.tls, public_only=False)
        if is_name(host) and any(_matches(host, normalise(pattern)) for pattern in self.hosts):
            return Permit(tls=True, public_only=True)
        return None


def normalise(host: str) -> str:
    return host.lower().removesuffix(".")


def is_name(host: str) -> bool:
    return len(host) <= MAX_NAME and bool(_NAME.fullmatch(host))


def _matches(host: str, pattern: str) -> bool:
    return host.endswith(pattern[1:]) if pattern.startswith("*.") else host == pattern


def is_public(text: str) -> bool:
    """`is_global` alone passes multicast, and IPv6 forms that wrap a private IPv4 address (mapped, NAT64, 6to4)."""
    address = ip_address(text)
    if isinstance(address, IPv4Address):
        return address.is_global and not address.is_multicast
    return address.is_global and address in _GLOBAL_UNICAST and not address.sixtofour and not address.teredo
