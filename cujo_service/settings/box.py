"""What a box is made of, and its caps."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, create_model

from cujo_sandbox.options import Options
from cujo_sandbox.registries.catalogue import KINDS
from cujo_sandbox.registries.interface import Setting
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


def _registry_field(setting: Setting) -> Any:
    if setting.is_list:
        return Annotated[Words, AfterValidator(_http_urls)], Field((), description=setting.description)
    return Annotated[str, AfterValidator(_http_url)] | None, Field(None, description=setting.description)


class _Machine(Section):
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


if TYPE_CHECKING:
    _WithRegistries = _Machine
else:  # each kind of registry adds its setting
    _WithRegistries = create_model(
        "_WithRegistries", __base__=_Machine, **{kind.setting.name: _registry_field(kind.setting) for kind in KINDS}
    )


class BoxSettings(_WithRegistries):
    archive_cache_mb: int = Field(
        Options.archive_cache_mb, ge=0, description="The size of the cache of downloaded packages. 0 turns it off."
    )
    registry_hosts: Annotated[Words, AfterValidator(_hosts)] = Field(
        (), description="More hosts (`name` or `name:port`) that serve packages over TLS, such as a mirror's storage."
    )
    ca_bundle: Path | None = Field(None, description="A PEM file of the certificates that boxes trust.")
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
        values = dict(self)
        registries = {}
        for kind in KINDS:
            if value := values.pop(kind.setting.name, None):
                registries[kind.name] = value if kind.setting.is_list else (value,)
        return Options(home=home, registries=registries, **values)
