"""Which names and addresses are the box itself, and the stand-in addresses of the names that it may reach."""

import ipaddress
from collections.abc import Sequence

from cujo_sensors.layout import HOSTNAME

LOOPBACK = "127.0.0.1"
# Loopback, so that it can be reached, but standing for the outside.
_OUTSIDE = ipaddress.IPv4Network("127.64.0.0/10")
_MAX_STAND_INS = 2**16 - 2  # all within 127.64.0.0/16
_OWN_NAMES = {"localhost", "localhost.localdomain", "ip6-localhost", "ip6-loopback", HOSTNAME}


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address


def canonical(host: str) -> str:
    return str(_address(host) or host.lower().removesuffix("."))


def stands_for_outside(host: str) -> bool:
    address = _address(host)
    return address is not None and address in _OUTSIDE


def is_local(host: str) -> bool:
    """Whether talking to this name or address is the project talking to itself."""
    if address := _address(host):
        return address.is_unspecified or (address.is_loopback and address not in _OUTSIDE)
    return host in _OWN_NAMES or host.endswith(".localhost")


def is_local_pointer(name: str) -> bool:
    """Whether this is the reverse look-up of a loopback or unspecified address."""
    if name.endswith(".in-addr.arpa"):
        address = _address(".".join(reversed(name.split(".")[:-2])))
        return address is not None and (address.is_loopback or address.is_unspecified)
    return name in (ipaddress.ip_address(own).reverse_pointer for own in ("::", "::1"))


def matches(name: str, patterns: Sequence[str]) -> bool:
    return any(name.endswith(pattern[1:]) if pattern.startswith("*.") else name == pattern for pattern in patterns)


class StandIns:
    def __init__(self) -> None:
        self._addresses: dict[str, str] = {}
        self._names: dict[str, str] = {}

    def address_of(self, name: str) -> str | None:
        if name not in self._addresses and len(self._names) < _MAX_STAND_INS:
            address = self._addresses[name] = str(_OUTSIDE[len(self._names) + 1])
            self._names[address] = name
        return self._addresses.get(name)

    def name_of(self, host: str) -> str:
        """The name that an address was given out for, or else the host as it is."""
        return self._names.get(host, host)
