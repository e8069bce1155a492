"""Reads pnpm-lock.yaml, formats 5 to 9."""

import posixpath
import re
from collections.abc import Sequence
from typing import Any

from cujo_service.scan.ecosystems.node.locks.graph import Graph, Pin, local_url, platform_of, split_spec, yaml_key_lines
from cujo_service.scan.ecosystems.node.manifests.package_json import SECTIONS, NpmRequirement
from cujo_service.scan.repository.fields import mapping, strings
from cujo_service.scan.repository.yaml_file import load_documents

_FORMAT_5_KEY = re.compile(r"/((?:@[^/]+/)?[^/@]+)/(\d[^_/]*)(?:_.*)?")


def read_pnpm_lock(text: str, path: str, declared: Sequence[NpmRequirement]) -> Graph:
    """Newer versions keep pnpm's own plugins in a document before the project's. Both get installed."""
    graph, lines = Graph(), yaml_key_lines(text)
    for document in map(mapping, load_documents(text, path)):
        pins = _pins(document, path, lines)
        graph.pins += pins.values()
        importers = _importers(document)
        for each in declared:
            importer = posixpath.relpath(each.folder or ".", posixpath.dirname(path) or ".")
            spec, reference = importers.get((importer, each.alias), ("", ""))
            pin = _look_up(pins, each.alias, reference)
            if pin and spec == each.spec:
                graph.roots[each] = pin
    return graph


def _pins(document: dict[str, Any], path: str, lines: dict[str, int]) -> dict[str, Pin]:
    """Format 9 has a package once, and a snapshot of its edges for each set of peers."""
    packages = mapping(document.get("packages"))
    snapshots = mapping(document.get("snapshots"))
    snapshotted = {key.partition("(")[0] for key in snapshots}
    snapshots |= {key: entry for key, entry in packages.items() if key not in snapshotted}
    pins = {}
    for key, snapshot in snapshots.items():
        listed = key if key in packages else key.partition("(")[0]
        pin = pins[key] = _pin(key, mapping(packages.get(listed)), posixpath.dirname(path))
        pin.optional, pin.path, pin.line = bool(mapping(snapshot).get("optional")), path, lines.get(listed)
    for key, pin in pins.items():
        for section in ("dependencies", "optionalDependencies"):
            for alias, reference in strings(mapping(snapshots[key]).get(section)).items():
                if child := _look_up(pins, alias, reference):
                    pin.edges[alias] = child
    return pins


def _pin(key: str, entry: dict[str, Any], folder: str) -> Pin:
    old = _FORMAT_5_KEY.fullmatch(key)
    name, version = old.groups() if old else split_spec(key.removeprefix("/").partition("(")[0])
    facts, resolution = strings(entry), strings(entry.get("resolution"))
    url = resolution.get("tarball", "")
    if "directory" in resolution:
        url = f"file:{resolution['directory']}"
    elif "repo" in resolution:
        url = f"git+{resolution['repo'].removeprefix('git+')}#{resolution.get('commit', '')}"
    return Pin(
        name=facts.get("name", name),
        version=facts.get("version", None if ":" in version else version),
        url=local_url(url, folder) or url,
        integrity=resolution.get("integrity", ""),
        platform=platform_of(entry),
    )


def _importers(document: dict[str, Any]) -> dict[tuple[str, str], tuple[str, str]]:
    """By workspace member and name: the range that was asked for, and the reference that it came to."""
    found = {}
    for folder, importer in (mapping(document.get("importers")) or {".": document}).items():
        specifiers = strings(mapping(importer).get("specifiers"))
        for section in SECTIONS:
            for alias, entry in mapping(mapping(importer).get(section)).items():
                facts = {"version": entry} if isinstance(entry, str) else strings(entry)
                found[folder, alias] = (facts.get("specifier", specifiers.get(alias, "")), facts.get("version", ""))
    return found


def _look_up(pins: dict[str, Pin], alias: str, reference: str) -> Pin | None:
    keys = (f"{alias}@{reference}", f"/{alias}@{reference}", f"/{alias}/{reference}", reference)
    return next((pins[key] for key in keys if key in pins), None)
