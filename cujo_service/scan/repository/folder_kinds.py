"""Tells a repository's own folders from samples, test data and copies of other people's code.

A name is the pull request's to choose, so a kind decides only what runs by itself. Whatever it leaves out is listed.
"""

import re
from enum import Enum, auto

TEST_FOLDERS = frozenset({"test", "tests", "testing", "t", "unittests", "unit_tests"})


class FolderKind(Enum):
    OWN = auto()
    SAMPLE = auto()  # docs, examples, tests and tools: a project there may or may not be meant to work
    EXTERNAL = auto()  # other people's code if a project takes a package from there, and else like a sample
    VENDORED = auto()  # other people's code, copied or installed
    TEST_DATA = auto()  # fixtures and templates, which are often broken on purpose

    @property
    def may_hold_projects(self) -> bool:
        return self not in (FolderKind.VENDORED, FolderKind.TEST_DATA)


_TESTS = "|".join(sorted(TEST_FOLDERS))
_INSTALLED = "node_modules|site-packages"
# The first kind that any folder on the way has is the kind of all below it.
_NAMES = {
    FolderKind.TEST_DATA: rf"(__)?fixtures?(__)?|test[_-]?data|__tests__|({_TESTS})/(.*/)?data|[^/]*\{{\{{[^/]*",
    FolderKind.VENDORED: rf"{_INSTALLED}|vendor|third[_-]party",
    FolderKind.EXTERNAL: r"external|extern|deps",
    FolderKind.SAMPLE: r"tests?|docs?|examples?|samples?|templates?|\.[^/]+",
}
_PATTERNS = {kind: re.compile(rf"(^|/)({names})(/|$)", re.IGNORECASE) for kind, names in _NAMES.items()}
_INSTALLED_FOLDER = re.compile(rf"(^|/)({_INSTALLED})(/|$)")


def kind_of(folder: str) -> FolderKind:
    return next((kind for kind, pattern in _PATTERNS.items() if pattern.search(folder)), FolderKind.OWN)


def is_copied(folder: str) -> bool:
    """Whether a package that a project takes from this folder counts as a dependency, and not as its own code."""
    return any(_PATTERNS[kind].search(folder) for kind in (FolderKind.VENDORED, FolderKind.EXTERNAL))


def is_installed(folder: str) -> bool:
    """Whether a package manager filled it."""
    return bool(_INSTALLED_FOLDER.search(folder))


def is_unusable(folder: str) -> bool:
    """Whether a manifest here is nobody's to install: it is test data, or part of an installed package."""
    return kind_of(folder) is FolderKind.TEST_DATA or is_installed(folder)


def is_below_tests(folder: str) -> bool:
    """Whether it lies inside a folder of tests, where a manifest is more often a test's input than a project."""
    return not TEST_FOLDERS.isdisjoint(folder.split("/")[:-1])
