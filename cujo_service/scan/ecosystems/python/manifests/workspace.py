"""Which projects make up a uv workspace."""

import posixpath
from collections.abc import Mapping
from functools import lru_cache

from packaging.utils import canonicalize_name

from cujo_service.scan.ecosystems.python.manifests.declared import inside, strings
from cujo_service.scan.ecosystems.python.manifests.folders import project_files
from cujo_service.scan.ecosystems.python.manifests.pyproject import TomlFile
from cujo_service.scan.repository.folders import matches_glob
from cujo_service.scan.repository.tree import Tree


@lru_cache(maxsize=64)
def members(tree: Tree, root: str) -> Mapping[str, str]:
    """Each one's name by its folder, the root's too. Empty if the folder is no workspace's root."""
    settings = _pyproject(tree, root).table("tool", "uv", "workspace")
    if not settings:
        return {}

    def lists(key: str, folder: str) -> bool:
        globs = (inside(root, each) for each in strings(settings.get(key)))
        return any(matches_glob(folder, glob) for glob in globs)

    folders = [each for each in project_files(tree) if each and lists("members", each) and not lists("exclude", each)]
    return {
        folder: canonicalize_name(str(_pyproject(tree, folder).table("project").get("name", "")))
        for folder in (root, *folders)
    }


def _pyproject(tree: Tree, folder: str) -> TomlFile:
    return TomlFile(tree, posixpath.join(folder, "pyproject.toml"))
