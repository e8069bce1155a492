"""Finds Maven and Gradle builds by their files. What a build resolves is asked of its tool, in a box."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from xml.etree.ElementTree import Element, ParseError

from defusedxml import ElementTree

from cujo_service.scan.ecosystems.commands import within
from cujo_service.scan.repository.folders import ancestors
from cujo_service.scan.repository.tree import Tree

MAVEN, GRADLE = "maven", "gradle"  # as the tool store names them
PROGRAMS = {MAVEN: "mvn", GRADLE: "gradle"}
POM = "pom.xml"
MAX_MANIFESTS = 500  # of one build, that are searched for a version or a line
MANIFESTS = {
    MAVEN: r"(^|/)(pom\.xml|\.mvn/(extensions\.xml|(maven|jvm)\.config|wrapper/maven-wrapper\.(jar|properties)))$",
    GRADLE: r"\.(gradle(\.kts)?|versions\.toml)$"
    r"|(^|/)(gradle\.properties|[\w-]*gradle\.lockfile|gradle-wrapper\.(jar|properties))$",
}
_SETTINGS = ("settings.gradle", "settings.gradle.kts")
_SCRIPTS = ("build.gradle", "build.gradle.kts")
_SOURCE_SET = re.compile(r"(^|/)src/(it|test|main|\w+Test)(/|$)")  # a build in there is a test's input or a template


@dataclass(frozen=True)
class Build:
    """A build's root, with all its modules."""

    tree: Tree
    folder: str
    tools: tuple[str, ...]  # the first runs the tests

    def path(self, name: str) -> str:
        return posixpath.join(self.folder, name)

    def manifests(self, tool: str) -> list[str]:
        """Return the paths of the tool's text files, the shallowest first."""
        names = (name for name in self._files if re.search(MANIFESTS[tool], name) and not name.endswith(".jar"))
        own = sorted((name for name in names if not _SOURCE_SET.search(name)), key=lambda name: name.count("/"))
        paths = [self.path(name) for name in own[:MAX_MANIFESTS]]
        self.tree.load(paths)
        return paths

    @cached_property
    def sources(self) -> list[str]:
        """Relative to the build's folder."""
        return [name for name in self._files if name.endswith((".java", ".kt", ".groovy", ".scala"))]

    @property
    def has_tests(self) -> bool:
        return any(re.search(r"(^|/)(src/\w*[tT]est\w*|tests?)/|Tests?\.\w+$", name) for name in self.sources)

    @cached_property
    def _files(self) -> list[str]:
        return self.tree.below(self.folder)


def build_at(tree: Tree, folder: str) -> Build | None:
    """Return the build whose root is exactly this folder."""
    tools = tuple(tool for tool in PROGRAMS if _is_root(tree, folder, tool))
    return Build(tree, folder, tools) if tools else None


def root_of(tree: Tree, path: str) -> str | None:
    """Return the folder of the build that reads this manifest, if it is one and any does."""
    tool = next((tool for tool, pattern in MANIFESTS.items() if re.search(pattern, path)), None)
    if not tool or (tool == MAVEN and _SOURCE_SET.search(path)):
        return None
    return next((folder for folder in ancestors(path) if _is_root(tree, folder, tool)), None)


def read_pom(tree: Tree, path: str) -> Element:
    """Return a POM's top element, which is empty if the file is missing or is no XML. Maven says what is wrong."""
    try:
        return ElementTree.fromstring((tree.text(path) or "").lstrip())
    except (ParseError, ValueError):
        return Element("project")


def child_text(element: Element, child: str) -> str:
    return element.findtext(f"{{*}}{child}", "").strip()


def _is_root(tree: Tree, folder: str, tool: str) -> bool:
    if _SOURCE_SET.search(folder):
        return False
    above = list(ancestors(folder)) if folder else []
    if tool == MAVEN:
        return bool(_files_in(tree, folder, POM)) and not any(folder in _modules(tree, outer) for outer in above)
    outer_settings = [path for outer in above for path in _files_in(tree, outer, *_SETTINGS)]
    if not _files_in(tree, folder, *_SETTINGS):
        return bool(_files_in(tree, folder, *_SCRIPTS)) and not outer_settings
    name = posixpath.basename(folder)
    included = re.compile(rf"""includeBuild\W+([\w./-]*/)?{re.escape(name)}/?["']""")
    return not any(name == "buildSrc" or included.search(tree.text(path) or "") for path in outer_settings)


def _files_in(tree: Tree, folder: str, *names: str) -> list[str]:
    return [path for name in names if (path := posixpath.join(folder, name)) in tree]


def _modules(tree: Tree, folder: str) -> Iterator[str]:
    """Yield the folders that a POM builds with itself. One that only a profile names is a build of its own."""
    for module in read_pom(tree, posixpath.join(folder, POM)).iterfind("{*}modules/{*}module"):
        yield within(folder, (module.text or "").strip().removesuffix(POM))
