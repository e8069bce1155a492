"""The versions of the JDK, Maven and Gradle that a build's files ask for."""

import re
from collections.abc import Iterator

from cujo_sandbox.tools.tool import version_numbers
from cujo_service.scan.ecosystems.interface import Need
from cujo_service.scan.ecosystems.java.builds import GRADLE, MAVEN, Build, build_at
from cujo_service.scan.ecosystems.version_files import nearest
from cujo_service.scan.repository.tree import Tree

WRAPPER_SETTINGS = {MAVEN: ".mvn/wrapper/maven-wrapper.properties", GRADLE: "gradle/wrapper/gradle-wrapper.properties"}
_LONG_TERM = (21, 17, 25, 11, 8)  # the JDKs to choose from, the best first
# The first Gradle that runs on each JDK.
_FIRST_GRADLE = {25: [9, 1], 21: [8, 5], 17: [7, 3], 11: [5], 8: [2]}
_VERSION_FILES = {
    ".java-version": r"\A\D*?(?:\w+64-)?(?:1\.)?(\d{1,2})(?!\d)",
    ".sdkmanrc": r"(?m)^java *= *(\d{1,2})",
    ".tool-versions": r"(?m)^java +\D*(\d{1,2})",
}
_LEVEL = re.compile(
    r"(?:<(?:[\w.]+\.)?(?:release|source|target|java\.version|jdk\.version)>"
    r"|(?:source|target)Compatibility\b[^\d\n]{1,30}|options\.release\b[^\d\n]{1,10})(?:1[._])?(\d{1,2})\b"
)
_TOOLCHAIN = re.compile(r"(?:JavaLanguageVersion\.of|jvmToolchain)\W{1,3}(\d{1,2})\b")


def needed_tools(tree: Tree, folder: str) -> list[Need]:
    """Every build needs Maven, since its settings say which repositories a box may reach."""
    if not (build := build_at(tree, folder)):
        return []
    wrapped = {tool: version for tool in build.tools if (version := _wrapper_version(build, tool))}
    return [
        *(Need(tool) for tool in dict.fromkeys(("java", MAVEN, *build.tools))),
        *(
            Need(tool, version, build.path(WRAPPER_SETTINGS[tool]), is_preference=True)
            for tool, version in wrapped.items()
        ),
        *(Need("java", f">={level}", path) for path, level in _levels(build, _TOOLCHAIN)),
        *_from_version_files(tree, folder),
        Need("java", _fitting_jdks(build, wrapped.get(GRADLE, "9.1")), is_preference=True, is_guess=True),
    ]


def _wrapper_version(build: Build, tool: str) -> str:
    """Return the release that a wrapper downloads, or nothing if it is a preview."""
    settings = build.tree.text(build.path(WRAPPER_SETTINGS[tool])) or ""
    found = re.search(rf"(?m)^\s*distributionUrl\b.*{tool}-(\d[\d.]{{2,10}})-(bin|all)\.", settings)
    return found[1] if found else ""


def _from_version_files(tree: Tree, folder: str) -> Iterator[Need]:
    for name, pattern in _VERSION_FILES.items():
        if (path := nearest(tree, folder, name)) and (found := re.search(pattern, tree.text(path) or "")):
            yield Need("java", found[1], path, is_preference=True)


def _levels(build: Build, pattern: re.Pattern[str]) -> list[tuple[str, int]]:
    """Return each version of Java that the pattern finds in the build's files, after its file's path."""
    paths = (path for tool in build.tools for path in build.manifests(tool))
    return [(path, int(level)) for path in paths for level in pattern.findall(build.tree.text(path) or "")]


def _fitting_jdks(build: Build, gradle_version: str) -> str:
    """Return the JDKs that can compile for the levels which the build names, and that its Gradle runs on."""
    toolchains = _levels(build, _TOOLCHAIN)
    highest = max((level for _, level in (*toolchains, *_levels(build, _LEVEL)) if level >= 5), default=8)
    # A JDK drops old levels: 12 no longer compiles for 6, nor 20 for 7.
    newest = {5: 8, 6: 11, 7: 17}.get(highest, max(_LONG_TERM))
    fitting = [jdk for jdk in _LONG_TERM if highest <= jdk <= newest]
    if GRADLE in build.tools:
        gradle = version_numbers(gradle_version)
        fitting = [jdk for jdk in fitting if gradle >= _FIRST_GRADLE[jdk] and (jdk >= 17 or gradle < [9])]
    named = [jdk for jdk in fitting if jdk == highest and (toolchains or jdk >= 17)]
    return "||".join(map(str, named or fitting[:2] or [highest]))
