"""Finds the folders whose dependencies a set of changed files may alter."""

import posixpath
from collections.abc import Collection, Iterator

from cujo_service.scan.ecosystems.python.manifests.folders import MANIFESTS, project_files
from cujo_service.scan.ecosystems.python.manifests.groups import all_groups
from cujo_service.scan.ecosystems.python.manifests.reader import Manifests
from cujo_service.scan.ecosystems.python.manifests.requirements import ARCHIVES
from cujo_service.scan.repository.folders import ancestors
from cujo_service.scan.repository.tree import Tree

_LISTS = (".txt", ".in", ".pip")
_SHARED = (*ARCHIVES, *MANIFESTS, *_LISTS)


def inputs_by_folder(tree: Tree, paths: Collection[str]) -> dict[str, set[str]]:
    """The projects whose dependencies one of these paths decides, each with those paths."""
    paths = set(paths)
    folders = set(project_files(tree))
    # A project may include a file, or take an archive, from outside its own folder.
    if not any(path.endswith(_SHARED) for path in paths):
        folders &= {folder for path in paths for folder in ancestors(path)}
    inputs = {folder: set(_inputs_among(Manifests(tree, folder), paths)) for folder in sorted(folders)}
    return {folder: found for folder, found in inputs.items() if found}


def _inputs_among(manifests: Manifests, paths: set[str]) -> Iterator[str]:
    if not manifests.exist:
        return
    yield from paths & {*map(manifests.path, MANIFESTS), *manifests.lock_files, *manifests.requirement_files}
    if manifests.is_dynamic:
        # A build that computes its requirements may read them from a file of any name.
        build = f"{manifests.tree.text(manifests.path('setup.py'))} {manifests.pyproject.text}"
        yield from (path for path in paths if path.endswith(_LISTS) and posixpath.basename(path) in build)
    declared = [requirement for group in all_groups(manifests) for requirement in group.requirements]
    archives = [path for path in paths if path.endswith(ARCHIVES)]
    if archives:
        declared += [locked.declared for locked in manifests.locked]
    local = {requirement.local for requirement in declared if requirement.local is not None}
    yield from paths & {*manifests.reader.files, *local}
    yield from (path for path in paths if path.endswith(MANIFESTS) and posixpath.dirname(path) in local)
    yield from (path for path in archives if posixpath.dirname(path) in manifests.reader.link_folders)
