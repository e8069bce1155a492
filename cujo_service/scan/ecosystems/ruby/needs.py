"""The Ruby that a project's own files ask for."""

import re
from collections.abc import Iterator

from cujo_service.scan.ecosystems.interface import Need
from cujo_service.scan.ecosystems.ruby.manifests import code_lines, gemfile_for, gemspecs_in, lock_of
from cujo_service.scan.ecosystems.version_files import first_line, nearest
from cujo_service.scan.repository.tree import Tree

_REQUIREMENT = re.compile(r"""["'](~>|[<>]?=?) *(\d+(?:\.\d+){0,2})[\w.]*["']""")
_IN_LOCK = re.compile(r"^RUBY VERSION\s+ruby (\d+\.\d+\.\d+)", re.MULTILINE)


def needed_tools(tree: Tree, folder: str) -> list[Need]:
    needs = [Need("ruby")]
    if (path := nearest(tree, folder, ".ruby-version")) and (version := first_line(tree.text(path) or "")):
        needs.append(Need("ruby", version.removeprefix("ruby-"), path, is_preference=True))
    if gemfile := gemfile_for(tree, folder):
        needs += _stated(tree, gemfile, r"\s*ruby[\s(]+[\"']")
        if locked := _IN_LOCK.search(tree.text(lock_of(gemfile)) or ""):
            needs.append(Need("ruby", locked[1], lock_of(gemfile), is_preference=True, is_guess=True))
    for gemspec in gemspecs_in(tree, folder):
        needs += _stated(tree, gemspec, r".*\.required_ruby_version\s*=")
    return needs


def _stated(tree: Tree, path: str, start: str) -> Iterator[Need]:
    """Yield the requirements on the lines that begin so. One exact version is only a preference."""
    for _, line in code_lines(tree, path):
        stated = re.split("engine|patchlevel", line)[0] if re.match(start, line) else ""
        for operator, version in _REQUIREMENT.findall(stated):
            if operator == "~>":
                yield Need("ruby", ("~" if version.count(".") == 2 else "^") + version, path)
            elif operator in ("", "="):
                yield Need("ruby", version, path, is_preference=True)
            else:
                yield Need("ruby", operator + version, path)
