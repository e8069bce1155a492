"""Finds every package that a workspace brings in: what its lock files pin, and what npm makes of the rest."""

import json
import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from urllib.parse import unquote

from cujo_sensors.layout import CHECKOUT
from cujo_service.errors import CujoError
from cujo_service.scan.ecosystems.interface import Runner
from cujo_service.scan.ecosystems.node.failures import explain
from cujo_service.scan.ecosystems.node.install import LOCK_FILES, choose_manager
from cujo_service.scan.ecosystems.node.locks.bun import read_bun_lock
from cujo_service.scan.ecosystems.node.locks.graph import Graph, Pin, local_url, real_name, split_spec
from cujo_service.scan.ecosystems.node.locks.npm import read_npm_lock
from cujo_service.scan.ecosystems.node.locks.pnpm import read_pnpm_lock
from cujo_service.scan.ecosystems.node.locks.yarn import read_yarn_lock
from cujo_service.scan.ecosystems.node.manifests.package_json import NpmRequirement, Workspace
from cujo_service.scan.ecosystems.node.manifests.settings import catalog, from_settings
from cujo_service.scan.ecosystems.node.scripts import ANY_SOURCE, HELPERS, QUICK_RETRIES
from cujo_service.scan.model.result import Phase
from cujo_service.text import one_line

MAX_RESOLUTIONS = 100  # runs of npm spent on telling the bad declarations from the good
READERS = {"npm": read_npm_lock, "pnpm": read_pnpm_lock, "yarn": read_yarn_lock, "bun": read_bun_lock}
_RESOLVED = f"{HELPERS}/resolved.json"
# --force, because a conflict of peers, or another platform, is no reason not to look at a package.
_LOCK = (
    "npm install --package-lock-only --package-lock --lockfile-version=3 --ignore-scripts --force --save --git=git"
    f" --no-dry-run --no-global && cat $(ls npm-shrinkwrap.json package-lock.json 2>/dev/null | head -1) > {_RESOLVED}"
)


def scoped_registries(workspace: Workspace) -> dict[str, str]:
    """Without them, a private package would be taken for a public one of the same name."""
    return dict(re.findall(r"^[ \t]*(@[\w.-]+):registry *= *\"?([^\s\"]+)", workspace.text(".npmrc"), re.MULTILINE))


class Resolver:
    def __init__(self, runner: Runner, workspace: Workspace) -> None:
        self._runner = runner
        self._workspace = workspace
        self._runs = 0

    def graphs(self) -> list[Graph]:
        """What is pinned stays in even where npm would install something else: another installer may trust it."""
        workspace = self._workspace
        declared = [each for manifest in workspace.manifests for each in manifest.declared() if not self._is_own(each)]
        broken = [self._unreadable(each.path, each.problem) for each in workspace.manifests if each.problem]
        uses_npm = choose_manager(workspace).name == "npm"
        locks = [self._read_lock(name, declared) for name in LOCK_FILES if workspace.has(name)]
        unlocked = [each for manifest in workspace.manifests for each in manifest.shadowed()]
        if uses_npm and declared and isinstance(whole := self._lock(workspace.folder or ".", {}, declared), Graph):
            return [whole, *locks, *self._apart(unlocked), *broken]
        unlocked += [each for each in declared if not any(each in lock.roots for lock in locks)]
        pinned = {(pin.name, pin.version) for lock in locks for pin in lock.pins}
        extra = map(self._in_npm_terms, from_settings(workspace))
        unlocked += [each for each in extra if (each.alias, each.spec) not in pinned]
        return [*locks, *self._apart(unlocked), *broken]

    def _apart(self, declared: Sequence[NpmRequirement]) -> list[Graph]:
        foreign = [each for each in map(self._in_npm_terms, declared) if not self._is_own(each)]
        return [graph for batch in _batches(foreign) for graph in self._bisect(batch)]

    def _is_own(self, declared: NpmRequirement) -> bool:
        if url := local_url(declared.spec, declared.folder):
            return url in self._workspace.urls
        version = self._workspace.members.get(declared.alias)
        return declared.spec.startswith("workspace:") or (version is not None and _may_mean(declared.spec, version))

    def _read_lock(self, name: str, declared: Sequence[NpmRequirement]) -> Graph:
        path = self._workspace.path(name)
        # pnpm records "catalog:" as it is written, and Yarn the range that it stands for.
        in_ranges = LOCK_FILES[name] == "yarn"
        asked = {self._from_catalog(each) if in_ranges else each: each for each in declared}
        try:
            graph = READERS[LOCK_FILES[name]](self._workspace.tree.text(path) or "", path, list(asked))
        except CujoError as error:
            return self._unreadable(path, str(error))
        return Graph(graph.pins, {asked[each]: pin for each, pin in graph.roots.items()})

    def _unreadable(self, path: str, problem: str) -> Graph:
        return Graph([Pin(path, None, checksum=self._workspace.tree.entries[path].id, path=path, problem=problem)])

    def _in_npm_terms(self, declared: NpmRequirement) -> NpmRequirement:
        """Yarn's patch stands for the package that it patches, and a catalog for a range."""
        if declared.spec.startswith("patch:"):
            patched = unquote(declared.spec.removeprefix("patch:").partition("#")[0])
            return replace(declared, spec=split_spec(patched)[1])
        return self._from_catalog(declared)

    def _from_catalog(self, declared: NpmRequirement) -> NpmRequirement:
        if not declared.spec.startswith("catalog:"):
            return declared
        ranges = catalog(self._workspace, declared.spec.removeprefix("catalog:") or "default")
        return replace(declared, spec=ranges.get(declared.alias, declared.spec))

    def _bisect(self, declared: Sequence[NpmRequirement]) -> Iterator[Graph]:
        """npm gives up at the first declaration that it cannot resolve."""
        result = self._lock_apart(declared)
        if isinstance(result, Graph):
            yield result
        elif len(declared) > 1 and self._runs < MAX_RESOLUTIONS:
            yield from self._bisect(declared[: len(declared) // 2])
            yield from self._bisect(declared[len(declared) // 2 :])
        else:
            yield _unresolved(declared, result)

    def _lock_apart(self, declared: Sequence[NpmRequirement]) -> Graph | str:
        """In a folder of our own, with nothing else in its package.json."""
        folder = f"{HELPERS}/resolve-{self._runs}"
        specs = {each.alias: _spec_from_anywhere(each) for each in declared}
        scopes = "".join(f"{scope}:registry={url}\n" for scope, url in scoped_registries(self._workspace).items())
        files = {f"{folder}/package.json": json.dumps({"dependencies": specs}), f"{folder}/.npmrc": scopes}
        place = posixpath.relpath(folder, CHECKOUT)
        moved = {replace(each, spec=specs[each.alias], path=f"{place}/package.json"): each for each in declared}
        graph = self._lock(folder, files, list(moved))
        if isinstance(graph, Graph):
            graph.roots = {moved[each]: pin for each, pin in graph.roots.items()}
        return graph

    def _lock(self, folder: str, files: dict[str, str], declared: Sequence[NpmRequirement]) -> Graph | str:
        """What npm resolves a folder to, or why it could not."""
        self._runs += 1
        packages = [real_name(each.alias, each.spec) for each in declared]
        report = self._runner.run(
            Phase.INSTALL,
            "npm install --package-lock-only",
            f"mkdir -p {HELPERS} && {_LOCK}",
            cwd=folder,
            env=QUICK_RETRIES | ANY_SOURCE,
            files=files,
            collect=[_RESOLVED],
            packages=packages if files else (),
        )
        place = posixpath.relpath(posixpath.join(CHECKOUT, folder), CHECKOUT)
        try:
            graph = read_npm_lock(report.collected.get(_RESOLVED, ""), posixpath.normpath(f"{place}/lock"), declared)
        except CujoError:
            return one_line(explain(report)) or "npm did not finish resolving it"
        for pin in graph.pins:
            pin.path, pin.line = self._workspace.root.path, None
        # npm silently drops an optional dependency that it cannot fetch. On another machine it may succeed.
        dropped = _unresolved([each for each in declared if each not in graph.roots], "npm could not resolve it")
        return Graph(graph.pins + dropped.pins, graph.roots | dropped.roots)


def _may_mean(spec: str, version: str) -> bool:
    """A member answers for its name, unless the line is an address or plainly asks for another release."""
    if not (simple := re.fullmatch(r"([\^~]?)((\d+)\.\d+\.\d+)", spec)) or not version:
        return ":" not in spec and "/" not in spec
    return version.startswith(f"{simple[3]}.") if simple[1] else version == simple[2]


def _unresolved(declared: Sequence[NpmRequirement], problem: str) -> Graph:
    roots = {}
    for each in declared:
        spec = split_spec(each.spec.removeprefix("npm:"))[1] if each.spec.startswith("npm:") else each.spec
        version = spec if re.fullmatch(r"\d+\.\d+\.\d+\S*", spec) else None
        url = local_url(each.spec, each.folder)
        roots[each] = Pin(real_name(each.alias, each.spec), version, url, checksum=each.spec, problem=problem)
    return Graph(list(roots.values()), roots)


def _spec_from_anywhere(declared: NpmRequirement) -> str:
    url = local_url(declared.spec, posixpath.join(CHECKOUT, declared.folder))
    # Yarn writes `npm:^1.0.0` for a plain range.
    aliased = real_name(declared.alias, declared.spec) != declared.alias or "@" in declared.spec
    return url or (declared.spec if aliased else declared.spec.removeprefix("npm:"))


def _batches(declared: Sequence[NpmRequirement]) -> list[list[NpmRequirement]]:
    """One package.json holds a name once, and workspace members may want several versions."""
    specs: dict[str, dict[str, NpmRequirement]] = {}
    for each in declared:
        specs.setdefault(each.alias, {}).setdefault(_spec_from_anywhere(each), each)
    batches: dict[int, list[NpmRequirement]] = {}
    for versions in specs.values():
        for number, each in enumerate(versions.values()):
            batches.setdefault(number, []).append(each)
    return list(batches.values())
