"""Changed manifests that no ecosystem examines."""

import posixpath
import re
from collections.abc import Collection, Iterable, Iterator

from cujo_service.scan.ecosystems.python.manifests.embedded import conda_packages
from cujo_service.scan.model.accounting import Effect, Skipped
from cujo_service.scan.model.changes import Change
from cujo_service.scan.model.observations import Notice
from cujo_service.scan.repository.tree import Tree

MAX_PACKAGES = 200  # that are named of one conda environment

_KINDS = {
    "Ruby": r"Gemfile(\.lock)?|.+\.gemspec",
    "PHP": r"composer\.(json|lock)",
    "Java": r"pom\.xml|build\.(gradle(\.kts)?|sbt)|libs\.versions\.toml",
    "Elixir": r"mix\.(exs|lock)",
    "Swift": r"Podfile(\.lock)?|Package\.(swift|resolved)",
    "Dart": r"pubspec\.(yaml|lock)",
    ".NET": r".+\.(cs|fs|vb)proj|Directory\.Packages\.props|packages\.(config|lock\.json)",
    "C and C++": r"conanfile\.(txt|py)|vcpkg\.json",
    "Bun's binary lock file's": r"bun\.lockb",
    "Deno": r"deno\.(lock|jsonc?)",
    "conda": r"pixi\.(toml|lock)|conda-lock\.ya?ml",
}
_PATTERNS = {kind: re.compile(pattern) for kind, pattern in _KINDS.items()}
_TEST_DATA = re.compile(
    r"(^|/)((__)?fixtures?(__)?|test_?data|tests?/(.*/)?data)/(.*/)?(package\.json|go\.mod|[^/]*requirements[^/]*\.txt)$"
    r"|(^|/)((__)?fixtures?(__)?|test_?data|tests?)/(.*/)?(pyproject\.toml|setup\.py|Cargo\.toml)$"
)


def unread_manifests(paths: Iterable[str], examined_folders: Collection[str]) -> Iterator[Skipped]:
    for path in paths:
        if _TEST_DATA.search(path) and posixpath.dirname(path) not in examined_folders:
            yield Skipped(
                path, "it looks like test data, so its dependencies were not examined", Effect.NONE, path=path
            )
        for kind, pattern in _PATTERNS.items():
            if pattern.fullmatch(posixpath.basename(path)):
                remedy = "Review what it brings in by hand."
                yield Skipped(path, f"{kind} dependencies are not examined", Effect.WARN, remedy, path)


def changed_conda_packages(base: Tree, head: Tree, changes: Iterable[Change]) -> Iterator[Notice]:
    """A conda environment's `pip` section is examined with the other Python packages. These are only named."""
    for change in changes:
        if change.new and (packages := conda_packages(head, change.new)):
            before = {(each.name, each.version) for each in conda_packages(base, change.old or "")}
            for each in [each for each in packages if (each.name, each.version) not in before][:MAX_PACKAGES]:
                yield Notice(
                    rule="conda", subject=each.version or "", path=change.new, line=each.line, package=each.name
                )
