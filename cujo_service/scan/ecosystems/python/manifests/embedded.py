"""Requirements that no manifest of a project names: a script's own, a conda environment's, and those below tests/."""

import posixpath
import re
from collections.abc import Collection
from contextlib import suppress
from itertools import takewhile

import tomli

from cujo_service.errors import CujoError
from cujo_service.scan.ecosystems.python.manifests.declared import Group, Lines, array, broken, strings, table
from cujo_service.scan.ecosystems.python.manifests.folders import (
    is_requirements,
    is_sample,
    project_files,
)
from cujo_service.scan.ecosystems.python.manifests.pyproject import from_sources
from cujo_service.scan.ecosystems.python.manifests.reader import Manifests
from cujo_service.scan.ecosystems.python.manifests.requirements import RequirementsReader, requirement
from cujo_service.scan.model.packages import Package
from cujo_service.scan.repository.folder_kinds import (
    is_unusable,
)
from cujo_service.scan.repository.folders import ancestors
from cujo_service.scan.repository.tree import Tree
from cujo_service.scan.repository.yaml_file import load_settings_file

MAX_FILE = 2**20  # bytes of a script or an environment

_SCRIPT_START = "# /// script"
_CONDA_KEYS = {"name", "channels", "dependencies", "prefix", "variables", "platforms", "category"}
_CONDA_SPEC = re.compile(r"(?:[^\s:]+::)?([\w.-]+)\s*(?:==?)?(.*)", re.DOTALL)


def embedded_groups(manifests: Manifests) -> list[Group]:
    tree = manifests.tree
    marked = tree.containing(f"{_SCRIPT_START}|dependencies:")
    paths = [path for path in manifests.own_files if path in marked or is_requirements(path)]
    return [group for path in paths if (group := embedded_group(tree, path)) and group.requirements]


def folders_with_new_embedded(base: Tree, head: Tree, changed: Collection[str]) -> set[str]:
    """The projects in which one of these files now asks for something else."""
    paths = [path for path in changed if may_embed(head, path)]
    head.load(paths)
    fresh = [path for path in paths if (asked := _asked(head, path)) and not asked <= _asked(base, path)]
    return {next(folder for folder in ancestors(path) if folder in project_files(head)) for path in fresh}


def _asked(tree: Tree, path: str) -> set[str]:
    group = embedded_group(tree, path)
    return {*(each.as_line() for each in group.requirements), *group.options} if group and group.requirements else set()


def embedded_group(tree: Tree, path: str) -> Group | None:
    folder = posixpath.dirname(path)
    if not may_embed(tree, path):
        return None
    if is_requirements(path):
        return RequirementsReader(tree, folder).file(path)
    if path.endswith((".yml", ".yaml")):
        entries = (strings(table(each).get("pip")) for each in _conda_dependencies(tree, path))
        lines = _item_lines(tree, path)
        return RequirementsReader(tree, folder).lines(
            path, [(lines.get(text), text) for each in entries for text in each]
        )
    return _script_group(tree.text(path) or "", path)


def may_embed(tree: Tree, path: str) -> bool:
    folder, name = posixpath.split(path)
    if path not in tree or tree.entries[path].size > MAX_FILE or is_unusable(folder):
        return False
    return (
        is_sample(folder)
        if is_requirements(path)
        else "." not in name or name.endswith((".py", ".pyw", ".yml", ".yaml"))
    )


def conda_packages(tree: Tree, path: str) -> list[Package]:
    specs = strings(_conda_dependencies(tree, path))
    lines = _item_lines(tree, path) if specs else {}
    found = (match for spec in specs if (match := _CONDA_SPEC.fullmatch(spec)))
    return [Package(match[1].lower(), match[2] or None, path=path, line=lines.get(match[0])) for match in found]


def conda_channels(tree: Tree, path: str) -> dict[str, int | None]:
    """Each with its line: those that the environment lists, and those that single packages are taken from."""
    if not (specs := _conda_dependencies(tree, path)):
        return {}
    lines = _item_lines(tree, path)
    listed = {name: lines.get(name) for name in strings(load_settings_file(tree, path).get("channels"))}
    return {spec.partition("::")[0]: lines.get(spec) for spec in strings(specs) if "::" in spec} | listed


def _conda_dependencies(tree: Tree, path: str) -> list[object]:
    """Such a file may have any name, so it is known by its keys."""
    if (
        not path.endswith((".yml", ".yaml"))
        or not may_embed(tree, path)
        or "dependencies" not in (tree.text(path) or "")
    ):
        return []
    with suppress(CujoError):
        fields = load_settings_file(tree, path)
        specs = array(fields.get("dependencies"))
        names = {re.split(r"\W", each)[0] for each in strings(specs)}
        is_likely = re.search("environment|conda", path) or names & {"python", "pip"}
        # conda passes over keys that it does not know.
        is_certain = "channels" in fields or posixpath.basename(path).startswith("environment.")
        if is_certain or (is_likely and fields.keys() <= _CONDA_KEYS):
            return specs
    return []


def _item_lines(tree: Tree, path: str) -> dict[str, int]:
    lines = enumerate((tree.text(path) or "").split("\n"), start=1)
    return {line.partition(" #")[0].strip().removeprefix("-").strip().strip("'\""): number for number, line in lines}


def _script_group(text: str, path: str) -> Group | None:
    if not (block := "\n".join(_script_block(text))):
        return None
    try:
        fields = tomli.loads(block)
    except (ValueError, RecursionError) as error:
        return Group("file", path, [broken(path, path, None, str(error))])
    lines, folder, group = Lines(path, text), posixpath.dirname(path), Group("file", path)
    for written in strings(fields.get("dependencies")):
        declared = requirement(" ".join(written.split()), folder, path, lines.find(written))
        source = table(fields, "tool", "uv", "sources").get(declared.name or "")
        group.requirements += from_sources(declared, group, [table(each) for each in array(source) or [source]], folder)
    return group


def _script_block(text: str) -> list[str]:
    """As PEP 723 has it: comment lines, from the line that opens the block to the last one that closes it."""
    lines = text.replace("\r\n", "\n").split("\n")
    after = lines[lines.index(_SCRIPT_START) + 1 :] if _SCRIPT_START in lines else []
    comments = list(takewhile(lambda line: line.startswith("#"), after))
    end = max((at for at, line in enumerate(comments) if line == "# ///"), default=0)
    return [line[2:] for line in comments[:end]]
