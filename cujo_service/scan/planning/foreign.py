"""Languages and package managers that Cujo does not know, so that a scan can say so by name."""

import posixpath
import re
from collections import Counter
from typing import NamedTuple

from cujo_service.scan.ecosystems.catalogue import ECOSYSTEMS
from cujo_service.scan.repository.folder_kinds import FolderKind, kind_of
from cujo_service.scan.repository.tree import Tree


class Foreign(NamedTuple):
    title: str
    manifests: str  # the pattern of their names
    sources: tuple[str, ...] = ()  # how the names of its source files end


_FOREIGN = (
    Foreign("Scala", r"build\.sbt", (".scala",)),
    Foreign("PHP", r"composer\.(json|lock)", (".php",)),
    Foreign("Elixir", r"mix\.(exs|lock)", (".ex", ".exs")),
    Foreign("Swift", r"Podfile(\.lock)?|Package\.(swift|resolved)", (".swift",)),
    Foreign("Dart", r"pubspec\.(yaml|lock)", (".dart",)),
    Foreign(".NET", r".+\.(cs|fs|vb)proj|Directory\.Packages\.props|packages\.(config|lock\.json)", (".cs", ".fs")),
    Foreign("C and C++", r"conanfile\.(txt|py)|vcpkg\.json", (".c", ".h", ".cc", ".cpp", ".hpp")),
    Foreign("Haskell", r".+\.cabal|stack\.yaml", (".hs",)),
    Foreign("Perl", r"cpanfile", (".pl", ".pm")),
    Foreign("R", r"renv\.lock", (".R",)),
    Foreign("Lua", r".+\.rockspec", (".lua",)),
    Foreign("Zig", r"build\.zig\.zon", (".zig",)),
    Foreign("Terraform", r"\.terraform\.lock\.hcl", (".tf",)),
    Foreign("conda", r"pixi\.(toml|lock)|conda-lock\.ya?ml"),
)
_MANIFEST = re.compile("|".join(f"(?P<m{index}>{foreign.manifests})" for index, foreign in enumerate(_FOREIGN)))
_TITLES_BY_ENDING = {ending: foreign.title for foreign in _FOREIGN for ending in foreign.sources}


def foreign_manifest(path: str) -> str | None:
    """The language whose dependencies a file declares, if Cujo does not know it."""
    found = _MANIFEST.fullmatch(posixpath.basename(path))
    return _FOREIGN[int(found.lastgroup[1:])].title if found and found.lastgroup else None


def foreign_source(path: str) -> str | None:
    """The language that a file is written in, if Cujo does not know it."""
    return _TITLES_BY_ENDING.get(posixpath.splitext(path)[1])


def main_foreign_language(tree: Tree) -> str:
    """The language of most of a repository's own source files, if Cujo does not know it. Else nothing."""
    known_endings = tuple(ending for ecosystem in ECOSYSTEMS for ending in ecosystem.sources)
    counts = Counter(
        title
        for path in tree.paths
        if (title := "" if path.endswith(known_endings) else foreign_source(path)) is not None
        and kind_of(posixpath.dirname(path)) is FolderKind.OWN
    )
    return counts.most_common(1)[0][0] if counts else ""
