"""Finds the folders whose dependencies a set of changed files may alter."""

import posixpath
from collections.abc import Collection

from cujo_service.scan.ecosystems.python.manifests.folders import MANIFESTS, project_files
from cujo_service.scan.ecosystems.python.manifests.groups import all_groups
from cujo_service.scan.ecosystems.python.manifests.reader import Manifests
from cujo_service.scan.ecosystems.python.manifests.requirements import ARCHIVES
from cujo_service.scan.repository.folders import ancestors
from cujo_service.scan.repository.tree import Tree

_LISTS = (".txt", ".in", ".pip")
_SHARED = (*ARCHIVES, *MANIFESTS, *_LISTS)


def changed_folders(head: Tree, changed: Collection[str]) -> list[str]:
    """What head no longer has brings nothing new, so base has no say."""
    changed = set(changed)
    folders = set(project_files(head))
    # A project may include a file, or take an archive, from outside its own folder.
    if not any(path.endswith(_SHARED) for path in changed):
        folders &= {folder for path in changed for folder in ancestors(path)}
    return [folder for folder in sorted(folders) if _depends_on(Manifests(head, folder), changed)]


def _depends_on(manifests: Manifests, changed: set[str]) -> bool:
    if not manifests.exist:
        return False
    if not changed.isdisjoint((*map(manifests.path, MANIFESTS), *manifests.lock_files, *manifests.requirement_files)):
        return True
    if manifests.is_dynamic and _build_names(manifests, changed):
        return True
    declared = [each for group in all_groups(manifests) for each in group.requirements]
    archives = [path for path in changed if path.endswith(ARCHIVES)]
    if archives:
        declared += [each.declared for each in manifests.locked]
    local = {each.local for each in declared if each.local is not None}
    return (
        not changed.isdisjoint(manifests.reader.files)
        or not changed.isdisjoint(local)
        or any(posixpath.dirname(path) in local for path in changed if path.endswith(MANIFESTS))
        or any(posixpath.dirname(path) in manifests.reader.link_folders for path in archives)
    )


def _build_names(manifests: Manifests, changed: set[str]) -> bool:
    """A build that computes its requirements may read them from a file of any name."""
    text = f"{manifests.tree.text(manifests.path('setup.py'))} {manifests.pyproject.text}"
    return any(path.endswith(_LISTS) and posixpath.basename(path) in text for path in changed)
