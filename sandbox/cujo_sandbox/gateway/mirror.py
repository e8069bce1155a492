"""What the gateway keeps for all boxes of one sandbox."""

from pathlib import Path

from cujo_sandbox.gateway.archives import Archives
from cujo_sandbox.gateway.authority import Authority
from cujo_sandbox.gateway.links import Links
from cujo_sandbox.gateway.service import Service
from cujo_sandbox.gateway.shelf import Shelf
from cujo_sandbox.gateway.upstream import Upstream


class Mirror:
    def __init__(self, service: Service) -> None:
        self.authority = Authority.load(service.authority_key)
        self.upstream = Upstream(service.trusted)
        self.links = Links(service.authority_key)
        archives = Archives(Path(service.archives), service.archive_bytes) if service.archives else None
        self.shelf = Shelf(archives, self.upstream) if archives else None
        self._identities: dict[str, str] = {}

    def identity(self, host: str) -> str:
        """The key and certificate with which the gateway answers for a registry."""
        if host not in self._identities:
            self._identities[host] = self.authority.issue(host)
        return self._identities[host]
