"""The crates in a Cargo.lock, each with the manifest's line that brings it in."""

import posixpath
from collections import defaultdict
from dataclasses import replace

from cujo_service.scan.ecosystems.compiled import contents_of
from cujo_service.scan.ecosystems.rust.manifests import LOCK, Workspace, load_toml
from cujo_service.scan.model.packages import Package
from cujo_service.scan.repository.fields import listed, mapping, text

MAX_PARENTS = 20  # that are kept of a chain

Key = tuple[str, str]  # name and version


class Lock:
    def __init__(self, workspace: Workspace, content: str) -> None:
        self._workspace = workspace
        rows = [mapping(each) for each in listed(load_toml(content).get("package"))]
        self._rows = {(text(row.get("name")), text(row.get("version"))): row for row in rows}
        self._versions = defaultdict(list)
        for name, version in self._rows:
            self._versions[name].append(version)

    def needs(self, key: Key) -> list[Key]:
        """A row names a version only where the lock has several."""
        written = (text(each).split()[:2] for each in listed(self._rows.get(key, {}).get("dependencies")))
        return [(words[0], version) for words in written if words for version in words[1:] or self._versions[words[0]]]

    def packages(self) -> list[Package]:
        workspace = self._workspace
        copied = {each.name: each.folder for each in workspace.copied}
        own = [key for key, row in self._rows.items() if "source" not in row and key[0] not in copied]
        lines = {
            each.name: each
            for manifest in reversed(workspace.manifests.values())
            for each in reversed(manifest.declared)
        }
        sources = self._sources(copied)
        found: dict[Key, Package] = {}
        reached, members = list(own), set(own)
        for key in reached:
            for child in self.needs(key):
                if child in self._rows and child not in found and child not in members:
                    found[child] = package = Package(
                        *child, sources[child], path=posixpath.join(workspace.folder, LOCK)
                    )
                    if parent := found.get(key):
                        via = (*parent.via, parent.name)[:MAX_PARENTS]
                        found[child] = replace(package, via=via, path=parent.path, line=parent.line)
                    elif declared := lines.get(child[0]):
                        found[child] = replace(package, path=declared.path, line=declared.line)
                    reached.append(child)
        return list(found.values())

    def _sources(self, copied: dict[str, str]) -> dict[Key, str]:
        vendors = self._workspace.vendor_folders
        folders = {
            (name, version): [
                *([copied[name]] if name in copied else []),
                *(f"{vendor}/{each}" for vendor in vendors for each in (name, f"{name}-{version}")),
            ]
            for name, version in self._rows
        }
        contents = contents_of(self._workspace.tree, {each for own in folders.values() for each in own})
        return {
            key: " ".join(
                filter(None, (text(row.get("source")), text(row.get("checksum")), *map(contents.get, folders[key])))
            )
            for key, row in self._rows.items()
        }
