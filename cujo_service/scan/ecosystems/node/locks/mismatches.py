"""Entries of a lock file that fetch another package, or another version, than they name."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from urllib.parse import unquote

from cujo_service.errors import CujoError
from cujo_service.scan.ecosystems.descriptor import AskRequirements
from cujo_service.scan.ecosystems.node.dependencies.resolver import READERS
from cujo_service.scan.ecosystems.node.install import LOCK_FILES
from cujo_service.scan.ecosystems.node.locks.graph import Graph, Pin, split_spec
from cujo_service.scan.ecosystems.node.manifests.package_json import MANIFEST, PNPM_WORKSPACE, Workspace
from cujo_service.scan.model.packages import Package
from cujo_service.scan.repository.tree import Tree

# Where every registry keeps a release. Some repeat the scope before the file's name.
_RELEASE = re.compile(r"/((?:@[^/]+/)?([^/]+))/-/(?:@[^/]+/)?\2-(\d[^/]*)\.tgz$")
_OWN_FILES = (MANIFEST, PNPM_WORKSPACE, ".pnpmfile.cjs", ".pnpmfile.mjs")  # each may override what a package asks for
_MAX_ENDING = 1_000  # characters of an address that are searched for that
_ALIAS = re.compile(r"npm:(@?[\w.~/-]+)")
_ADDRESS = re.compile(r"""https?://[^\s"'?#,}]+""")
# A field in JSON or in Yarn's formats, whose value is an alias or an address.
_REQUEST = re.compile(r'(?<![\w.-])([\w.-]++)"?:? ?"((?:npm:|https?://)[^"]*+)"')


@dataclass(frozen=True)
class _Requests:
    """The packages that are asked for under another name, and the archives that are asked for by address."""

    aliased: frozenset[str]
    addresses: frozenset[str]

    @classmethod
    def found_in(cls, text: str) -> "_Requests":
        return cls(frozenset(_ALIAS.findall(text)), frozenset(_ADDRESS.findall(text)))


def mismatches(tree: Tree, path: str) -> list[Package]:
    folder, name = posixpath.split(path)
    if name not in LOCK_FILES:
        return []
    workspace, content = Workspace(tree, folder), tree.text(path) or ""
    declared = [each for manifest in workspace.manifests for each in manifest.declared()]
    try:
        graph = READERS[LOCK_FILES[name]](content, path, declared)
    except CujoError:
        return []  # it is reported when its packages are examined
    written = " ".join([*map(workspace.text, _OWN_FILES), *(each.spec for each in declared)])
    nested = " ".join(value for key, value in _REQUEST.findall(content) if key != "resolved")
    by_project, by_anyone = _Requests.found_in(written), _Requests.found_in(f"{written} {nested}")
    # What the lock file says that a dependency asks for does not excuse the project's own entries.
    roots = set(graph.roots.values())
    found = [
        *filter(None, (_by_address(pin, by_project if pin in roots else by_anyone) for pin in graph.pins)),
        *_by_name(_from_registry(graph), by_project),
    ]
    if LOCK_FILES[name] == "pnpm":  # it does not keep what each package asks for beside what it got
        found += _renamed_under_releases(graph, by_project)
    else:
        found += _by_name((edge for pin in graph.pins for edge in pin.edges.items()), by_anyone)
    return list(dict.fromkeys(found))


def swaps(renamed: Sequence[Package], ask: AskRequirements) -> dict[Package, bool]:
    """Whether each entry's parent, as it was published, asks for a range of the name itself and not for an alias."""
    parents = {entry: split_spec(entry.via[0]) for entry in renamed}
    published = ask(list(parents.values()))
    specs = {entry: published[parent].get(entry.name) for entry, parent in parents.items() if parent in published}
    return {entry: spec is not None and is_range(spec) for entry, spec in specs.items()}


def is_range(spec: str) -> bool:
    """Or a tag. Any other spec, such as an alias or an address, may bring a package of another name."""
    return not re.search("[:/]", spec)


def _renamed_under_releases(graph: Graph, requests: _Requests) -> Iterator[Package]:
    for parent in graph.pins:
        if parent.version and (not parent.url or parent.registry_file):
            for each in _by_name(parent.edges.items(), requests):
                yield replace(each, via=(f"{parent.name}@{parent.version}",))


def _from_registry(graph: Graph) -> Iterator[tuple[str, Pin]]:
    for each, pin in graph.roots.items():
        if each.spec.startswith("npm:") or is_range(each.spec):
            yield each.alias, pin


def _by_address(pin: Pin, requests: _Requests) -> Package | None:
    release = _RELEASE.search(unquote(_address(pin)[-_MAX_ENDING:]))
    if not release or pin.url.startswith("file:") or _address(pin) in requests.addresses:
        return None
    # Yarn 1 keeps the overridden name on the entry of what overrides it.
    is_same_package = release[1].lower() == pin.name.lower() or release[1] in requests.aliased
    if is_same_package and (not pin.version or _parts(release[3]) == _parts(pin.version)):
        return None
    return Package(pin.name, pin.version, f"{release[1]} {release[3]}", line=pin.line)


def _by_name(installed: Iterable[tuple[str, Pin]], requests: _Requests) -> Iterator[Package]:
    """A package that is installed under another's name, where nothing asks for that."""
    for alias, pin in dict.fromkeys(installed):
        is_release = (not pin.url or pin.registry_file) and not pin.inside
        is_requested = pin.name in requests.aliased or _address(pin) in requests.addresses
        if alias.lower() != pin.name.lower() and is_release and not is_requested:
            yield Package(alias, pin.version, f"{pin.name} {pin.version}", line=pin.line)


def _address(pin: Pin) -> str:
    return re.split("[?#]", pin.url, maxsplit=1)[0]


def _parts(version: str) -> list[str]:
    """Old archives keep their version as it was typed: `1.01.0rc1` for 1.1.0-rc1."""
    return [part.lstrip("0") for part in re.findall(r"\d+|[a-z]+", version.partition("+")[0].lower().lstrip("v"))]
