"""Finds Maven and Gradle projects, those whose dependencies a change may alter, and what their commands are for."""

import posixpath
import re
from collections.abc import Collection

from cujo_service.scan.ecosystems.commands import Command, Role
from cujo_service.scan.ecosystems.java.builds import build_at, root_of
from cujo_service.scan.ecosystems.java.install import GRADLE_FILES, REPOSITORY
from cujo_service.scan.ecosystems.java.project import JavaProject
from cujo_service.scan.repository.folder_kinds import is_unusable
from cujo_service.scan.repository.folders import ancestors
from cujo_service.scan.repository.tree import Tree

_MAVEN_PROGRAMS, _GRADLE_PROGRAMS = ("mvn", "mvnw"), ("gradle", "gradlew")
_VALUED_OPTIONS = (
    "-x",
    "--exclude-task",
    "-D",
    "--define",
    "-P",
    "-pl",
    "--projects",
    "-f",
    "-s",
    "-p",
    "-T",
    "--tests",
)
_SKIPS_TESTS = re.compile(r"(-D)?(skipTests|maven\.test\.skip)(=true)?")
_MAVEN_TESTS = re.compile(r"test|package|integration-test|verify|install|deploy|(surefire|failsafe):.*test")
_GRADLE_TESTS = re.compile(r"(.*:)?(test|check|build|\w+Tests?)")
_BUILDS = re.compile(r"(.*:)?((test-)?compile\w*|(generate|process)-\S+|assemble|\w*[cC]lasses|\w*[jJ]ar)")
_INSTALLS = re.compile(r"dependency:(go-offline|resolve.*)|(.*:)?dependencies")
_CHECKS = re.compile(r"(?i)check|lint|spotless|spotbugs|pmd|detekt|javadoc|site|sonar|format")
_NO_LIBRARY = re.compile(r"(^|/)src/(it|\w*[tT]est\w*)/|(^|/)(maven|gradle)-wrapper\.jar$|[\x00-\x1f]")


def find_project(tree: Tree, folder: str) -> JavaProject | None:
    return JavaProject(build) if (build := build_at(tree, folder)) else None


def role(_tree: Tree, command: Command) -> Role | None:
    if command.program not in (*_MAVEN_PROGRAMS, *_GRADLE_PROGRAMS):
        return None
    pairs = zip(command.words, command.words[1:], strict=False)
    goals = [word for before, word in pairs if not word.startswith("-") and before not in _VALUED_OPTIONS]
    if any(map((_MAVEN_TESTS if command.program in _MAVEN_PROGRAMS else _GRADLE_TESTS).fullmatch, goals)):
        excluded = command.values("-x", "--exclude-task")
        settings = (*command.values("-D", "--define"), *(word for word in command.words if word.startswith("-D")))
        skips_tests = any(map(_SKIPS_TESTS.fullmatch, settings)) or not {"test", "check"}.isdisjoint(excluded)
        return Role.BUILD if skips_tests else Role.TEST
    if any(map(_BUILDS.fullmatch, goals)):
        return Role.BUILD
    if any(map(_INSTALLS.fullmatch, goals)):
        return Role.INSTALL
    return Role.CHECK if any(map(_CHECKS.search, goals)) else None


def dependency_folders(_base: Tree, head: Tree, changed: Collection[str]) -> list[str]:
    """Any line of a build's files may move a version, so the tool is asked whenever one changes."""
    roots = {build_of_jar(head, path) if is_library(path) else root_of(head, path) for path in changed}
    return sorted(root for root in roots if root is not None and not is_unusable(root))


def is_library(path: str) -> bool:
    """Whether a file of the repository is a jar that a build may use, and neither a wrapper nor a test's input."""
    return path.endswith(".jar") and not _NO_LIBRARY.search(path) and not is_unusable(posixpath.dirname(path))


def build_of_jar(tree: Tree, path: str) -> str | None:
    """Return the folder of the nearest build above a jar."""
    return next((folder for folder in ancestors(path) if build_at(tree, folder)), None)


def reads(tree: Tree, paths: Collection[str]) -> list[str]:
    return [path for path in paths if dependency_folders(tree, tree, [path])]


def files_of(pattern: str) -> tuple[str, ...]:
    """Return the shell patterns of the jars that Maven and Gradle download for a pattern of names."""
    group, _, artifact = pattern.partition(":")
    return f"{REPOSITORY}/{group.replace('.', '/')}/{artifact}/*.jar", f"{GRADLE_FILES}/{group}/{artifact}/*.jar"


def package_at(path: str) -> str | None:
    if found := re.fullmatch(rf"{re.escape(REPOSITORY)}/(.+)/([^/]+)/[^/]+/\2-[^/]+", path):
        return f"{found[1].replace('/', '.')}:{found[2]}"
    found = re.match(rf"{re.escape(GRADLE_FILES)}/([^/]+)/([^/]+)/", path)
    return f"{found[1]}:{found[2]}" if found else None
