"""Finds Go modules, and those whose dependencies a change may alter."""

import posixpath
import re
from collections.abc import Collection, Iterator

from cujo_service.scan.ecosystems.commands import Command, Role
from cujo_service.scan.ecosystems.descriptor import past_the_limit
from cujo_service.scan.ecosystems.go.examine import GoResolution
from cujo_service.scan.ecosystems.go.install import MODULES
from cujo_service.scan.ecosystems.go.locks import packages_of
from cujo_service.scan.ecosystems.go.manifests import MANIFEST, Module, module_files
from cujo_service.scan.ecosystems.go.project import GoProject
from cujo_service.scan.ecosystems.interface import Need, Runner
from cujo_service.scan.ecosystems.version_files import nearest, preference
from cujo_service.scan.model.accounting import Skipped
from cujo_service.scan.repository.folder_kinds import is_copied, kind_of
from cujo_service.scan.repository.folders import ancestors
from cujo_service.scan.repository.tree import Tree

MAX_MODULES = 300  # that are read to find who uses what changed
_PLATFORM = {"GOOS": "linux", "GOARCH": "amd64"}
_ROLES = {
    "test": Role.TEST,
    "mod": Role.INSTALL,
    "get": Role.INSTALL,
    "work": Role.INSTALL,
    "vet": Role.CHECK,
    "fmt": Role.CHECK,
}


def find_project(tree: Tree, folder: str) -> GoProject | None:
    return GoProject(Module(tree, folder)) if posixpath.join(folder, MANIFEST) in tree else None


def needed_tools(tree: Tree, folder: str) -> list[Need]:
    module = Module(tree, folder)
    stated = [(file.value(verb), file.path) for file in module_files(tree, folder) for verb in ("go", "toolchain")]
    stated += [
        (each.words[0], each.path) for each in module.workspace if each.verb in ("go", "toolchain") and each.words
    ]
    # Both name the oldest that will do. Go itself goes on with any newer one.
    floors = [
        Need("go", f">={found[0]}", path) for text, path in stated if (found := re.search(r"1\.\d+(\.\d+)?", text))
    ]
    return [Need("go"), *floors, *preference(tree, folder, "go", ".go-version")]


def role(tree: Tree, command: Command) -> Role | None:
    if command.program in ("gotestsum", "ginkgo"):
        return Role.TEST
    if command.program not in ("go", "richgo") or len(command.words) < 2:
        return None
    if command.words[1] == "build":
        return Role.BUILD
    if command.words[1] in ("run", "tool") and "gotestsum" in "".join(command.words[2:3]):
        return Role.TEST
    if command.words[1] == "test" and not _is_ordinary(command):
        return Role.CHECK
    if command.words[1] in ("install", "run") and (tool := next((w for w in command.words if "@" in w), None)):
        # A linter takes minutes to build, and the tests do not need it.
        if Command((tool.partition("@")[0],)).is_check:
            return Role.CHECK
        return Role.INSTALL if command.words[1] == "install" else None
    return _ROLES.get(command.words[1])


def dependency_folders(base: Tree, head: Tree, changed: Collection[str]) -> list[str]:
    touched = _touched_modules(head, changed)
    workspace_changed = any(posixpath.basename(path).startswith("go.work") for path in changed)
    return [
        module.folder
        for module in _modules(head, touched)
        if (workspace_changed or touched & _inputs(head, module.folder))
        and _identities(head, module.folder) - _identities(base, module.folder)
    ]


def reads(tree: Tree, paths: Collection[str]) -> Iterator[str]:
    """The module files of the repository's own modules, and the files of the modules that these take from copies."""
    touched = _touched_modules(tree, paths)
    modules = _modules(tree, touched) if touched else []
    files = [file for module in modules for file in module_files(tree, module.folder)]
    own = {path for file in files for path in (file.path, file.sums_path)}
    copies = {folder for file in files for folder in file.local_folders if is_copied(folder)}
    copies |= {posixpath.join(module.folder, "vendor") for module in modules if module.is_vendored}
    for path in paths:
        if path in own or posixpath.basename(path).startswith("go.work") or not copies.isdisjoint(ancestors(path)):
            yield path


def dependents(tree: Tree, changed: Collection[str]) -> list[str | Skipped]:
    """The modules that use a changed one, the most direct first."""
    if not (reached := _touched_modules(tree, changed)):
        return []
    modules = _modules(tree, reached)
    skipped = past_the_limit(len(_module_folders(tree)), len(reached) + MAX_MODULES, "Go modules")
    names = {module.folder: module.name for module in modules}
    found: list[str] = []
    while fresh := [each.folder for each in modules if each.folder not in reached and reached & _uses(each, names)]:
        found += fresh
        reached.update(fresh)
    return [*found, *skipped]


def resolve(runner: Runner, tree: Tree, folder: str) -> GoResolution:
    return GoResolution(runner, module_files(tree, folder))


def package_at(path: str) -> str | None:
    name, versioned, _ = path.removeprefix(f"{MODULES}/").partition("@")
    if not versioned or not path.startswith(MODULES) or name.startswith("cache/"):
        return None
    return re.sub(r"!(.)", lambda match: match[1].upper(), name)


def _is_ordinary(command: Command) -> bool:
    """It runs its tests, for this platform, and is no fuzzer."""
    is_elsewhere = any(command.variables.get(name, "") not in ("", own) for name, own in _PLATFORM.items())
    return not is_elsewhere and not any(word.partition("=")[0] in ("-c", "-fuzz") for word in command.words)


def _touched_modules(tree: Tree, changed: Collection[str]) -> set[str]:
    manifests = (nearest(tree, folder, MANIFEST) for folder in set(map(posixpath.dirname, changed)))
    return {posixpath.dirname(path) for path in manifests if path}


def _module_folders(tree: Tree) -> list[str]:
    folders = [posixpath.dirname(path) for path in tree.paths if posixpath.basename(path) == MANIFEST]
    return [folder for folder in folders if kind_of(folder).may_hold_projects]


def _modules(tree: Tree, first: set[str]) -> list[Module]:
    """The repository's own modules, those in the `first` folders first. A copy that one uses is its dependency."""
    folders = sorted(_module_folders(tree), key=lambda folder: folder not in first)[: len(first) + MAX_MODULES]
    modules = [Module(tree, folder) for folder in folders]
    copies = {folder for module in modules for folder in module.local_folders if is_copied(folder)}
    return [module for module in modules if module.folder not in copies]


def _inputs(tree: Tree, folder: str) -> set[str]:
    """A module's folder, and those that its module files put in place of a dependency."""
    return {folder, *(local for module in module_files(tree, folder) for local in module.local_folders)}


def _identities(tree: Tree, folder: str) -> set[tuple[str, str | None, str]]:
    packages = (package for module in module_files(tree, folder) for package in packages_of(module))
    return {(package.name, package.version, package.source) for package in packages}


def _uses(module: Module, names: dict[str, str]) -> set[str]:
    """In a workspace a module may import another without requiring it."""
    return {*module.local_folders, *(folder for folder in module.siblings if folder in names)}
