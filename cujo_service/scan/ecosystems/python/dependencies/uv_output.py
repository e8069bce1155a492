"""Turns uv's output into a graph of packages."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property

from packaging.markers import Marker
from packaging.utils import canonicalize_name, canonicalize_version

from cujo_service.scan.ecosystems.python import uv
from cujo_service.scan.ecosystems.python.dependencies.graph import Node, fingerprint, trace, unresolved
from cujo_service.scan.ecosystems.python.dependencies.resolver import Attempt
from cujo_service.scan.ecosystems.python.manifests.declared import PipRequirement
from cujo_service.scan.ecosystems.python.manifests.folders import MANIFESTS
from cujo_service.scan.ecosystems.python.manifests.reader import Manifests
from cujo_service.scan.ecosystems.python.manifests.requirements import ARCHIVES, archive_identity, requirement

OTHER_PLATFORM = "it is for another platform or Python version"
_HASH = re.compile(r" \\\n +--hash=(\S+)")


class Nodes:
    def __init__(self, manifests: Manifests, python: str) -> None:
        """`python` is the box's full version."""
        self._manifests = manifests
        self._markers = {
            "python_full_version": python,
            "implementation_version": python,
            "python_version": ".".join(python.split(".")[:2]),
            "sys_platform": "linux",
            "platform_system": "Linux",
        }

    def applies(self, marker: str) -> bool:
        """Where in doubt it does, so that the package is examined."""
        try:
            return not marker or "extra" in marker or Marker(marker).evaluate(self._markers)
        except (ValueError, KeyError, RecursionError):
            return True

    def from_attempt(self, attempt: Attempt) -> list[Node]:
        group = attempt.group
        if attempt.error:
            return [self._failed(each, attempt) for each in group.requirements]
        # Of two lines for one package, the one with a pin is the one to point at.
        lines = sorted(group.requirements, key=lambda each: bool(each.pin))
        by_name = {each.name: each for each in lines if each.name}
        by_place = {_place(each): each for each in lines if _is_direct(each)}
        hashes = {each.name: each.hashes for each in (*group.constraints, *lines) if each.name and each.hashes}
        nodes: dict[str, Node] = {}
        parents: dict[str, list[str]] = {}
        for pinned, via, index in self._pins(attempt.pins):
            if self._manifests.is_itself(pinned):
                continue
            origin = by_place.get(_place(pinned)) or by_name.get(pinned.name or "")
            name = pinned.name or (origin.name if origin else None)
            expected = hashes.get(name or "", origin.hashes if origin else ())
            own_index = index if any(index.rstrip("/") in each for each in group.options) else ""
            node = self.node(replace(pinned, name=name, hashes=expected), group.options, own_index)
            node.archives = node.archives or pinned.hashes
            node.declared, nodes[node.name], parents[node.name] = origin, node, via
        _link(nodes, parents, group.requirements[0])
        # pip knows nothing of uv's overrides, and would install it.
        dropped = [each for name, each in by_name.items() if name not in nodes and "extra" not in each.marker]
        return [*nodes.values(), *(unresolved(each, "an override leaves it out") for each in dropped)]

    def _failed(self, declared: PipRequirement, attempt: Attempt) -> Node:
        """If its build failed, or only something that it needs is missing, there is still code of its own to run."""
        node = unresolved(declared, attempt.error, self._content(declared))
        if re.search("Failed to build|depends? on", attempt.error) and declared.local != self._manifests.folder:
            node.requirement = uv.as_file([replace(declared, editable=False)], attempt.group.options)
        return node

    def _pins(self, text: str) -> Iterator[tuple[PipRequirement, list[str], str]]:
        """Each package, with its parents' names and its index."""
        for entry in re.split(r"\n(?=[^\s#])", text):
            line, _, notes = _HASH.sub("", entry).partition(" # ")
            if not (line := line.strip()):
                continue
            via = re.search(r"^via (.*)", notes)
            index = re.search(r"(?:^|# )from (\S+)", notes, re.MULTILINE)
            pinned = requirement(line.removeprefix("-e "), self._manifests.folder, "", None)
            names: list[str] = [canonicalize_name(each.split(" ")[0]) for each in via[1].split(", ")] if via else []
            yield replace(pinned, hashes=tuple(_HASH.findall(entry))), names, index[1] if index else ""

    def node(self, pinned: PipRequirement, options: list[str], index: str = "") -> Node:
        name = pinned.name or self._name_in(pinned)
        source = [_place(pinned) if _is_direct(pinned) else index, self._content(pinned), *pinned.hashes]
        text = uv.as_file([replace(pinned, editable=False)], options)
        return Node(name, pinned.pin, fingerprint(source), text, archives=pinned.hashes)

    def _name_in(self, pinned: PipRequirement) -> str:
        """uv prints no name for a folder."""
        name = Manifests(self._manifests.tree, pinned.local).name if pinned.local is not None else ""
        return name or canonicalize_name(posixpath.basename(_place(pinned)))

    def _content(self, declared: PipRequirement) -> str:
        """The git ids of what it is installed from: an archive, a folder's manifests, or archives in --find-links."""
        if declared.local is None:
            paths = self._vendored.get((declared.name, canonicalize_version(declared.pin or "")), [])
        else:
            paths = [declared.local, *(posixpath.join(declared.local, name) for name in MANIFESTS)]
        entries = self._manifests.tree.entries
        return " ".join(entries[path].id for path in paths if path in entries)

    @cached_property
    def _vendored(self) -> Mapping[tuple[str | None, str], list[str]]:
        found: dict[tuple[str | None, str], list[str]] = defaultdict(list)
        for path in self._manifests.tree.paths:
            if path.endswith(ARCHIVES) and (identity := archive_identity(path)):
                found[identity[0], canonicalize_version(identity[1])].append(path)
        return dict(found)


def _link(nodes: dict[str, Node], parents: dict[str, list[str]], project: PipRequirement) -> None:
    """What a build of the project asks for has no line and no parent, so it gets the project's manifest."""
    for name, node in nodes.items():
        known = [nodes[parent] for parent in parents[name] if parent in nodes]
        for parent in known:
            parent.needs.append(node)
        if not known:
            node.declared = node.declared or project
    trace(node for node in nodes.values() if node.declared)


def _is_direct(declared: PipRequirement) -> bool:
    return "://" in declared.text


def _place(declared: PipRequirement) -> str:
    """The path or URL of a direct requirement."""
    return declared.local if declared.local is not None else declared.text.rpartition(" @ ")[2].partition(" ;")[0]
