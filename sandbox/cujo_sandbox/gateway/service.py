"""What the gateway is told in order to serve one box's registries."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

from cujo_sandbox.gateway.policy import Endpoint, endpoint_of
from cujo_sandbox.gateway.sites import Site


@dataclass(frozen=True)
class Service:
    sites: tuple[Site, ...]
    authority_key: str = field(repr=False)
    trusted: str  # the file of certificates that a registry's own is checked against
    storage: tuple[Endpoint, ...] = ()  # further hosts that a registry may redirect to, at any address
    archives: str | None = None  # the cache's folder
    archive_bytes: int = 0

    @cached_property
    def served(self) -> tuple[Endpoint, ...]:
        return tuple(dict.fromkeys(endpoint_of(site.url) for site in self.sites))

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        sites = tuple(map(Site.from_json, data.pop("sites")))
        storage = tuple(Endpoint(*endpoint) for endpoint in data.pop("storage"))
        return cls(sites=sites, storage=storage, **data)
