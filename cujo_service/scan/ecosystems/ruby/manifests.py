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
_GEM = re.compile(r"""\b(?:gem|plugin|add_\w*dependency)[\s(]+(?:["']|%q.)([\w.-]+)(?![\w.#-])""")
_DIRECTIVE = re.compile(r"""\s*(gemspec\b(?!\s*[=.])|(gem|source|eval_gemfile)[ (]+["'])""")
_COMMENT = re.compile(r"(^|\s)#(?!\{).*")
_QUOTED = re.compile(r"""["']([^"'#]+)["']""")


def gemfile_in(tree: Tree, folder: str) -> str | None:
    paths = [path for name in LOCKS if (path := posixpath.join(folder, name)) in tree]
    if len(paths) == 1 and paths[0].endswith("/gems.rb") and _is_library_code(tree, paths[0]):
        return None
    return next(iter(paths), None)


def _is_library_code(tree: Tree, path: str) -> bool:
    """Whether a `gems.rb` only happens to have a Gemfile's name."""
    return lock_of(path) not in tree and not any(_DIRECTIVE.match(line) for _, line in code_lines(tree, path))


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
    """Yield each line without its comment, and its number."""
    for number, line in enumerate((tree.text(path) or "").split("\n"), start=1):
        yield number, _COMMENT.sub("", line[:_MAX_LINE]).rstrip()


def named_gems(tree: Tree, paths: Iterable[str]) -> dict[str, Package]:
    """Return each gem that these files name outright, with the first line that does. That line is its source."""
    found: dict[str, Package] = {}
    for path in paths:
        for number, line in code_lines(tree, path):
            for name in _GEM.findall(line):
                found.setdefault(name, Package(name, None, line.strip(), path=path, line=number))
    return found


def named_paths(tree: Tree, gemfile: str) -> set[str]:
    """Return the files and folders of the repository that a Gemfile may read, by the look of its lines."""
    lines = (line for _, line in code_lines(tree, gemfile) if re.search(r"path|eval|File\.", line))
    return {within(posixpath.dirname(gemfile), text) for line in lines for text in _QUOTED.findall(line)} - {""}
