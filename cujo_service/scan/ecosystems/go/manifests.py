"""Reads go.mod and go.work."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

from cujo_service.scan.ecosystems.commands import within
from cujo_service.scan.ecosystems.version_files import nearest
from cujo_service.scan.repository.folder_kinds import kind_of
from cujo_service.scan.repository.tree import Tree

MANIFEST, WORKSPACE = "go.mod", "go.work"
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
    """A folder's go.mod, or another module file that `-modfile` puts in its place, such as tools.mod."""

    def __init__(self, tree: Tree, folder: str, path: str = "") -> None:
        self.tree, self.folder = tree, folder
        self.path = path or posixpath.join(folder, MANIFEST)
        self.sums_path = f"{self.path.removesuffix('.mod')}.sum"
        self.is_alternate = posixpath.basename(self.path) != MANIFEST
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
        return found if self.folder in _used(found) and not self.is_alternate else []

    @property
    def siblings(self) -> list[str]:
        return [folder for folder in _used(self.workspace) if folder != self.folder]

    @property
    def is_left_out_of_workspace(self) -> bool:
        return not self.workspace and nearest(self.tree, self.folder, WORKSPACE) is not None

    @property
    def is_vendored(self) -> bool:
        return posixpath.join(self.folder, "vendor/modules.txt") in self.tree and not self.is_alternate

    @cached_property
    def replacements(self) -> dict[tuple[str, str], Replacement]:
        """By module and version; the version is empty where all are replaced."""
        found = {}
        for each in (*self._own, *self.workspace):
            if each.verb == "replace" and "=>" in each.words[1:-1] and each.words[0] != "=>":
                old, new = each.words[: each.words.index("=>")], each.words[each.words.index("=>") + 1 :]
                is_folder = new[0].startswith((".", "/"))
                start = self.folder if each.path == self.path else posixpath.dirname(each.path)
                target = within(start, new[0]) if is_folder else " ".join(new)
                found[old[0], "".join(old[1:])] = Replacement(target, is_folder, each.path, each.line)
        return found

    def replacement_of(self, name: str, version: str | None) -> Replacement | None:
        return self.replacements.get((name, version or "")) or self.replacements.get((name, ""))

    @property
    def local_folders(self) -> list[str]:
        return [each.target for each in self.replacements.values() if each.is_folder]


def module_files(tree: Tree, folder: str) -> list[Module]:
    """A folder's go.mod, and the other module files that have no nearer go.mod above them."""
    main = Module(tree, folder)
    others = (path for path in _alternate_files(tree) if nearest(tree, posixpath.dirname(path), MANIFEST) == main.path)
    return [main, *(Module(tree, folder, path) for path in others)]


@lru_cache(maxsize=2)
def _alternate_files(tree: Tree) -> list[str]:
    return [path for path in tree.paths if _is_alternate_file(tree, path)]


def _is_alternate_file(tree: Tree, path: str) -> bool:
    """Whether a path is a module file under another name than go.mod. Other tools' files end in `.mod` too."""
    is_candidate = path.endswith(".mod") and posixpath.basename(path) != MANIFEST
    is_candidate = is_candidate and kind_of(posixpath.dirname(path)).may_hold_projects
    return is_candidate and path in tree.containing("module") and bool(Module(tree, "", path).name)


def _used(workspace: list[Directive]) -> list[str]:
    return [
        within(posixpath.dirname(each.path), each.words[0]) for each in workspace if each.verb == "use" and each.words
    ]
