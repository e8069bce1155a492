"""Paths within a repository."""

import posixpath
from collections.abc import Iterator

MAX_GLOB = 500  # characters
MAX_CHOICES = 100  # that a glob's braces may stand for


def ancestors(path: str) -> Iterator[str]:
    """The folders that hold a path: the nearest first, and the repository's root last."""
    while path:
        path = path.rpartition("/")[0]
        yield path


def matches_glob(path: str, glob: str) -> bool:
    """As workspaces list their members: `*` stays within a folder, `**` does not, and braces give choices."""
    from wcmatch import glob as globs
    from wcmatch._wcparse import PatternLimitException

    flags = globs.GLOBSTAR | globs.BRACE | globs.DOTGLOB
    try:
        return len(glob) <= MAX_GLOB and globs.globmatch(path, posixpath.normpath(glob), flags=flags, limit=MAX_CHOICES)
    except (PatternLimitException, RecursionError):
        return False
