"""Gathers what each kind of registry finds: the operator's settings, or else what this host's own clients use."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial

from cujo_sandbox.gateway.policy import Endpoint, endpoint_of
from cujo_sandbox.gateway.sites import Site
from cujo_sandbox.kit import certificates
from cujo_sandbox.options import Options
from cujo_sandbox.registries.catalogue import KINDS
from cujo_sandbox.registries.inquiry import Inquiry
from cujo_sandbox.registries.interface import RegistryAccess, RegistryKind
from cujo_sandbox.registries.logins import origins
from cujo_sandbox.tools.tool import Tool


@dataclass(frozen=True)
class Registries:
    """All that one box may reach."""

    by_kind: Mapping[str, RegistryAccess]
    unread: tuple[str, ...] = ()  # the operator's further hosts, whose traffic passes as it is

    @property
    def complete(self) -> bool:
        return all(access.complete for access in self.by_kind.values())

    @property
    def sites(self) -> tuple[Site, ...]:
        return tuple(site for access in self.by_kind.values() for site in access.sites)

    @property
    def served(self) -> tuple[Endpoint, ...]:
        """Those whose requests the gateway reads."""
        return tuple(dict.fromkeys(endpoint_of(site.url) for site in self.sites))

    @property
    def endpoints(self) -> tuple[Endpoint, ...]:
        return tuple(dict.fromkeys((*self.served, *map(endpoint_of, self.unread))))

    @property
    def hosts(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(endpoint.host for endpoint in self.endpoints))

    @property
    def main_addresses(self) -> dict[str, str]:
        """For each kind, where a project gets its packages if it names no registry."""
        return {kind: access.addresses[0] for kind, access in self.by_kind.items() if access.addresses}

    @property
    def variables(self) -> dict[str, str]:
        return {name: value for access in self.by_kind.values() for name, value in access.variables.items()}

    @property
    def files(self) -> dict[str, str]:
        return {path: text for access in self.by_kind.values() for path, text in access.files.items()}

    def without_logins(self) -> "Registries":
        by_kind = {
            kind: replace(access, sites=tuple(site.without_login() for site in access.sites))
            for kind, access in self.by_kind.items()
        }
        return replace(self, by_kind=by_kind)

    def with_tools(self, tools: Sequence[Tool], options: Options) -> "Registries":
        """Adds the registries that are open only to a box with one of these tools."""
        return replace(self, by_kind={**self.by_kind, **dict(_of_tools(tools, options))})


def discover(options: Options, output_in_box: Callable[..., str | None] = lambda *_: None) -> Registries:
    """The registries that every box may reach."""
    kinds = [kind for kind in KINDS if not kind.tool]
    with ThreadPoolExecutor() as pool:
        found = pool.map(lambda kind: _ask(kind, options, None, output_in_box), kinds)
        by_kind = {kind.name: access for kind, access in zip(kinds, found, strict=True)}
    return Registries(by_kind, tuple(origins(f"https://{host}" for host in options.registry_hosts)))


def _of_tools(tools: Sequence[Tool], options: Options) -> Iterator[tuple[str, RegistryAccess]]:
    for kind in KINDS:
        if tool := next((tool for tool in tools if tool.name == kind.tool), None):
            yield kind.name, _ask(kind, options, tool, lambda *_: None)


def _ask(
    kind: RegistryKind, options: Options, tool: Tool | None, output_in_box: Callable[..., str | None]
) -> RegistryAccess:
    return kind.discover(Inquiry(kind.name, options, tool, partial(certificates, options), output_in_box))
