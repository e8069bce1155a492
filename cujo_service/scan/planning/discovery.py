"""Finds the projects that a change touches, and puts on record those that are not run."""

import posixpath
from collections.abc import Collection, Iterable, Iterator

from cujo_service.scan.ecosystems.catalogue import ECOSYSTEMS
from cujo_service.scan.ecosystems.descriptor import Folders
from cujo_service.scan.model.accounting import Effect, Skipped
from cujo_service.scan.planning.projects import PlannedProject
from cujo_service.scan.repository.folder_kinds import (
    FolderKind,
    is_installed,
    kind_of,
)
from cujo_service.scan.repository.tree import Tree


def find_projects(base: Tree, head: Tree, changed: Collection[str]) -> list[PlannedProject]:
    """The root's projects, and every project that holds a changed file.

    If that is none, the change may be to something that the projects share, so all of them run.
    """
    touched = _projects_in(_folders(changed), base, head)
    return [project for project in touched if _runs(project, base, head)] or every_project(head)


def find_dependents(
    base: Tree, head: Tree, changed: Collection[str], projects: list[PlannedProject]
) -> tuple[list[PlannedProject], list[Skipped]]:
    """The projects that install what changed, and what the search for them left out.

    Where no touched project has tests, as in a workspace's root, they are all projects that do.
    """
    users: list[PlannedProject] = []
    skipped: list[Skipped] = []
    for ecosystem in ECOSYSTEMS:
        folders, past_the_limit = sorted_out(ecosystem.projects.dependents(head, changed) if ecosystem.projects else ())
        users += [PlannedProject(ecosystem, folder) for folder in folders]
        skipped += past_the_limit
    if not any(project.has_tests(head) or project.has_tests(base) for project in (*projects, *users)):
        users += [project for project in every_project(head) if project.has_tests(head)]
    return [
        project for project in dict.fromkeys(users) if _is_usual(project.folder) and project not in projects
    ], skipped


def sorted_out(found: Folders) -> tuple[list[str], list[Skipped]]:
    """The folders, and the records of what was left out."""
    items = list(found)
    return [item for item in items if isinstance(item, str)], [item for item in items if isinstance(item, Skipped)]


def every_project(tree: Tree) -> list[PlannedProject]:
    return _projects_in(list(filter(_is_usual, _folders(tree.paths))), tree)


def is_sample(project: PlannedProject) -> bool:
    return not _is_usual(project.folder)


def skipped_projects(head: Tree, changed: Collection[str], projects: list[PlannedProject]) -> Iterator[Skipped]:
    """A record for target project that the change touches, and that does not run."""
    # What is installed is no project, and a change may hold thousands of those.
    folders = [folder for folder in _folders(changed) if not _is_usual(folder) and not is_installed(folder)]
    for project in _projects_in(folders, head):
        if project not in projects:
            reason = "it looks like a sample or a copy of another project, so it was not installed or tested"
            yield Skipped(project.folder, reason, Effect.NONE, "To run it, declare `test` in `.cujo.yml`.")


def _is_usual(folder: str) -> bool:
    return kind_of(folder) is FolderKind.OWN


def _runs(project: PlannedProject, base: Tree, head: Tree) -> bool:
    if not kind_of(project.folder).may_hold_projects:
        return False
    return _is_usual(project.folder) or project.has_tests(head) or project.has_tests(base)


def _projects_in(folders: list[str], *trees: Tree) -> list[PlannedProject]:
    candidates = (PlannedProject(ecosystem, folder) for folder in folders for ecosystem in ECOSYSTEMS)
    return [project for project in candidates if any(project.found_in(tree) for tree in trees)]


def _folders(paths: Iterable[str]) -> list[str]:
    """The root and target folder above one of the paths, shallowest first."""
    folders = {""}
    for path in paths:
        while (path := posixpath.dirname(path)) not in folders:
            folders.add(path)
    return sorted(folders, key=lambda folder: (folder.count("/"), folder))
