"""Finds the projects that a change reaches through a path requirement or a workspace."""

import posixpath
from collections import defaultdict
from collections.abc import Collection

from cujo_service.errors import CujoError
from cujo_service.scan.ecosystems.descriptor import past_the_limit
from cujo_service.scan.ecosystems.python.manifests.folders import is_test_file, project_files
from cujo_service.scan.ecosystems.python.manifests.reader import Manifests
from cujo_service.scan.model.accounting import Effect, Skipped
from cujo_service.scan.repository.tree import Tree

MAX_READ = 300  # projects whose manifests are read to find them


def dependents(tree: Tree, changed: Collection[str]) -> list[str | Skipped]:
    """The folders of the projects with tests that install a changed path, the most direct first."""
    projects, changed = project_files(tree), set(changed)
    if len(projects) == 1:
        return []
    users: dict[str, list[str]] = defaultdict(list)  # by the folder or file that they use
    skipped = past_the_limit(len(projects), MAX_READ, "Python projects")
    for folder in sorted(projects)[:MAX_READ]:
        try:
            for place in _used_by(Manifests(tree, folder)):
                users[place].append(folder)
        except CujoError as error:
            skipped.append(Skipped(f"whether {folder or 'the root'} uses what changed", str(error), Effect.NONE))
    reached = [*sorted(changed), *(folder for folder, paths in projects.items() if not changed.isdisjoint(paths))]
    found: list[str] = []
    for place in reached:
        found += (fresh := users.pop(place, []))
        reached += fresh
    return [*(folder for folder in dict.fromkeys(found) if any(map(is_test_file, projects[folder]))), *skipped]


def _used_by(manifests: Manifests) -> set[str]:
    groups = (*manifests.named.values(), *map(manifests.reader.file, manifests.requirement_files))
    local = {each.local for group in groups for each in group.requirements if each.local is not None}
    workspace = manifests.workspace
    # A workspace's root that has no tests of its own is tested by its members'.
    if not any(map(is_test_file, project_files(manifests.tree).get(workspace.folder, []))):
        local.add(workspace.folder)
    return {*local, *manifests.reader.files, workspace.path, posixpath.join(workspace.folder, "uv.lock")}
