"""Reads package-lock.json and npm-shrinkwrap.json, versions 1 to 3."""

import posixpath
from collections.abc import Iterator, Sequence
from typing import Any

from cujo_service.errors import CujoError
from cujo_service.scan.ecosystems.node.locks.graph import Graph, Pin, local_url, platform_of, real_name, split_spec
from cujo_service.scan.ecosystems.node.manifests.package_json import SECTIONS, NpmRequirement, key_lines, load_json
from cujo_service.scan.repository.fields import mapping, strings
from cujo_service.scan.repository.folders import ancestors

MAX_PLACE = 1_000  # characters in the path that a package is installed at


def read_npm_lock(text: str, path: str, declared: Sequence[NpmRequirement]) -> Graph:
    lock, lines, folder = load_json(text, path), key_lines(text), posixpath.dirname(path)
    listed = mapping(lock.get("packages")).items() or _flatten(lock)
    entries = {_bounded(place, path): mapping(entry) for place, entry in listed}
    pins: dict[str, Pin] = {}
    # A link's dependencies are listed, and looked up, at its target.
    targets = {
        place: _bounded(str(entry.get("resolved")), path) for place, entry in entries.items() if entry.get("link")
    }
    for place in sorted(entries, key=len):
        parent, found, alias = f"/{place}".rpartition("/node_modules/")
        if found:
            target = targets.get(place)
            entry = entries[place] if target is None else entries.get(target, {}) | {"resolved": f"file:{target}"}
            pin = pins[place] = _pin(alias, entry, folder)
            # The project's own bundled dependencies are marked too, and are downloaded like any other.
            pin.inside = pins.get(parent[1:]) if entry.get("inBundle") and not (pin.url or pin.integrity) else None
            pin.path, pin.line = path, lines.get(("packages", place)) or lines.get(("dependencies", alias))
    for place, pin in pins.items():
        home = targets.get(place, place)
        found_edges = {alias: _look_up(pins, home, alias) for alias in _requires(entries.get(home, {}))}
        pin.edges = {alias: child for alias, child in found_edges.items() if child}
    return Graph(list(pins.values()), dict(_roots(entries, pins, folder, declared)))


def _bounded(place: str, path: str) -> str:
    if len(place) > MAX_PLACE:
        raise CujoError(f"{path} has a path of more than {MAX_PLACE:,} characters, which is Cujo's limit")
    return place.lstrip("/")


def _roots(
    entries: dict[str, dict[str, Any]], pins: dict[str, Pin], folder: str, declared: Sequence[NpmRequirement]
) -> Iterator[tuple[NpmRequirement, Pin]]:
    recorded = {place: _requires(entry) for place, entry in entries.items()}
    for each in declared:
        place = each.folder.removeprefix(folder).lstrip("/")
        pin = _look_up(pins, place, each.alias)
        if pin and recorded.get(place, {}).get(each.alias) == each.spec:
            yield each, pin


def _pin(alias: str, entry: dict[str, Any], folder: str) -> Pin:
    facts = strings(entry)
    url = facts.get("resolved", "") if isinstance(entry.get("resolved"), str) else ""
    return Pin(
        name=facts.get("name", alias),
        version=facts.get("version"),
        url=local_url(url, folder) or url,
        integrity=facts.get("integrity", ""),
        platform=platform_of(entry),
        optional=bool(entry.get("optional")),
    )


def _requires(entry: dict[str, Any]) -> dict[str, str]:
    return {alias: spec for section in SECTIONS for alias, spec in strings(entry.get(section)).items()}


def _look_up(pins: dict[str, Pin], place: str, alias: str) -> Pin | None:
    """As Node does: in each node_modules on the way up."""
    candidates = (posixpath.join(folder, "node_modules", alias) for folder in (place, *ancestors(place)))
    return next((pins[candidate] for candidate in candidates if candidate in pins), None)


def _flatten(lock: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Version 1 nests its entries, and keeps an alias or an address in `version`."""
    pending = [("", lock)]
    while pending:
        parent, holder = pending.pop()
        for alias, nested in mapping(holder.get("dependencies")).items():
            old, place = mapping(nested), posixpath.join(parent, "node_modules", alias)
            entry = old | {"dependencies": old.get("requires"), "inBundle": old.get("bundled")}
            version = strings(old).get("version", "")
            if version.startswith("npm:"):
                entry |= {"name": real_name(alias, version), "version": split_spec(version.removeprefix("npm:"))[1]}
            elif ":" in version:
                entry |= {"resolved": version, "version": None}
            yield place, entry
            pending.append((place, old))
