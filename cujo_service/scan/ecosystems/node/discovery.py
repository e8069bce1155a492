"""Finds Node projects, and the folders whose dependencies a change may alter."""

import posixpath
from collections.abc import Collection, Iterator

from cujo_sensors.layout import CHECKOUT
from cujo_service.scan.ecosystems.commands import Command, Role
from cujo_service.scan.ecosystems.interface import Need, Runner
from cujo_service.scan.ecosystems.node.deno import DenoProject
from cujo_service.scan.ecosystems.node.dependencies.resolution import NodeResolution
from cujo_service.scan.ecosystems.node.dependencies.resolver import Resolver
from cujo_service.scan.ecosystems.node.install import LOCK_FILES
from cujo_service.scan.ecosystems.node.locks.graph import local_url
from cujo_service.scan.ecosystems.node.manifests.package_json import (
    MANIFEST,
    PNPM_WORKSPACE,
    SECTIONS,
    YARN_SETTINGS,
    Workspace,
)
from cujo_service.scan.ecosystems.node.manifests.patches import patches_of
from cujo_service.scan.ecosystems.node.needs import DENO_FILES, needs
from cujo_service.scan.ecosystems.node.project import NodeProject
from cujo_service.scan.ecosystems.node.tasks import Tasks
from cujo_service.scan.repository.folder_kinds import (
    is_unusable,
)
from cujo_service.scan.repository.folders import ancestors
from cujo_service.scan.repository.tree import Tree

_DEPENDENCY_FILES = {MANIFEST, PNPM_WORKSPACE, YARN_SETTINGS, ".npmrc", *LOCK_FILES}
_PATCHES = (".patch", ".diff")
_ARCHIVES = (".tgz", ".tar.gz", ".tar")


def find_project(tree: Tree, folder: str) -> NodeProject | DenoProject | None:
    if not any(posixpath.join(folder, name) in tree for name in (MANIFEST, PNPM_WORKSPACE)):
        is_deno = any(posixpath.join(folder, name) in tree for name in DENO_FILES)
        return DenoProject(Workspace(tree, folder)) if is_deno else None
    if _root_of(tree, folder) != folder:
        return None
    workspace = Workspace(tree, folder)
    # Without tests of its own, a folder that a project above installs is that project's.
    if not workspace.root.has_tests and any(_vendors(tree, above, folder) for above in ancestors(folder)):
        return None
    # One that holds only {"type": "module"} says how to load the files beside it.
    fields = workspace.root.fields.keys() & {"scripts", "workspaces", *SECTIONS}
    is_project = fields or workspace.root.problem or workspace.has(PNPM_WORKSPACE)
    return NodeProject(workspace) if is_project else None


def needed_tools(tree: Tree, folder: str) -> list[Need]:
    return list(needs(Workspace(tree, folder)))


def role(tree: Tree, command: Command) -> Role | None:
    return Tasks(tree).role(command)


def dependency_folders(base: Tree, head: Tree, changed: Collection[str]) -> list[str]:
    folders = {posixpath.dirname(path) for path in changed if posixpath.basename(path) in _DEPENDENCY_FILES}
    touched = {place for path in changed for place in (path, *ancestors(path))}
    archives = {posixpath.basename(path) for path in changed if path.endswith(_ARCHIVES)}
    if archives or any(f"{place}/{MANIFEST}" in head for place in touched):
        folders |= set(_users(head, touched, archives))
    folders.update(_patched(head, {path for path in changed if path.endswith(_PATCHES)}))
    roots = {_root_of(head, folder) for folder in folders}
    return sorted(root for root in roots if root is not None and find_project(head, root))


def reads(tree: Tree, paths: Collection[str]) -> Iterator[str]:
    """The manifests of installed folders, and the archives, patches and folders that these take packages from."""
    manifests = [path for path in paths if posixpath.basename(path) in _DEPENDENCY_FILES]
    yield from (path for path in manifests if _root_of(tree, posixpath.dirname(path)) is not None)
    archives = {posixpath.basename(path): path for path in paths if path.endswith(_ARCHIVES)}
    above = {folder for path in paths for folder in ancestors(path) if f"{folder}/{MANIFEST}" in tree}
    for folder in _users(tree, above, set(archives)) if above or archives else ():
        workspace = Workspace(tree, folder)
        local = _local_dependencies(workspace)
        yield from (path for path in paths if not local.isdisjoint((path, *ancestors(path))))
        yield from (path for name, path in archives.items() if any(name in workspace.text(file) for file in LOCK_FILES))
    patches = {path for path in paths if path.endswith(_PATCHES)}
    for folder in _patched(tree, patches):
        yield from (patch.path for patch in patches_of(Workspace(tree, folder)) if patch.path in patches)


def dependents(tree: Tree, changed: Collection[str]) -> list[str]:
    """The projects that install a changed folder or archive. A workspace's members are one project already."""
    return dependency_folders(tree, tree, changed)


def resolve(runner: Runner, tree: Tree, folder: str) -> NodeResolution:
    workspace = Workspace(tree, folder)
    return NodeResolution(runner, workspace, Resolver(runner, workspace).graphs())


def package_at(path: str) -> str | None:
    _, found, inside = path.rpartition("/node_modules/")
    if not found or not path.startswith(f"{CHECKOUT}/") or inside.startswith("."):
        return None
    return "/".join(inside.split("/")[: 2 if inside.startswith("@") else 1]) or None


def _root_of(tree: Tree, folder: str) -> str | None:
    """The folder that is installed for this folder's package.json: its workspace's, or its own."""
    if not any(posixpath.join(folder, name) in tree for name in (MANIFEST, PNPM_WORKSPACE)):
        return None
    for above in ancestors(folder):
        if Workspace(tree, above).includes(folder):
            return above
    return None if is_unusable(folder) else folder


def _patched(tree: Tree, files: set[str]) -> Iterator[str]:
    """Folders that apply one of these files to an installed package."""
    for folder in {folder for path in files for folder in ancestors(path)}:
        patches = patches_of(Workspace(tree, folder)) if posixpath.join(folder, MANIFEST) in tree else []
        if any(each.path in files for each in patches):
            yield folder


def _local_dependencies(workspace: Workspace) -> set[str]:
    urls = {local_url(each.spec, each.folder) for each in workspace.root.declared()}
    return {url.removeprefix("file:") for url in urls - workspace.urls if url}


def _vendors(tree: Tree, folder: str, path: str) -> bool:
    return path in _local_dependencies(Workspace(tree, folder))


def _users(tree: Tree, touched: set[str], archives: set[str]) -> Iterator[str]:
    """Folders that depend on a changed archive or folder. Any archive may be named by another, out of our sight."""
    for path in tree.paths:
        folder, name = posixpath.split(path)
        if name == MANIFEST and not is_unusable(folder):
            workspace = Workspace(tree, folder)
            local = _local_dependencies(workspace)
            named = archives and (
                local or any(archive in workspace.text(file) for file in _DEPENDENCY_FILES for archive in archives)
            )
            if named or local & touched:
                yield folder
