"""The operator's choices for boxes."""

from collections.abc import Mapping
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

    # For each kind of registry, the addresses that the operator has set. They may hold logins.
    registries: Mapping[str, tuple[str, ...]] = field(default_factory=dict, repr=False, hash=False)
    registry_hosts: tuple[str, ...] = ()
    ca_bundle: Path | None = None

    tool_store: Path | None = None  # by default, `tools` in `home`
    tool_store_mb: int = 10_240
    conda_channel: str = "conda-forge"

    archive_cache_mb: int = 10_240
    cgroup: Path | None = None
