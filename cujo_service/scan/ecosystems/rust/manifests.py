"""Reads Cargo.toml, and finds the workspace that one belongs to."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import tomli

from cujo_service.scan.ecosystems.commands import within
from cujo_service.scan.repository.fields import listed, mapping, text
from cujo_service.scan.repository.folder_kinds import is_copied
from cujo_service.scan.repository.folders import ancestors, matches_glob
from cujo_service.scan.repository.tree import Tree

MANIFEST, LOCK = "Cargo.toml", "Cargo.lock"
MAX_CRATES = 1_000  # of one workspace, with those that it takes from folders
_SECTIONS = ("dependencies", "dev-dependencies", "build-dependencies", "dev_dependencies", "build_dependencies")
_KEY = re.compile(r"""\s*(?:\[[^\]]*(?:dependencies|patch\.[^\].]+)\.)?["']?([\w-]+)["']?\s*[=.\]]""")


def load_toml(content: str | None) -> dict[str, Any]:
    """Empty if it is not valid; Cargo says what is wrong with it when it runs."""
    try:
        return tomli.loads(content or "")
    except (ValueError, RecursionError):
        return {}


@dataclass(frozen=True)
class CrateRequirement:
    name: str
    folder: str | None  # for one that is taken from the repository
    path: str
    line: int | None


class Manifest:
    def __init__(self, tree: Tree, folder: str) -> None:
        self.folder = folder
        self.path = posixpath.join(folder, MANIFEST)
        self._text = tree.text(self.path) or ""
        self.fields = load_toml(self._text)
        self.package = mapping(self.fields.get("package"))
        self.workspace = mapping(self.fields.get("workspace"))
        self.name = text(self.package.get("name"))

    @cached_property
    def declared(self) -> list[CrateRequirement]:
        holders = (self.fields, self.workspace, *map(mapping, mapping(self.fields.get("target")).values()))
        tables = [mapping(holder.get(section)) for holder in holders for section in _SECTIONS]
        tables += map(mapping, mapping(self.fields.get("patch")).values())
        lines = self._lines()
        return [self._declared(key, mapping(value), lines.get(key)) for table in tables for key, value in table.items()]

    def _declared(self, key: str, fields: dict[str, Any], line: int | None) -> CrateRequirement:
        folder = within(self.folder, fields["path"]) if text(fields.get("path")) else None
        return CrateRequirement(text(fields.get("package")) or key, folder, self.path, line)

    def _lines(self) -> dict[str, int]:
        """The first line of each key in a table of dependencies."""
        lines: dict[str, int] = {}
        is_inside = False
        for number, line in enumerate(self._text.split("\n"), start=1):
            if line.lstrip().startswith("["):
                is_inside = "dependencies" in line or "patch." in line
            if is_inside and (key := _KEY.match(line[:500])):
                lines.setdefault(key[1], number)
        return lines


class Workspace:
    """A Cargo.toml with its members, if it has any."""

    def __init__(self, tree: Tree, folder: str) -> None:
        self.tree, self.folder = tree, folder
        self.root = Manifest(tree, folder)

    def _lists(self, key: str, folder: str) -> bool:
        patterns = [within(self.folder, text(each)) for each in listed(self.root.workspace.get(key))]
        places = (folder, *ancestors(folder)) if key == "exclude" else (folder,)
        return any(matches_glob(place, pattern) for pattern in patterns for place in places)

    @cached_property
    def manifests(self) -> dict[str, Manifest]:
        """By folder: the root's, the listed members', and those of every folder that these take a crate from."""
        folders = [posixpath.dirname(path) for path in self.tree.paths if path.endswith(f"/{MANIFEST}")]
        pending = [each for each in folders if self._lists("members", each) and not self._lists("exclude", each)]
        found = {self.folder: self.root}
        pending += [each.folder for each in self.root.declared if each.folder is not None]
        for folder in pending:
            if folder not in found and posixpath.join(folder, MANIFEST) in self.tree and len(found) < MAX_CRATES:
                found[folder] = Manifest(self.tree, folder)
                pending += [each.folder for each in found[folder].declared if each.folder is not None]
        return found

    def includes(self, folder: str) -> bool:
        is_workspace = "workspace" in self.root.fields
        return is_workspace and folder in self.manifests and not self._lists("exclude", folder)

    @property
    def copied(self) -> list[Manifest]:
        """Other people's crates that it takes from folders of the repository."""
        patched = {within(self.folder, text(each.get("path"))) for _, _, each in self.patches() if "path" in each}
        return [
            each for folder, each in self.manifests.items() if is_copied(folder) or folder in patched - self._listed
        ]

    @cached_property
    def _listed(self) -> set[str]:
        return {self.folder, *(folder for folder in self.manifests if self._lists("members", folder))}

    def patches(self) -> Iterator[tuple[str, str, dict[str, Any]]]:
        """Each with the source that it patches, and its key."""
        for source, table in mapping(self.root.fields.get("patch")).items():
            yield from ((source, key, mapping(value)) for key, value in mapping(table).items())

    @cached_property
    def vendor_folders(self) -> list[str]:
        """Those that its Cargo settings put in place of a registry."""
        found = []
        for folder in (self.folder, *ancestors(self.folder)):
            settings = self.tree.text(within(folder, ".cargo/config.toml")) or self.tree.text(
                within(folder, ".cargo/config")
            )
            sources = map(mapping, mapping(load_toml(settings).get("source")).values())
            found += [within(folder, each["directory"]) for each in sources if text(each.get("directory"))]
        return found


def root_of(tree: Tree, folder: str) -> str:
    """The folder in which Cargo is run for this folder's Cargo.toml."""
    above = (each for each in ancestors(folder) if posixpath.join(each, MANIFEST) in tree)
    return next((each for each in above if Workspace(tree, each).includes(folder)), folder)
