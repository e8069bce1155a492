"""Lock files: uv.lock, poetry.lock, pdm.lock, pylock.toml and Pipfile.lock."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import unquote

from packaging.utils import canonicalize_name

from cujo_service.scan.ecosystems.python.manifests.declared import (
    Lines,
    PipRequirement,
    array,
    broken,
    declare,
    strings,
    table,
)
from cujo_service.scan.ecosystems.python.manifests.pyproject import TomlFile, relocated
from cujo_service.scan.ecosystems.python.manifests.requirements import archive_identity
from cujo_service.scan.repository.tree import Tree

LOCK_FILES = ("uv.lock", "poetry.lock", "pdm.lock", "pylock.toml", "Pipfile.lock")
NAMED_LOCK = re.compile(r"pylock\.[^./]+\.toml")
_HASH = re.compile(r"sha\d+:[0-9a-f]+")


@dataclass(frozen=True)
class Locked:
    declared: PipRequirement
    needs: tuple[tuple[str, str], ...] = ()  # each name, with the marker under which it is needed
    marker: str = ""
    member: bool = False  # the project itself, or another of its workspace
    direct: bool = False  # from a URL or path, and not an index
    folder: str = ""  # of archives, that serves as its index


def read_lock(tree: Tree, path: str) -> list[Locked]:
    """Not by `packaging.pylock`, for which one broken entry hides the whole file."""
    if path.endswith("Pipfile.lock"):
        return list(_pipfile_lock(path, tree.text(path) or ""))
    file = TomlFile(tree, path)
    if file.problem:
        return [Locked(file.problem)]
    # The name of each entry starts a line; elsewhere a name is indented or inside braces.
    names = Lines(path, "\n".join(line if line.startswith("name") else "" for line in file.text.split("\n")))
    found, line = [], None
    for entry in map(table, array(file.data.get("package") or file.data.get("packages"))):
        line = names.find(entry.get("name"), (line or 0) + 1)
        found.append(_entry(entry, file, line))
    return found


def _entry(entry: dict[str, Any], file: TomlFile, line: int | None) -> Locked:
    source, version = table(entry, "source"), entry.get("version")
    declared = declare(f"{entry.get('name')}=={version}" if version else entry.get("name"), file.path, line)
    if declared.problem:
        return Locked(declared)
    files = [table(each) for each in (entry.get("sdist"), *array(entry.get("wheels")), *array(entry.get("files")))]
    hashes = (each.get("hash") or f"sha256:{table(each, 'hashes').get('sha256')}" for each in files)
    declared = replace(declared, hashes=_hashes(list(hashes)))
    if location := _location(entry):
        declared = relocated(declared, location, file.folder)
    elif stray := _stray_file(declared, strings([each.get("url") for each in files])):
        declared = replace(declared, problem=f"{file.path} lists a file that is not this release's: {stray}")
    marker = entry.get("markers") or entry.get("marker") or ""
    markers = list(map(str, marker.values())) if isinstance(marker, dict) else [str(marker)] if marker else []
    registry = str(source.get("registry", "://"))
    return Locked(
        declared,
        tuple(_needs(entry)),
        " or ".join(f"({each})" for each in markers or strings(entry.get("resolution-markers"))),
        member="virtual" in source or source.get("editable") == ".",
        direct=bool(location),
        folder="" if "://" in registry else registry,
    )


def _hashes(values: object) -> tuple[str, ...]:
    return tuple(sorted(filter(_HASH.fullmatch, strings(values))))


def _location(entry: dict[str, Any]) -> dict[str, Any]:
    """Where a package that is not from an index comes from, in the form that `relocated` takes."""
    source = table(entry, "source")
    if source.get("type") == "git":
        return {**source, "git": source.get("url"), "rev": source.get("resolved_reference")}
    if "type" in source:
        return {} if source["type"] == "legacy" else source
    if "git" in source:
        address, _, commit = str(source["git"]).partition("#")
        subdirectory = re.search(r"subdirectory=([^&]+)", address)
        folder = {"subdirectory": unquote(subdirectory[1])} if subdirectory else {}
        return {"git": address.partition("?")[0], "rev": commit, **folder}
    if vcs := table(entry, "vcs"):
        return {**vcs, "git": vcs.get("url"), "rev": vcs.get("commit-id")}
    if path := source.get("editable") or source.get("directory"):
        return {"path": path, "editable": "editable" in source}
    if "git" in entry:
        return {**entry, "rev": entry.get("revision")}
    places = (source, table(entry, "archive"), table(entry, "directory"), entry)
    return next((place for place in places if "url" in place or "path" in place), {})


def _stray_file(declared: PipRequirement, urls: list[str]) -> str | None:
    """The package is fetched from the box's index and checked by hash, which says nothing of a file slipped in
    among the real ones."""
    hosts = [url.split("/")[2:3] for url in urls]
    for url, host in zip(urls, hosts, strict=True):
        identity = archive_identity(unquote(url.partition("#")[0]))
        if host != hosts[0] or (identity and identity[0] != declared.name):
            return url
    return None


def _needs(entry: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for name, choices in table(entry, "dependencies").items():
        yield from (
            (canonicalize_name(name), str(table(each).get("markers", ""))) for each in array(choices) or [choices]
        )
    optional = [*table(entry, "optional-dependencies").values(), *table(entry, "dev-dependencies").values()]
    for each in (item for items in (entry.get("dependencies"), *optional) for item in array(items)):
        if isinstance(each, dict):
            yield canonicalize_name(str(each.get("name"))), str(each.get("marker", ""))
        elif (needed := declare(each, "", None)).name:
            yield needed.name, needed.marker


def _pipfile_lock(path: str, text: str) -> Iterator[Locked]:
    try:
        sections = table(json.loads(text))
    except (ValueError, RecursionError) as error:
        yield Locked(broken(path, path, None, error))
        return
    lines = Lines(path, text)
    for section in sorted(sections.keys() - {"_meta"}):
        for name, value in table(sections, section).items():
            entry = table(value)
            pinned = declare(f"{name}{entry.get('version', '')}", path, lines.find(name))
            declared = pinned if pinned.problem else relocated(pinned, entry, path.rpartition("/")[0])
            hashed = replace(declared, hashes=_hashes(entry.get("hashes")))
            yield Locked(hashed, marker=str(entry.get("markers", "")), direct=declared != pinned)
