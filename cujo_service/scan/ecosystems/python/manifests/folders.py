"""Which folders are Python projects, and which files are theirs, judged by names."""

import posixpath
import re
from functools import lru_cache

from cujo_service.scan.ecosystems.python.locks.files import LOCK_FILES
from cujo_service.scan.ecosystems.python.manifests.setuptools import is_build_script
from cujo_service.scan.repository.folder_kinds import (
    TEST_FOLDERS,
    is_below_tests,
    is_unusable,
)
from cujo_service.scan.repository.folders import ancestors
from cujo_service.scan.repository.tree import Tree

MANIFESTS = (
    "pyproject.toml",
    "setup.py",
    "setup.cfg",
    "tox.ini",
    "tox.toml",
    "hatch.toml",
    "uv.toml",
    "Pipfile",
    *LOCK_FILES,
)
DOC_FOLDERS = frozenset({"doc", "docs", "example", "examples", "benchmarks", "samples"})
_REQUIREMENTS = re.compile(
    r"(^|/)([^/]*(requirements?|constraints)[^/]*|(requirements|reqs)[^/]{0,20}/[^/]+|([^/]*[-_])?reqs)\.(txt|in|pip)$",
    re.IGNORECASE,
)
_PROJECT_TABLE = re.compile(r"^[ \t]*\[(project|build-system|dependency-groups|tool\.(poetry|uv))[\].]", re.MULTILINE)


def is_requirements(path: str) -> bool:
    return bool(_REQUIREMENTS.search("/".join(path.split("/")[-2:])))


def is_test_file(path: str) -> bool:
    name = posixpath.basename(path)
    return name.endswith(".py") and (
        name.startswith("test_") or name.endswith("_test.py") or name in ("test.py", "tests.py")
    )


def is_sample(folder: str) -> bool:
    """Whether manifests here are a test's input or an installed package's, and so may be wrong on purpose."""
    return is_unusable(folder) or is_below_tests(folder)


@lru_cache(maxsize=8)
def project_files(tree: Tree) -> dict[str, list[str]]:
    """Each project's folder, with the paths that are nearer to it than to any other. The root is always there."""
    tested = {folder for path in tree.paths if is_test_file(path) for folder in ancestors(path)}
    files: dict[str, list[str]] = {"": []}
    for path in tree.paths:
        folder, name = posixpath.split(path)
        if folder not in files and _marks_project(tree, path, name, folder in tested):
            files[folder] = []
    for path in tree.paths:
        files[next(folder for folder in ancestors(path) if folder in files)].append(path)
    return files


def _marks_project(tree: Tree, path: str, name: str, has_tests: bool) -> bool:
    if name not in ("pyproject.toml", "setup.py", "Pipfile", "tox.ini", "requirements.txt"):
        return False
    folder = posixpath.dirname(path)
    if is_sample(folder) or posixpath.basename(folder) in TEST_FOLDERS:
        return False
    if name == "pyproject.toml":
        return bool(_PROJECT_TABLE.search(tree.text(path) or ""))
    if name == "setup.py":
        return f"{folder}/__init__.py" not in tree and is_build_script(tree.text(path) or "")
    return has_tests or name == "Pipfile"


def is_project(tree: Tree, folder: str) -> bool:
    if folder:
        return folder in project_files(tree)
    names = ("setup.py", "Pipfile", "requirements.txt")
    if any(name in tree for name in names) or _PROJECT_TABLE.search(tree.text("pyproject.toml") or ""):
        return True
    return any(is_test_file(path) and not path.startswith(".") for path in project_files(tree)[""])
