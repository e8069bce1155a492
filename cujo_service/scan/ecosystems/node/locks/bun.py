"""Reads bun.lock."""

import posixpath
import re
from collections.abc import Sequence

from cujo_service.scan.ecosystems.node.locks.graph import Graph, Pin, local_url, platform_of, split_spec
from cujo_service.scan.ecosystems.node.manifests.package_json import SECTIONS, NpmRequirement, key_lines
from cujo_service.scan.repository.fields import listed, load_loose_json, mapping, strings, text

_NAME = re.compile(r"(?:@[^/]+/)?[^/]+")
_MAX_DEPTH = 50


def read_bun_lock(content: str, path: str, declared: Sequence[NpmRequirement]) -> Graph:
    """An entry's key is the chain of names that it is installed under, such as `express/debug`."""
    lock, lines, folder = load_loose_json(content, path), key_lines(content), posixpath.dirname(path)
    entries = {key: listed(entry) for key, entry in mapping(lock.get("packages")).items()}
    pins = {key: pin for key, entry in entries.items() if (pin := _pin(entry, folder))}
    for key, pin in pins.items():
        pin.path, pin.line = path, lines.get(("packages", key))
        facts = next(filter(None, map(mapping, entries[key])), {})
        for section in SECTIONS:
            for alias in strings(facts.get(section)):
                if child := _look_up(pins, key, alias):
                    pin.edges[alias] = child
                    child.optional |= section == "optionalDependencies"
    roots = {}
    for each in declared:
        member = mapping(mapping(lock.get("workspaces")).get(each.folder.removeprefix(folder).lstrip("/")))
        is_recorded = any(strings(member.get(section)).get(each.alias) == each.spec for section in SECTIONS)
        key = "" if each.folder == folder else text(member.get("name"))
        if is_recorded and (root := _look_up(pins, key, each.alias)):
            roots[each] = root
    return Graph(list(pins.values()), roots)


def _pin(entry: list[object], folder: str) -> Pin | None:
    name, reference = split_spec(text(entry[0]) if entry else "")
    if not name or reference.startswith(("workspace:", "root:")):
        return None
    platform = platform_of(next(filter(None, map(mapping, entry)), {}))
    if reference[:1].isdigit() and len(entry) == 4:
        return Pin(name, reference, text(entry[1]), text(entry[3]), platform=platform)
    return Pin(name, None, local_url(reference, folder) or reference, platform=platform)


def _look_up(pins: dict[str, Pin], key: str, alias: str) -> Pin | None:
    chain = _NAME.findall(key)[:_MAX_DEPTH]
    candidates = ("/".join([*chain[:depth], alias]) for depth in range(len(chain), -1, -1))
    return next((pins[each] for each in candidates if each in pins), None)
