"""The operator's choices for boxes."""

from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Options:
    home: Path | None = None  # for working files and caches; without it, nothing is kept
    image: str = "cujo-box:1"
    runtime: str | None = None

    # A box's files are held in memory, so `disk_mb` stays below `memory_mb`: a full disk is then reported as one.
    memory_mb: int = 8192
    disk_mb: int = 6144
    cpus: float = 4
    processes: int = 2048  # threads count too
    start_seconds: float = 300  # to take in the code, check it out and arm the sensors
    report_seconds: float = 60  # past a step's own timeout, to stop its processes and compare the files

    # An address may hold a login.
    python_indexes: tuple[str, ...] = field(default=(), repr=False)
    npm_registry: str | None = field(default=None, repr=False)
    registry_hosts: tuple[str, ...] = ()
    ca_bundle: Path | None = None

    tool_store: Path | None = None  # by default, `tools` in `home`
    tool_store_mb: int = 10_240
    conda_channel: str = "conda-forge"

    go_proxy: str | None = field(default=None, repr=False)
    crates_index: str | None = field(default=None, repr=False)
    archive_cache_mb: int = 10_240
    cgroup: Path | None = None
