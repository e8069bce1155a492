"""Finds Go modules, and those whose dependencies a change may alter."""

import posixpath
import re
from collections.abc import Collection, Iterator

from cujo_service.scan.ecosystems.commands import Command, Role
from cujo_service.scan.ecosystems.compiled import is_copied
from cujo_service.scan.ecosystems.go.examine import GoResolution
from cujo_service.scan.ecosystems.go.install import MODULES
from cujo_service.scan.ecosystems.go.locks import packages_of
from cujo_service.scan.ecosystems.go.manifests import MANIFEST, Module
from cujo_service.scan.ecosystems.go.project import GoProject
from cujo_service.scan.ecosystems.interface import Need, Runner, WorkflowCommands
from cujo_service.scan.ecosystems.version_files import nearest, preference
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


def find_project(tree: Tree, folder: str, stated: WorkflowCommands | None = None) -> GoProject | None:
    return GoProject(Module(tree, folder), stated) if posixpath.join(folder, MANIFEST) in tree else None


def needed_tools(tree: Tree, folder: str) -> list[Need]:
    module = Module(tree, folder)
    stated = [(module.value(verb), module.path) for verb in ("go", "toolchain")]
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
    if command.words[1] == "build" and "-o" not in command.words:
        return Role.CHECK
    if command.words[1] == "test" and not _is_ordinary(command):
        return Role.CHECK
    # What it installs from elsewhere is a tool of the workflow's, such as a linter.
    if command.words[1] in ("install", "run") and any("@" in word for word in command.words):
        return Role.INSTALL
    return _ROLES.get(command.words[1])


def dependency_folders(base: Tree, head: Tree, changed: Collection[str]) -> list[str]:
    touched = _touched_modules(head, changed)
    workspace_changed = any(posixpath.basename(path).startswith("go.work") for path in changed)
    return [
        module.folder
        for module in _modules(head, touched)
        if (workspace_changed or touched & {module.folder, *module.local_folders})
        and _identities(module) - _identities(Module(base, module.folder))
    ]


def dependents(tree: Tree, changed: Collection[str]) -> list[str]:
    reached = _touched_modules(tree, changed)
    modules = list(_modules(tree, reached)) if reached else []
    names = {module.folder: module.name for module in modules}
    found: list[str] = []
    while fresh := [each.folder for each in modules if each.folder not in reached and reached & _uses(each, names)]:
        found += fresh
        reached.update(fresh)
    return found


def resolve(runner: Runner, tree: Tree, folder: str) -> GoResolution:
    return GoResolution(runner, Module(tree, folder))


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


def _modules(tree: Tree, first: set[str]) -> Iterator[Module]:
    folders = [posixpath.dirname(path) for path in tree.paths if posixpath.basename(path) == MANIFEST]
    own = [folder for folder in folders if not is_copied(folder) and "testdata" not in folder.split("/")]
    return (
        Module(tree, folder) for folder in sorted(own, key=lambda each: each not in first)[: len(first) + MAX_MODULES]
    )


def _identities(module: Module) -> set[tuple[str, str | None, str]]:
    return {(each.name, each.version, each.source) for each in packages_of(module)}


def _uses(module: Module, names: dict[str, str]) -> set[str]:
    """In a workspace a module may import another without requiring it."""
    return {*module.local_folders, *(folder for folder in module.siblings if folder in names)}
