"""Finds Cargo workspaces, and those whose dependencies a change may alter."""

import posixpath
import re
from collections.abc import Collection, Iterator

from cujo_service.scan.ecosystems.commands import Command, Role
from cujo_service.scan.ecosystems.descriptor import past_the_limit
from cujo_service.scan.ecosystems.interface import Need, Runner
from cujo_service.scan.ecosystems.rust.examine import RustResolution
from cujo_service.scan.ecosystems.rust.install import CARGO_HOME
from cujo_service.scan.ecosystems.rust.manifests import LOCK, MANIFEST, MAX_CRATES, Workspace, root_of
from cujo_service.scan.ecosystems.rust.needs import needs
from cujo_service.scan.ecosystems.rust.project import RustProject
from cujo_service.scan.model.accounting import Effect, Skipped
from cujo_service.scan.repository.fields import listed, mapping
from cujo_service.scan.repository.folder_kinds import (
    is_below_tests,
    is_copied,
    kind_of,
)
from cujo_service.scan.repository.folders import ancestors
from cujo_service.scan.repository.tree import Tree

MAX_WORKSPACES = 100  # that are read to find who uses what changed
_SOURCE = re.compile(rf"{re.escape(CARGO_HOME)}/registry/src/[^/]+/([\w-]+?)-\d+\.\d+\.\d+[^/]*/")
_BUILD_SCRIPT = re.compile(r"/(?:debug|release)/build/([\w-]+)-[0-9a-f]{16}/build[-_]script")
# Crates that make a library which only another language's interpreter can load.
_BINDINGS = {"pyo3", "napi", "neon"}
_SPECIAL_FLAGS = re.compile(r"--cfg[ =](loom|shuttle|fuzzing|miri)|(^|\s)-Z|panic=abort")


def find_project(tree: Tree, folder: str) -> RustProject | None:
    if posixpath.join(folder, MANIFEST) not in tree or root_of(tree, folder) != folder:
        return None
    workspace = Workspace(tree, folder)
    root = workspace.root
    is_library = "cdylib" in listed(mapping(root.fields.get("lib")).get("crate-type"))
    is_extension = is_library and any(each.name in _BINDINGS for each in root.declared)
    # Its other language's project builds and tests an extension. A fuzzer has no tests, and needs nightly Rust.
    if is_extension or mapping(root.package.get("metadata")).get("cargo-fuzz"):
        return None
    return RustProject(workspace)


def needed_tools(tree: Tree, folder: str) -> list[Need]:
    return list(dict.fromkeys(needs(Workspace(tree, folder))))


def role(tree: Tree, command: Command) -> Role | None:
    words = [word for word in command.words[1:] if not word.startswith(("+", "-"))]
    if command.program == "rustup":
        return Role.INSTALL
    if command.program != "cargo" or not words or words[0] in ("run", "xtask"):
        return None
    if words[0] in ("fetch", "update", "generate-lockfile", "install"):
        return Role.INSTALL
    if words[0] == "build" and _is_ordinary(command):
        return Role.BUILD
    if words[0] == "llvm-cov" and {"clean", "report", "show-env"}.intersection(words):
        return Role.CHECK
    is_test = words[0] in ("test", "nextest", "llvm-cov", "tarpaulin") or words[:2] == ["hack", "test"]
    return Role.TEST if is_test and _is_ordinary(command) else Role.CHECK


def dependency_folders(base: Tree, head: Tree, changed: Collection[str]) -> list[str | Skipped]:
    touched = {place for path in changed for place in (path, *ancestors(path))}
    workspaces, skipped = _workspaces(head, touched)
    return [*(workspace.folder for workspace in workspaces if not touched.isdisjoint(_inputs(workspace))), *skipped]


def reads(tree: Tree, paths: Collection[str]) -> Iterator[str]:
    """The manifests and settings of the workspaces, and the files of the crates that these take from copies."""
    workspaces, _ = _workspaces(tree, {folder for path in paths for folder in ancestors(path)})
    inputs = {place for workspace in workspaces for place in _inputs(workspace)}
    return (path for path in paths if not inputs.isdisjoint((path, *ancestors(path))))


def dependents(tree: Tree, changed: Collection[str]) -> list[str]:
    """The workspaces that take a crate from a changed folder outside them. Their members are one project already."""
    touched = {place for path in changed for place in ancestors(path) if place}
    workspaces, _ = _workspaces(tree, touched)  # `dependency_folders` puts the limit on record
    found = (workspace.folder for workspace in workspaces if not touched.isdisjoint(workspace.manifests))
    return [folder for folder in found if find_project(tree, folder)]


def resolve(runner: Runner, tree: Tree, folder: str) -> RustResolution:
    return RustResolution(runner, Workspace(tree, folder))


def package_at(path: str) -> str | None:
    found = _SOURCE.match(path) or _BUILD_SCRIPT.search(path)
    return found[1] if found else None


def _is_ordinary(command: Command) -> bool:
    """It runs its tests, for this platform, on stable Rust, and under no model checker or sanitizer."""
    targets = [*command.values("--target"), command.variables.get("CARGO_BUILD_TARGET", "")]
    is_elsewhere = any(target not in ("", "x86_64-unknown-linux-gnu") for target in targets)
    is_special = any(word.startswith(("--no-run", "+nightly", "-Z")) for word in command.words)
    return not (is_elsewhere or is_special or _SPECIAL_FLAGS.search(command.variables.get("RUSTFLAGS", "")))


def _workspaces(tree: Tree, first: set[str]) -> tuple[list[Workspace], list[Skipped]]:
    """The repository's own workspaces, those in the `first` folders first, and a record of any past a limit."""
    folders = [posixpath.dirname(path) for path in tree.paths if posixpath.basename(path) == MANIFEST]
    found: list[Workspace] = []
    unread = 0
    for folder in sorted(folders, key=lambda folder: (folder not in first, len(folder))):
        if not kind_of(folder).may_hold_projects or is_below_tests(folder):
            continue
        if any(other.includes(folder) or (is_copied(folder) and folder in other.manifests) for other in found):
            continue
        if folder in first or len(found) < MAX_WORKSPACES:
            found.append(Workspace(tree, folder))
        else:
            unread += 1
    skipped = past_the_limit(MAX_WORKSPACES + unread, MAX_WORKSPACES, "Cargo workspaces")
    for workspace in found:
        if workspace.folder in first and len(workspace.manifests) >= MAX_CRATES:
            what = f"the manifests of further crates in {workspace.root.path}"
            skipped.append(Skipped(what, f"Cujo reads the first {MAX_CRATES:,}", Effect.NONE))
    return found, skipped


def _inputs(workspace: Workspace) -> set[str]:
    """The files and folders that decide which crates it builds."""
    settings = (posixpath.join(each, ".cargo") for each in (workspace.folder, *ancestors(workspace.folder)))
    return {
        posixpath.join(workspace.folder, LOCK),
        *(each.path for each in workspace.manifests.values()),
        *(each.folder for each in workspace.copied),
        *workspace.vendor_folders,
        *settings,
    }
