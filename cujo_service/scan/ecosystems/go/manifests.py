"""Reads go.mod and go.work."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from cujo_service.scan.ecosystems.commands import within
from cujo_service.scan.ecosystems.version_files import nearest
from cujo_service.scan.repository.tree import Tree

MANIFEST, WORKSPACE, SUMS = "go.mod", "go.work", "go.sum"
_WORD = re.compile(r'//.*|"([^"]*)"|`([^`]*)`|(=>|[()]|(?:(?!//|=>)[^\s()"`])+)')


@dataclass(frozen=True)
class Directive:
    verb: str
    words: tuple[str, ...]
    path: str
    line: int


@dataclass(frozen=True)
class Replacement:
    target: str  # a module with its version, or a folder of the repository
    is_folder: bool
    path: str
    line: int


def directives(text: str, path: str) -> Iterator[Directive]:
    block = ""
    for number, line in enumerate(text.split("\n"), start=1):
        words = [word for match in _WORD.finditer(line[:2_000]) if (word := match[1] or match[2] or match[3])]
        if words[-1:] == ["("]:
            block = words[0]
        elif words[:1] == [")"]:
            block = ""
        elif words:
            verb, *rest = [block, *words] if block else words
            yield Directive(verb, tuple(word for word in rest if word not in "()"), path, number)


class Module:
    def __init__(self, tree: Tree, folder: str) -> None:
        self.tree, self.folder = tree, folder
        self.path = posixpath.join(folder, MANIFEST)
        self._own = list(directives(tree.text(self.path) or "", self.path))

    def value(self, verb: str) -> str:
        return next((each.words[0] for each in self._own if each.verb == verb and each.words), "")

    @property
    def name(self) -> str:
        return self.value("module")

    @property
    def required(self) -> list[Directive]:
        return [each for each in self._own if each.verb == "require" and len(each.words) == 2]

    @cached_property
    def workspace(self) -> list[Directive]:
        """The directives of the go.work above it, if that lists it."""
        path = nearest(self.tree, self.folder, WORKSPACE) or ""
        found = list(directives(self.tree.text(path) or "", path))
        return found if self.folder in _used(found) else []

    @property
    def siblings(self) -> list[str]:
        return [folder for folder in _used(self.workspace) if folder != self.folder]

    @property
    def is_left_out_of_workspace(self) -> bool:
        return not self.workspace and nearest(self.tree, self.folder, WORKSPACE) is not None

    @property
    def is_vendored(self) -> bool:
        return posixpath.join(self.folder, "vendor/modules.txt") in self.tree

    @cached_property
    def replacements(self) -> dict[tuple[str, str], Replacement]:
        """By module and version; the version is empty where all are replaced."""
        found = {}
        for each in (*self._own, *self.workspace):
            if each.verb == "replace" and "=>" in each.words[1:-1] and each.words[0] != "=>":
                old, new = each.words[: each.words.index("=>")], each.words[each.words.index("=>") + 1 :]
                is_folder = new[0].startswith((".", "/"))
                target = within(posixpath.dirname(each.path), new[0]) if is_folder else " ".join(new)
                found[old[0], "".join(old[1:])] = Replacement(target, is_folder, each.path, each.line)
        return found

    @property
    def local_folders(self) -> list[str]:
        return [each.target for each in self.replacements.values() if each.is_folder]


def _used(workspace: list[Directive]) -> list[str]:
    return [
        within(posixpath.dirname(each.path), each.words[0]) for each in workspace if each.verb == "use" and each.words
    ]
