"""What the gateway is told in order to serve one box's registries."""

from dataclasses import dataclass, field
from typing import Any, Self

from cujo_sandbox.gateway.logins import Login
from cujo_sandbox.gateway.policy import Endpoint


@dataclass(frozen=True)
class Service:
    served: tuple[Endpoint, ...]
    authority_key: str = field(repr=False)
    trusted: str  # the file of certificates that a registry's own is checked against
    logins: tuple[Login, ...] = ()
    withheld: tuple[Login, ...] = ()  # those that this scan may not use, without their secrets
    storage: tuple[Endpoint, ...] = ()  # further hosts that a registry may redirect to, at any address
    archives: str | None = None  # the cache's folder
    archive_bytes: int = 0

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        data = data | {name: tuple(Login(**each) for each in data[name]) for name in ("logins", "withheld")}
        data |= {name: tuple(Endpoint(*each) for each in data[name]) for name in ("served", "storage")}
        return cls(**data)
