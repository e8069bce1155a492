"""What a box is made of, and its caps."""

from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field

from cujo_sandbox.options import Options
from cujo_service.settings.section import Section, Words


def _http_url(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("must be an http or https URL")
    return url


def _http_urls(urls: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(map(_http_url, urls))


def _hosts(hosts: tuple[str, ...]) -> tuple[str, ...]:
    if any(set(host) & set("/*@") for host in hosts):
        raise ValueError("must be host names, each with an optional port, and no scheme, path or wildcard")
    _http_urls(tuple(f"https://{host}" for host in hosts))
    return hosts


class BoxSettings(Section):
    image: str = Field(Options.image, min_length=1, description="The Docker image, as `cujo image build` tags it.")
    runtime: str | None = Field(None, description="The Docker runtime for boxes. By default, the engine's own.")
    memory_mb: int = Field(Options.memory_mb, ge=64, description="A box's memory, its files included.")
    disk_mb: int = Field(
        Options.disk_mb, ge=1, description="The size of a box's home, and of each temporary folder. Held in memory."
    )
    cpus: float = Field(Options.cpus, ge=0.1, allow_inf_nan=False, description="The cores that a box may use.")
    processes: int = Field(Options.processes, ge=32, description="The processes and threads in one box at a time.")
    cgroup: Path | None = Field(
        None, description="The cgroup folder below which bubblewrap boxes are capped. By default, a delegated one."
    )
    python_indexes: Annotated[Words, AfterValidator(_http_urls)] = Field(
        (), description="The URLs of Python indexes, the main one first. By default, those that pip uses."
    )
    npm_registry: Annotated[str, AfterValidator(_http_url)] | None = Field(
        None, description="The URL of the npm registry. By default, the one that npm uses."
    )
    go_proxy: Annotated[str, AfterValidator(_http_url)] | None = Field(
        None, description="The URL of the Go module proxy. By default, the one that Go uses."
    )
    crates_index: Annotated[str, AfterValidator(_http_url)] | None = Field(
        None, description="The URL of the sparse index of crates. By default, the one that cargo uses."
    )
    archive_cache_mb: int = Field(
        Options.archive_cache_mb, ge=0, description="The size of the cache of downloaded packages. 0 turns it off."
    )
    registry_hosts: Annotated[Words, AfterValidator(_hosts)] = Field(
        (), description="More hosts (`name` or `name:port`) that serve packages over TLS, such as a mirror's storage."
    )
    ca_bundle: Path | None = Field(
        None, description="A PEM file of the certificates that boxes trust. By default, those that the host trusts."
    )
    tool_store: Path | None = Field(
        None, description="The folder of downloaded tools. By default, `tools` in the home."
    )
    tool_store_mb: int = Field(
        Options.tool_store_mb, ge=1, description="Above this size, the tools that were used longest ago are removed."
    )
    conda_channel: str = Field(
        Options.conda_channel, min_length=1, description="Where tools come from: conda-forge, or a mirror's URL."
    )

    def options(self, home: Path) -> Options:
        return Options(home=home, **dict(self))
