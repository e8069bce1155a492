"""Finds Gemfiles and gemspecs, and the lines in them that name something. Only Bundler says what they mean."""

import posixpath
import re
from collections.abc import Iterable, Iterator

from cujo_service.scan.ecosystems.commands import within
from cujo_service.scan.model.packages import Package
from cujo_service.scan.repository.folders import ancestors
from cujo_service.scan.repository.tree import Tree

LOCKS = {"gems.rb": "gems.locked", "Gemfile": "Gemfile.lock"}  # by Gemfile, in the order in which Bundler looks
CACHE = "vendor/cache"
_MAX_LINE = 500
_GEM = re.compile(r"""\b(?:gem|plugin|add_\w*dependency)[\s(]+(?:["']|%q.)([\w.-]+)""")
_QUOTED = re.compile(r"""["']([^"'#]+)["']""")


def gemfile_in(tree: Tree, folder: str) -> str | None:
    paths = (posixpath.join(folder, name) for name in LOCKS)
    return next((path for path in paths if path in tree), None)


def gemfile_for(tree: Tree, folder: str) -> str | None:
    """Return the Gemfile that Bundler finds from a folder: its own, or else the nearest above."""
    return next(filter(None, (gemfile_in(tree, place) for place in (folder, *ancestors(folder)))), None)


def lock_of(gemfile: str) -> str:
    folder, name = posixpath.split(gemfile)
    return posixpath.join(folder, LOCKS[name])


def gemspecs_in(tree: Tree, folder: str) -> list[str]:
    return [path for path in _gemspecs(tree) if posixpath.dirname(path) == folder]


def _gemspecs(tree: Tree) -> list[str]:
    """A plan asks about every folder, so the search is git's, which the tree remembers."""
    return sorted(path for path in tree.containing("Gem::Specification") if path.endswith(".gemspec"))


def code_lines(tree: Tree, path: str) -> Iterator[tuple[int, str]]:
    """Yield each line that is no comment, with its number."""
    for number, line in enumerate((tree.text(path) or "").split("\n"), start=1):
        if not line.lstrip().startswith("#"):
            yield number, line[:_MAX_LINE]


def named_gems(tree: Tree, paths: Iterable[str]) -> dict[str, Package]:
    """Return each gem that these files name outright, with the first line that does."""
    found: dict[str, Package] = {}
    for path in paths:
        for number, line in code_lines(tree, path):
            for name in _GEM.findall(line):
                found.setdefault(name, Package(name, None, path=path, line=number))
    return found


def named_paths(tree: Tree, gemfile: str) -> set[str]:
    """Return the files and folders of the repository that a Gemfile may read, by the look of its lines."""
    lines = (line for _, line in code_lines(tree, gemfile) if re.search(r"path|eval|File\.", line))
    return {within(posixpath.dirname(gemfile), text) for line in lines for text in _QUOTED.findall(line)} - {""}
