"""Finds the projects that a change touches, and puts on record those that are not run."""

import posixpath
from collections.abc import Collection, Iterable, Iterator

from cujo_service.scan.ecosystems.catalogue import ECOSYSTEMS
from cujo_service.scan.ecosystems.descriptor import Folders
from cujo_service.scan.model.accounting import Effect, Skipped
from cujo_service.scan.planning.projects import Target
from cujo_service.scan.repository.folder_kinds import (
    FolderKind,
    is_installed,
    kind_of,
)
from cujo_service.scan.repository.tree import Tree


def find_targets(base: Tree, head: Tree, changed: Collection[str]) -> list[Target]:
    """The root's projects, and every project that holds a changed file.

    If that is none, the change may be to something that the projects share, so all of them run.
    """
    touched = _targets_in(_folders(changed), base, head)
    return [target for target in touched if _runs(target, base, head)] or every_target(head)


def find_dependents(
    base: Tree, head: Tree, changed: Collection[str], targets: list[Target]
) -> tuple[list[Target], list[Skipped]]:
    """The projects that install what changed, and what the search for them left out.

    Where no touched project has tests, as in a workspace's root, they are all projects that do.
    """
    users: list[Target] = []
    skipped: list[Skipped] = []
    for ecosystem in ECOSYSTEMS:
        folders, left_out = sorted_out(ecosystem.projects.dependents(head, changed) if ecosystem.projects else ())
        users += [Target(ecosystem, folder) for folder in folders]
        skipped += left_out
    if not any(target.has_tests(head) or target.has_tests(base) for target in (*targets, *users)):
        users += [target for target in every_target(head) if target.has_tests(head)]
    return [target for target in dict.fromkeys(users) if _is_usual(target.folder) and target not in targets], skipped


def sorted_out(found: Folders) -> tuple[list[str], list[Skipped]]:
    """The folders, and the records of what was left out."""
    items = list(found)
    return [item for item in items if isinstance(item, str)], [item for item in items if isinstance(item, Skipped)]


def every_target(tree: Tree) -> list[Target]:
    return _targets_in(list(filter(_is_usual, _folders(tree.paths))), tree)


def is_sample(target: Target) -> bool:
    return not _is_usual(target.folder)


def passed_over(head: Tree, changed: Collection[str], targets: list[Target]) -> Iterator[Skipped]:
    """A record for target project that the change touches, and that does not run."""
    # What is installed is no project, and a change may hold thousands of those.
    folders = [folder for folder in _folders(changed) if not _is_usual(folder) and not is_installed(folder)]
    for target in _targets_in(folders, head):
        if target not in targets:
            reason = "it looks like a sample or a copy of another project, so it was not installed or tested"
            yield Skipped(target.folder, reason, Effect.NONE, "To run it, declare `test` in `.cujo.yml`.")


def _is_usual(folder: str) -> bool:
    return kind_of(folder) is FolderKind.OWN


def _runs(target: Target, base: Tree, head: Tree) -> bool:
    if not kind_of(target.folder).may_hold_projects:
        return False
    return _is_usual(target.folder) or target.has_tests(head) or target.has_tests(base)


def _targets_in(folders: list[str], *trees: Tree) -> list[Target]:
    candidates = (Target(ecosystem, folder) for folder in folders for ecosystem in ECOSYSTEMS)
    return [target for target in candidates if any(target.project(tree) for tree in trees)]


def _folders(paths: Iterable[str]) -> list[str]:
    """The root and target folder above one of the paths, shallowest first."""
    folders = {""}
    for path in paths:
        while (path := posixpath.dirname(path)) not in folders:
            folders.add(path)
    return sorted(folders, key=lambda folder: (folder.count("/"), folder))
