"""Turns a workspace's graphs into one list of packages, each with its parents and its line."""

import hashlib
from bisect import bisect_left
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from urllib.parse import urlsplit

from cujo_service.scan.ecosystems.examining import dependencies_first
from cujo_service.scan.ecosystems.interface import Resolution, Runner
from cujo_service.scan.ecosystems.node.examine import Examiner
from cujo_service.scan.ecosystems.node.locks.graph import Graph, Pin, is_name
from cujo_service.scan.ecosystems.node.manifests.package_json import Workspace
from cujo_service.scan.ecosystems.node.manifests.patches import Patches
from cujo_service.scan.ecosystems.node.waking import NodeLanguage
from cujo_service.scan.ecosystems.waking import Driver, WakeTarget
from cujo_service.scan.model.packages import Examined, Package

MAX_PARENTS = 20  # named for one package: the declared one, then the nearest


class NodeResolution(Resolution):
    def __init__(self, runner: Runner, workspace: Workspace, graphs: Sequence[Graph]) -> None:
        self._runner = runner
        self._workspace = workspace
        self._packages: dict[Pin, Package] = {}
        self._aliases: dict[Pin, set[str]] = {}
        self._patches = Patches(workspace)
        # A lock file has a package once for each place that it is installed in, and the graphs overlap.
        self._first: dict[tuple[str, str | None, str], Pin] = {}
        same: dict[Pin, Pin] = {}
        for pin, alias, package in _walk(graphs):
            if pin.url not in workspace.urls:
                same[pin] = same.get(pin) or self._add(pin, self._as_built(pin, package))
                self._aliases.setdefault(same[pin], set()).add(alias)
        for pin in self._packages:
            pin.edges = {alias: same[child] for alias, child in pin.edges.items() if child in same and is_name(alias)}
            pin.inside = same.get(pin.inside) if pin.inside else None
        self.packages = list(self._packages.values())

    def examine(self, packages: Sequence[Package]) -> list[Examined]:
        pins = [self._first[_identity(package)] for package in packages]
        verdicts = self._examiner.examine(pins)
        return [
            Examined(package, *verdicts[pin], modules=tuple(sorted(self._aliases[pin] - {pin.name})))
            for package, pin in zip(packages, pins, strict=True)
        ]

    def sleepers(self, others: Mapping[Package, str | None]) -> tuple[Driver, list[WakeTarget]]:
        pins = {self._first[_identity(package)]: version for package, version in others.items()}
        return NodeLanguage().driver(), self._examiner.sleepers(pins)

    @property
    def runs_own_code(self) -> bool:
        """A package may load what it does not declare, so a committed `node_modules` counts."""
        is_vendored = any("node_modules/" in path for path in self._workspace.tree.paths)
        return is_vendored or not all(map(self._is_published, self._packages))

    def release(self, package: Package) -> str:
        pins = dependencies_first([self._first[_identity(package)]], lambda pin: pin.edges.values())
        archives = sorted(f"{pin.name} {pin.version} {self._source(pin)}" for pin in pins)
        is_hashed = all((pin.inside or pin).integrity.startswith("sha512-") for pin in pins)
        if not is_hashed or not all(map(self._is_published, pins)):
            return ""
        return "\n".join((*archives, self._workspace.text(".npmrc")))

    def is_published(self, package: Package) -> bool:
        """Unlike a shared report, this needs no SHA-512, which old releases and some lock files lack."""
        pins = dependencies_first([self._first[_identity(package)]], lambda pin: pin.edges.values())
        return all(self._is_published(pin) and self._is_fetched_from_registry(pin.inside or pin) for pin in pins)

    def _is_fetched_from_registry(self, pin: Pin) -> bool:
        """With a hash, the box's registry is asked first, whichever host a lock file names."""
        return not pin.url or bool(pin.integrity) or _host(pin.url) in self._runner.registries

    def _is_published(self, pin: Pin) -> bool:
        return (not pin.url or pin.registry_file) and not self._patches.on(pin)

    @cached_property
    def _examiner(self) -> Examiner:
        return Examiner(self._runner, self._workspace, list(self._packages))

    def _add(self, pin: Pin, package: Package) -> Pin:
        first = self._first.setdefault(_identity(package), pin)
        if not pin.problem and not (is_name(pin.name) and (pin.url or pin.version)):
            pin.problem = "its entry in the lock file has no valid name and version"
        self._packages.setdefault(first, package)
        return first

    def _as_built(self, pin: Pin, package: Package) -> Package:
        """A patch makes another build of a package, and is where a reader should look."""
        patches = self._patches.on(pin)
        source = " ".join((self._source(pin), *(f"patched {self._content(each.path)}" for each in patches)))
        if patches:
            return replace(package, source=source, path=patches[0].path, line=None)
        return replace(package, source=source)

    def _source(self, pin: Pin) -> str:
        holder = pin
        while holder.inside:
            holder = holder.inside
        if holder is not pin:
            return f"in {holder.name} {self._source(holder)}"
        if pin.url.startswith("file:"):
            return f"{pin.url} {self._content(pin.url.removeprefix('file:'))}"
        usual = pin.registry_file and _host(pin.url) in self._runner.registries
        return " ".join(filter(None, ("" if usual else pin.url, pin.integrity, pin.checksum)))

    def _content(self, path: str) -> str:
        """Of a vendored archive or folder, which can change while every manifest stays the same."""
        entries, paths = self._workspace.tree.entries, self._sorted_paths
        # "0" is the character after "/".
        files = [path] if path in entries else paths[bisect_left(paths, f"{path}/") : bisect_left(paths, f"{path}0")]
        return hashlib.sha256(repr([(file, entries[file].id) for file in files]).encode()).hexdigest()[:16]

    @cached_property
    def _sorted_paths(self) -> list[str]:
        return sorted(self._workspace.tree.paths)


def _identity(package: Package) -> tuple[str, str | None, str]:
    """Some lock formats leave out the version of a local package."""
    return package.name, None if package.source.startswith("file:") else package.version, package.source


def _walk(graphs: Sequence[Graph]) -> Iterator[tuple[Pin, str, Package]]:
    """Each way into a pin, with its alias, the shortest from a declaration first. Strays come last."""
    seen: set[Pin] = set()
    roots = [(pin, each) for graph in graphs for each, pin in graph.roots.items()]
    yield from _descend([(pin, each.alias, _package(pin, (), each.path, each.line)) for pin, each in roots], seen)
    pins = [pin for graph in graphs for pin in graph.pins]
    children = {child for pin in pins for child in pin.edges.values()}
    for pin in sorted(pins, key=lambda pin: pin in children):
        yield from _descend([(pin, pin.name, _package(pin, (), pin.path, pin.line))], seen)


def _descend(starts: list[tuple[Pin, str, Package]], seen: set[Pin]) -> Iterator[tuple[Pin, str, Package]]:
    queue = deque(starts)
    while queue:
        pin, alias, package = queue.popleft()
        yield pin, alias, package
        if pin not in seen:
            seen.add(pin)
            parents = (*package.via, pin.name)
            via = parents[:1] + parents[1:][1 - MAX_PARENTS :]
            queue += [
                (child, name, _package(child, via, package.path, package.line)) for name, child in pin.edges.items()
            ]


def _package(pin: Pin, via: tuple[str, ...], path: str | None, line: int | None) -> Package:
    return Package(pin.name, pin.version or None, via=via, path=path, line=line)


def _host(url: str) -> str | None:
    try:
        return urlsplit(url).hostname
    except ValueError:
        return None
