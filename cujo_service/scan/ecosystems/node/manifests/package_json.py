"""Reads package.json, and finds the workspace that one belongs to."""

import json
import posixpath
import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from cujo_service.errors import CujoError
from cujo_service.scan.repository.fields import mapping, strings
from cujo_service.scan.repository.folders import ancestors, matches_glob
from cujo_service.scan.repository.tree import Tree
from cujo_service.scan.repository.yaml_file import load_documents

MANIFEST = "package.json"
PNPM_WORKSPACE = "pnpm-workspace.yaml"
YARN_SETTINGS = ".yarnrc.yml"
SECTIONS = ("peerDependencies", "dependencies", "optionalDependencies", "devDependencies")
# Bun's lock file may also have comments and single quotes.
_JSON_TOKEN = re.compile(
    r"""[{}\n]|"((?:[^"\\]++|\\.)*+)"(\s*:)?|'(?:[^'\\]++|\\.)*+'|//[^\n\r\u2028\u2029]*|/\*.*?\*/""", re.DOTALL
)


def load_json(text: str, path: str) -> dict[str, Any]:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise CujoError(f"{path} is not valid JSON: {error}") from error
    if not isinstance(value, dict):
        raise CujoError(f"{path} does not hold a JSON object")
    return value


def key_lines(text: str) -> dict[tuple[str, str], int]:
    """The first line of each key of valid JSON, by the key of the object around it and its own."""
    lines: dict[tuple[str, str], int] = {}
    parents, key, line = [""], "", 1
    for token in _JSON_TOKEN.finditer(text):
        if token[2]:
            key = token[1]
            lines.setdefault((parents[-1], key), line)
        elif token[0] == "{":
            parents.append(key)
        elif token[0] == "}":
            parents.pop()
        line += token[0].count("\n")
    return lines


@dataclass(frozen=True)
class NpmRequirement:
    """One line of a manifest that asks for a package."""

    alias: str  # the name that it is imported by
    spec: str
    path: str
    line: int | None

    @property
    def folder(self) -> str:
        return posixpath.dirname(self.path)


class Manifest:
    def __init__(self, tree: Tree, folder: str) -> None:
        self.folder = folder
        self.path = posixpath.join(folder, MANIFEST)
        self.problem = ""
        try:
            self._text = tree.text(self.path) or "{}"
            self.fields = load_json(self._text, self.path)
        except CujoError as error:
            self._text, self.fields, self.problem = "{}", {}, str(error)
        self.scripts = strings(self.fields.get("scripts"))

    @cached_property
    def lines(self) -> dict[tuple[str, str], int]:
        return key_lines(self._text)

    @property
    def has_tests(self) -> bool:
        script = self.scripts.get("test", "").strip()
        return bool(script) and not re.fullmatch(r"echo [^;&|]*no test[^;&|]*(&& exit \d)?", script, re.IGNORECASE)

    def declared(self) -> list[NpmRequirement]:
        """Where a name is in several sections, the last one counts, as it does for npm."""
        optional_peers = mapping(self.fields.get("peerDependenciesMeta"))
        found = {
            each.alias: each
            for section in SECTIONS
            for each in self._section(section)
            if not (section == "peerDependencies" and mapping(optional_peers.get(each.alias)).get("optional"))
        }
        return list(found.values())

    def shadowed(self) -> list[NpmRequirement]:
        """Lines that a later section overrules here, and that the package's users, or another manager, install."""
        chosen = {each.alias: each.spec for each in self.declared()}
        runtime = (*self._section("dependencies"), *self._section("optionalDependencies"))
        return [each for each in runtime if each.spec != chosen[each.alias]]

    def _section(self, section: str) -> list[NpmRequirement]:
        specs = strings(self.fields.get(section))
        return [
            NpmRequirement(alias, spec, self.path, self.lines.get((section, alias))) for alias, spec in specs.items()
        ]


class Workspace:
    """A package.json with its members, if it has any."""

    def __init__(self, tree: Tree, folder: str) -> None:
        self.tree = tree
        self.folder = folder
        self.root = Manifest(tree, folder)

    def path(self, name: str) -> str:
        return posixpath.join(self.folder, name)

    def has(self, name: str) -> bool:
        return self.path(name) in self.tree

    def text(self, name: str) -> str:
        """Empty past the size limit. What must not be missed is read from the tree."""
        try:
            return self.tree.text(self.path(name)) or ""
        except CujoError:
            return ""

    @cached_property
    def pnpm_settings(self) -> dict[str, Any]:
        return self._settings(PNPM_WORKSPACE)

    @cached_property
    def yarn_settings(self) -> dict[str, Any]:
        return self._settings(YARN_SETTINGS)

    def _settings(self, name: str) -> dict[str, Any]:
        try:
            documents = load_documents(self.text(name), name)
        except CujoError:
            return {}  # the manager says what is wrong with it when it installs
        return mapping(documents[0]) if documents else {}

    @cached_property
    def _patterns(self) -> list[str]:
        listed = self.pnpm_settings.get("packages") or self.root.fields.get("workspaces")
        listed = listed.get("packages") if isinstance(listed, dict) else listed
        return [pattern for pattern in listed if isinstance(pattern, str)] if isinstance(listed, list) else []

    def includes(self, folder: str) -> bool:
        path = posixpath.relpath(folder or ".", self.folder or ".")
        matching = [pattern for pattern in self._patterns if matches_glob(path, pattern.removeprefix("!"))]
        is_excluded = "node_modules" in path.split("/") or any(each.startswith("!") for each in matching)
        return bool(matching) and not is_excluded

    @cached_property
    def manifests(self) -> list[Manifest]:
        """The root's comes first."""
        below = self.tree.below(self.folder) if self._patterns else []
        folders = [self.path(posixpath.dirname(path)) for path in below if path.endswith(f"/{MANIFEST}")]
        return [self.root, *(Manifest(self.tree, folder) for folder in folders if self.includes(folder))]

    @cached_property
    def members(self) -> dict[str, str]:
        """Each one's version, by its name."""
        return {str(each.fields.get("name")): str(each.fields.get("version", "")) for each in self.manifests[1:]}

    @cached_property
    def urls(self) -> set[str]:
        """The `file:` addresses that are the project itself and no dependency."""
        folders = [manifest.folder for manifest in self.manifests] + list(ancestors(self.folder))
        return {f"file:{folder or '.'}" for folder in folders}
