"""Resolved packages, and who needs whom."""

import hashlib
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field

from cujo_service.scan.ecosystems.examining import dependencies_first
from cujo_service.scan.ecosystems.python.manifests.declared import PipRequirement
from cujo_service.scan.model.packages import Package

MAX_VIA = 20


@dataclass(eq=False)
class Node:
    name: str
    version: str | None
    source: str = ""
    requirement: str = ""  # a requirements file that installs exactly this; empty if there is none
    needs: list["Node"] = field(default_factory=list)
    declared: PipRequirement | None = None
    via: tuple[str, ...] = ()
    reason: str = ""  # why it could not be resolved
    other_platform: bool = False
    elsewhere: str = ""  # what `requirement` would be on that platform
    archives: tuple[str, ...] = ()  # their hashes, by the manifest or else the index

    @property
    def package(self) -> Package:
        path, line = (self.declared.path, self.declared.line) if self.declared else (None, None)
        return Package(self.name, self.version, self.source, self.via, path, line)


def unresolved(declared: PipRequirement, reason: str, source: str = "", other_platform: bool = False) -> Node:
    source = fingerprint([declared.text, *declared.hashes, source])
    name = declared.name or declared.local or declared.text
    return Node(name, declared.pin, source, declared=declared, reason=reason, other_platform=other_platform)


def fingerprint(parts: Iterable[str]) -> str:
    joined = "\n".join(sorted(filter(None, parts)))
    return hashlib.sha256(joined.encode(errors="replace")).hexdigest()[:16] if joined else ""


def trace(roots: Iterable[Node]) -> None:
    """Give each node its shortest chain of parents and, if it has none of its own, its first parent's line."""
    queue = deque(roots)
    seen = set(queue)
    while queue:
        parent = queue.popleft()
        for child in parent.needs:
            if child not in seen:
                seen.add(child)
                child.via = (*parent.via[: MAX_VIA - 1], parent.name)
                child.declared = child.declared or parent.declared
                queue.append(child)


def closure(roots: Iterable[Node]) -> list[Node]:
    """The roots and all that they need, dependencies before dependents."""
    return dependencies_first(roots, lambda node: node.needs)
