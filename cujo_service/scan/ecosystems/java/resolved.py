"""Reads what Maven or Gradle said that a build resolves. boxed/CiResolver.java describes the rows."""

import re
from collections import defaultdict
from dataclasses import dataclass, field

from cujo_service.scan.ecosystems.java.builds import MAVEN, POM, Build, child_text, read_pom
from cujo_service.scan.model.packages import Package

MAX_DEPTH = 50  # of the parents that are named
MAX_NAME = 400
NOT_FETCHED, NOT_USED = "?", "-"  # in place of a file
_WORD = re.compile(r"[\w.:-]+")


@dataclass
class Artifact:
    """One version of one artifact, where it first appears."""

    tool: str
    scope: str  # a name for the class path that it is on
    via: tuple[str, ...]
    files: list[str] = field(default_factory=list)  # one for each classifier; none if it is only a POM


@dataclass
class Resolved:
    artifacts: dict[tuple[str, str], Artifact] = field(default_factory=dict)  # by name and version
    class_paths: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))  # by scope
    # By plug-in, the goals that the build runs up to `verify`, each with its module's POM.
    goals: dict[str, list[tuple[str, str]]] = field(default_factory=lambda: defaultdict(list))

    def read(self, tool: str, text: str) -> bool:
        """Take in a tool's rows, and return whether it wrote them all."""
        chains: dict[tuple[str, str], tuple[str, ...]] = {}
        for row in text.split("\n"):
            match row.split("\t"):
                case ["artifact", scope, name, version, file, parent] if name:
                    name, parent = name[:MAX_NAME], parent[:MAX_NAME]
                    via = (*chains.get((scope, parent), ()), parent)[:MAX_DEPTH] if parent else ()
                    chains.setdefault((scope, name), via)
                    self._add(name, version, Artifact(tool, scope, via), file)
                case ["provided", scope, entry]:
                    self.class_paths[scope].append(entry)
                case ["goal", name, pom, goal] if (pom, goal) not in self.goals[name]:
                    self.goals[name].append((pom, goal))
        return "end" in text.split("\n")

    def _add(self, name: str, version: str, new: Artifact, file: str) -> None:
        known = self.artifacts.setdefault((name, version), new)
        if known.files in ([NOT_USED], [NOT_FETCHED]) and file != NOT_USED:
            known = self.artifacts[name, version] = new
        if known.via and not new.via and file != NOT_USED:
            known.via = ()
        is_there = file.startswith("/")
        if is_there:
            self.class_paths[new.scope].append(file)
        if file and file not in known.files and (is_there or not known.files):
            known.files.append(file)


class Declarations:
    """Finds the line that brings an artifact in, by its name in the build's files."""

    def __init__(self, build: Build, tool: str) -> None:
        self._paths = build.manifests(tool)
        self._places: dict[str, tuple[str, int]] = {}
        for path in self._paths:
            for number, line in enumerate((build.tree.text(path) or "").split("\n"), start=1):
                words = re.findall(r"<artifactId>\s*([^<\s]+)", line) if tool == MAVEN else _WORD.findall(line)
                for word in words:
                    self._places.setdefault(":".join(word.split(":")[:2]), (path, number))

    def package(self, name: str, version: str, via: tuple[str, ...] = ()) -> Package:
        declared = via[0] if via else name
        # Gradle resolves a plug-in's id as an artifact with this ending.
        words = (declared, declared.partition(":")[2].removesuffix(".gradle.plugin"))
        path, line = next((self._places[word] for word in words if word in self._places), (None, None))
        return Package(name, version or None, via=via, path=path or next(iter(self._paths), None), line=line)


def declared_in_pom(build: Build) -> list[tuple[str, str]]:
    """Return the names and versions that the top POM itself states, for when Maven gives no answer."""
    entries = read_pom(build.tree, build.path(POM)).iterfind("{*}dependencies/{*}dependency")
    return [
        (f"{child_text(entry, 'groupId')}:{child_text(entry, 'artifactId')}", child_text(entry, "version"))
        for entry in entries
    ]
