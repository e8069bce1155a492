"""Finds the projects that a change touches, and puts on record those that are not run."""

import posixpath
import re
from collections.abc import Collection, Iterable, Iterator

from cujo_service.scan.ecosystems.catalogue import ECOSYSTEMS
from cujo_service.scan.model.accounting import Effect, Skipped
from cujo_service.scan.planning.projects import Target
from cujo_service.scan.repository.tree import Tree

# A manifest below one of these is test data or somebody else's code, and often cannot be installed.
_NOT_PROJECTS = re.compile(
    r"(^|/)(node_modules|vendor|third[_-]party|(__)?fixtures?(__)?|test[_-]?data|__tests__|\.[^/]+|[^/]*\{\{[^/]*)(/|$)",
    re.IGNORECASE,
)
# Below one of these it may be a sample or a project. It runs if it has tests, and the change touches it.
_MAYBE_SAMPLES = re.compile(r"(^|/)(tests?|docs?|examples?|samples?|templates?)(/|$)", re.IGNORECASE)


def find_targets(base: Tree, head: Tree, changed: Collection[str]) -> list[Target]:
    """The root's projects, and every project that holds a changed file.

    If that is none, the change may be to something that the projects share, so all of them run.
    """
    touched = _targets_in(_folders(changed), base, head)
    return [each for each in touched if _runs(each, base, head)] or every_target(head)


def find_dependents(base: Tree, head: Tree, changed: Collection[str], targets: list[Target]) -> list[Target]:
    """Projects that install what changed. Where no touched project has tests, as in a workspace's root, all that do."""
    users = [
        Target(ecosystem, folder)
        for ecosystem in ECOSYSTEMS
        if ecosystem.projects
        for folder in ecosystem.projects.dependents(head, changed)
    ]
    if not any(each.has_tests(head) or each.has_tests(base) for each in (*targets, *users)):
        users += [each for each in every_target(head) if each.has_tests(head)]
    return [each for each in dict.fromkeys(users) if _is_usual(each.folder) and each not in targets]


def every_target(tree: Tree) -> list[Target]:
    return _targets_in(list(filter(_is_usual, _folders(tree.paths))), tree)


def is_sample(target: Target) -> bool:
    return not _is_usual(target.folder)


def passed_over(head: Tree, changed: Collection[str], targets: list[Target]) -> Iterator[Skipped]:
    # What is installed is no project, and a change may hold thousands of those.
    folders = [each for each in _folders(changed) if not _is_usual(each) and "node_modules" not in each]
    for target in _targets_in(folders, head):
        if target not in targets:
            reason = "it looks like a sample or a copy of another project, so it was not installed or tested"
            yield Skipped(target.folder, reason, Effect.NONE, "To run it, declare `test` in `.cujo.yml`.")


def _is_usual(folder: str) -> bool:
    return not _NOT_PROJECTS.search(folder) and not _MAYBE_SAMPLES.search(folder)


def _runs(target: Target, base: Tree, head: Tree) -> bool:
    if _NOT_PROJECTS.search(target.folder):
        return False
    return _is_usual(target.folder) or target.has_tests(head) or target.has_tests(base)


def _targets_in(folders: list[str], *trees: Tree) -> list[Target]:
    candidates = (Target(ecosystem, folder) for folder in folders for ecosystem in ECOSYSTEMS)
    return [target for target in candidates if any(target.project(tree) for tree in trees)]


def _folders(paths: Iterable[str]) -> list[str]:
    """The root and each folder above one of the paths, shallowest first."""
    folders = {""}
    for path in paths:
        while (path := posixpath.dirname(path)) not in folders:
            folders.add(path)
    return sorted(folders, key=lambda each: (each.count("/"), each))
