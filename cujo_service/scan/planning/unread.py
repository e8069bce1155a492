"""Changed manifests of kinds that no ecosystem reads."""

import posixpath
import re
from collections.abc import Iterable, Iterator

from cujo_service.scan.accounting import Effect, Skipped

_KINDS = {
    "Ruby": r"Gemfile(\.lock)?|.+\.gemspec",
    "PHP": r"composer\.(json|lock)",
    "Java": r"pom\.xml|build\.(gradle(\.kts)?|sbt)|libs\.versions\.toml",
    "Elixir": r"mix\.(exs|lock)",
    "Swift": r"Podfile(\.lock)?|Package\.(swift|resolved)",
    "Dart": r"pubspec\.(yaml|lock)",
    ".NET": r".+\.(cs|fs|vb)proj|Directory\.Packages\.props|packages\.(config|lock\.json)",
    "C and C++": r"conanfile\.(txt|py)|vcpkg\.json",
    "Bun's locked": r"bun\.lockb?",
    "Deno": r"deno\.(lock|jsonc?)",
    "conda": r"environment\.ya?ml|pixi\.(toml|lock)|conda-lock\.ya?ml",
}
_PATTERNS = {kind: re.compile(pattern) for kind, pattern in _KINDS.items()}


def unread_manifests(paths: Iterable[str]) -> Iterator[Skipped]:
    for path in paths:
        for kind, pattern in _PATTERNS.items():
            if pattern.fullmatch(posixpath.basename(path)):
                remedy = "Review what it brings in by hand."
                yield Skipped(path, f"{kind} dependencies are not examined", Effect.WARN, remedy, path)
