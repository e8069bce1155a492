"""The toolchain that a Cargo workspace's own files ask for."""

import posixpath
from collections.abc import Iterator

from cujo_service.scan.ecosystems.interface import Need
from cujo_service.scan.ecosystems.rust.manifests import Workspace, load_toml
from cujo_service.scan.ecosystems.version_files import first_line, nearest
from cujo_service.scan.repository.fields import mapping, text

_LIBRARIES = {"openssl-sys": "openssl", "pq-sys": "libpq", "mysqlclient-sys": "libmysql", "libxml": "libxml2"}
_FLOORS = {"2021": "1.56", "2024": "1.85"}  # by edition


def needs(workspace: Workspace) -> Iterator[Need]:
    yield Need("rust")
    for manifest in workspace.manifests.values():
        for fields in (manifest.package, mapping(manifest.workspace.get("package"))):
            if floor := text(fields.get("rust-version")) or _FLOORS.get(text(fields.get("edition"))):
                yield Need("rust", f">={floor}", manifest.path)
    if (pinned := _pinned(workspace)).versions:
        yield pinned
    lock = posixpath.join(workspace.folder, "Cargo.lock")
    locked = workspace.tree.text(lock) or ""
    yield from (
        Need(tool, "", lock, is_preference=True) for crate, tool in _LIBRARIES.items() if f'"{crate}"' in locked
    )


def is_nightly(workspace: Workspace) -> bool:
    """The store has stable releases only, which can be told to accept unstable features."""
    return _pinned(workspace).versions.startswith("nightly")


def _pinned(workspace: Workspace) -> Need:
    path = nearest(workspace.tree, workspace.folder, "rust-toolchain", "rust-toolchain.toml") or ""
    content = workspace.tree.text(path) or ""
    fields = load_toml(content)
    channel = text(mapping(fields.get("toolchain")).get("channel")) if fields else first_line(content)
    return Need("rust", channel, path, is_preference=True)
