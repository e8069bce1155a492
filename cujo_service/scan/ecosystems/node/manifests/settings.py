"""Packages that a manager's settings bring in, with no line among a package.json's dependencies."""

import re
from collections.abc import Iterator
from typing import Any

from cujo_service.scan.ecosystems.node.manifests.package_json import (
    PNPM_WORKSPACE,
    YARN_SETTINGS,
    NpmRequirement,
    Workspace,
)
from cujo_service.scan.repository.fields import mapping, strings

MAX_NESTING = 20  # of npm's overrides


def from_settings(workspace: Workspace) -> Iterator[NpmRequirement]:
    """They take effect without a change to the lock file."""
    root = workspace.root
    for path, settings in (
        (root.path, root.fields),
        (root.path, mapping(root.fields.get("pnpm"))),
        (workspace.path(PNPM_WORKSPACE), workspace.pnpm_settings),
        (workspace.path(YARN_SETTINGS), workspace.yarn_settings),
    ):
        for section, key, spec in _entries(settings):
            last = re.split(r">(?=[@a-z])", key)[-1]
            alias = re.findall(r"(?:^|/)((?:@[^/@]+/)?[^/@]+)", last)[-1:]
            if not spec.startswith(("$", "-")):
                yield NpmRequirement(
                    "".join(alias), spec, path, root.lines.get((section, key)) if path == root.path else None
                )


def catalog(workspace: Workspace, name: str) -> dict[str, str]:
    """pnpm's or Yarn's."""
    found: dict[str, str] = {}
    for settings in (workspace.yarn_settings, workspace.pnpm_settings):
        found |= strings(({"default": settings.get("catalog")} | mapping(settings.get("catalogs"))).get(name))
    return found


def _entries(settings: dict[str, Any]) -> Iterator[tuple[str, str, str]]:
    """Each one's table, its package or selector, and its range."""
    for section in ("resolutions", "overrides"):
        yield from _overrides(section, settings.get(section))
    for extension in mapping(settings.get("packageExtensions")).values():
        for section in ("dependencies", "optionalDependencies"):
            yield from ((section, *each) for each in strings(mapping(extension).get(section)).items())
    for name, pinned in strings(settings.get("configDependencies")).items():
        yield "configDependencies", name, pinned.partition("+sha")[0]


def _overrides(section: str, table: object, depth: int = 0) -> Iterator[tuple[str, str, str]]:
    """npm nests them below a parent, where "." stands for the parent itself."""
    for key, value in mapping(table).items():
        if isinstance(value, dict) and depth < MAX_NESTING:
            yield from _overrides(key, value, depth + 1)
    yield from ((section, section if key == "." else key, spec) for key, spec in strings(table).items())
