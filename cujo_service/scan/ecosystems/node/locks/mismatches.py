"""Entries of a lock file that fetch another package, or another version, than they name."""

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import unquote

from cujo_service.errors import CujoError
from cujo_service.scan.ecosystems.interface import Package
from cujo_service.scan.ecosystems.node.dependencies.resolver import READERS
from cujo_service.scan.ecosystems.node.install import LOCK_FILES
from cujo_service.scan.ecosystems.node.locks.graph import Graph, Pin
from cujo_service.scan.ecosystems.node.manifests.package_json import MANIFEST, PNPM_WORKSPACE, Workspace
from cujo_service.scan.repository.tree import Tree

# Where every registry keeps a release. Some repeat the scope before the file's name.
_RELEASE = re.compile(r"/((?:@[^/]+/)?([^/]+))/-/(?:@[^/]+/)?\2-(\d[^/]*)\.tgz$")


def mismatches(tree: Tree, path: str) -> list[Package]:
    folder, name = posixpath.split(path)
    if name not in LOCK_FILES:
        return []
    workspace, content = Workspace(tree, folder), tree.text(path) or ""
    declared = [each for manifest in workspace.manifests for each in manifest.declared()]
    # A lock file that cannot be read is reported when its packages are examined.
    with suppress(CujoError):
        graph = READERS[LOCK_FILES[name]](content, path, declared)
        manifests = " ".join(
            [workspace.text(MANIFEST), workspace.text(PNPM_WORKSPACE), *(each.spec for each in declared)]
        )
        return [
            *filter(None, (_by_address(pin, manifests) for pin in graph.pins)),
            *_by_name(graph, manifests, content),
        ]
    return []


def _by_address(pin: Pin, manifests: str) -> Package | None:
    release = _RELEASE.search(unquote(re.split("[?#]", pin.url[:1_000])[0]))
    if not release or pin.url.startswith("file:"):
        return None
    is_same_version = not pin.version or release[3].partition("+")[0] == pin.version.partition("+")[0]
    if (release[1].lower() == pin.name.lower() and is_same_version) or pin.url in manifests:
        return None
    return Package(pin.name, pin.version, f"{release[1]} {release[3]}", line=pin.line)


def _by_name(graph: Graph, manifests: str, content: str) -> Iterator[Package]:
    """A package that is installed under another's name, where nothing asks for such an alias."""
    roots = [(each.alias, pin) for each, pin in graph.roots.items() if not re.search("[:/]", each.spec)]
    # Only npm's lock file keeps what each package asks for beside what it got.
    edges = [edge for pin in graph.pins for edge in pin.edges.items()] if '"packages": {\n' in content else []
    aliases = set(re.findall(r"npm:(@?[^@\s\"']+)", manifests))
    nested_aliases = set(re.findall(r'"npm:(@?[^@"]+)', content))
    for pairs, known in ((roots, aliases), (edges, aliases | nested_aliases)):
        for alias, pin in dict.fromkeys(pairs):
            is_release = not pin.url or pin.registry_file
            if alias.lower() != pin.name.lower() and is_release and pin.name not in known and not pin.inside:
                yield Package(alias, pin.version, f"{pin.name} {pin.version}", line=pin.line)
