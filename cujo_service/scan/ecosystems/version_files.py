"""Reads the files in which a folder names the version of one tool."""

import posixpath
from collections.abc import Iterator

from cujo_service.scan.ecosystems.interface import Need
from cujo_service.scan.repository.folders import ancestors
from cujo_service.scan.repository.tree import Tree


def nearest(tree: Tree, folder: str, *names: str) -> str | None:
    """The path of the first such file in the folder or above it, which is where version managers look."""
    paths = (posixpath.join(each, name) for each in (folder, *ancestors(folder)) for name in names)
    return next((path for path in paths if path in tree), None)


def preference(tree: Tree, folder: str, tool: str, *names: str) -> Iterator[Need]:
    path = nearest(tree, folder, *names)
    if path and (version := first_line(tree.text(path) or "")):
        yield Need(tool, version, path, is_preference=True)


def first_line(text: str) -> str:
    lines = (line.partition("#")[0].strip() for line in text.splitlines())
    return next(filter(None, lines), "")
