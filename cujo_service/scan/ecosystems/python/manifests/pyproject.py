"""pyproject.toml: the standard tables, and those of uv, PDM, Flit and Hatch."""

import posixpath
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

import tomli
from packaging.utils import canonicalize_name

from cujo_service.scan.ecosystems.python.manifests.declared import (
    Environment,
    Group,
    Lines,
    PipRequirement,
    array,
    broken,
    strings,
    table,
)
from cujo_service.scan.ecosystems.python.manifests.requirements import RequirementsReader, requirement
from cujo_service.scan.repository.tree import Tree


class TomlFile:
    """Empty if the file is missing, or has a `problem`."""

    def __init__(self, tree: Tree, path: str) -> None:
        self.path = path
        self.folder = posixpath.dirname(path)
        self.text = tree.text(path) or ""
        self.data: dict[str, Any] = {}
        self.problem: PipRequirement | None = None
        try:
            self.data = tomli.loads(self.text)
        except (ValueError, RecursionError) as error:
            self.problem = broken(path, path, None, error)

    @cached_property
    def lines(self) -> Lines:
        return Lines(self.path, self.text)

    def table(self, *keys: str) -> dict[str, Any]:
        return table(self.data, *keys)


def read_pyproject(file: TomlFile, reader: RequirementsReader) -> Iterator[Group]:
    project, flit = file.table("project"), file.table("tool", "flit", "metadata")
    yield Group(
        "runtime", "", requirements_in(file, project.get("dependencies") or flit.get("requires"), "dependencies")
    )
    for name, texts in (table(project, "optional-dependencies") or table(flit, "requires-extra")).items():
        yield Group("extra", canonicalize_name(name), requirements_in(file, texts, name))
    yield Group("build", "", requirements_in(file, file.table("build-system").get("requires"), "requires"))
    yield from _dependency_groups(file)
    for tool in ("uv", "rye"):
        texts = file.table("tool", tool).get("dev-dependencies")
        yield Group("group", "dev", requirements_in(file, texts, "dev-dependencies"))
    for name, texts in file.table("tool", "pdm", "dev-dependencies").items():
        yield Group("group", canonicalize_name(name), requirements_in(file, texts, name))
    yield from _dynamic_files(file, reader)


def requirements_in(file: TomlFile, texts: object, key: str) -> list[PipRequirement]:
    """PDM and Hatch allow `-e` and a placeholder for the project's folder."""
    start, found = file.lines.find(key), []
    for text in array(texts):
        line = file.lines.find(text, start)
        if not isinstance(text, str):
            found.append(broken(text, file.path, line, "a requirement is a string"))
            continue
        plain = " ".join(text.replace("file:///${PROJECT_ROOT}", ".").replace("{root:uri}", ".").split())
        found.append(requirement(plain.removeprefix("-e "), file.folder, file.path, line, plain.startswith("-e ")))
    return found


def _dependency_groups(file: TomlFile) -> Iterator[Group]:
    """Not by `packaging.dependency_groups`, for which one broken entry hides its whole group."""
    own: dict[str, list[PipRequirement]] = {}
    includes: dict[str, list[str]] = {}
    for name, items in file.table("dependency-groups").items():
        texts = [item for item in array(items) if "include-group" not in table(item)]
        included = [str(item["include-group"]) for item in array(items) if "include-group" in table(item)]
        own[canonicalize_name(name)] = requirements_in(file, texts, name)
        includes[canonicalize_name(name)] = list(map(canonicalize_name, included))
    for name in own:
        reached, pending = {name: None}, [name]
        while pending:
            fresh = [each for each in includes[pending.pop()] if each in own and each not in reached]
            reached.update(dict.fromkeys(fresh))
            pending += fresh
        yield Group("group", name, [each for member in reached for each in own[member]])


def _dynamic_files(file: TomlFile, reader: RequirementsReader) -> Iterator[Group]:
    """Requirements that setuptools is told to take from files."""
    dynamic = file.table("tool", "setuptools", "dynamic")
    for name, source in {"": dynamic.get("dependencies"), **table(dynamic, "optional-dependencies")}.items():
        names = table(source).get("file")
        group = Group("extra" if name else "runtime", canonicalize_name(name))
        for each in [names] if isinstance(names, str) else strings(names):
            group.include(reader.file(posixpath.normpath(posixpath.join(file.folder, each))))
        yield group


def hatch_environments(file: TomlFile, *keys: str) -> Iterator[Environment]:
    environments = file.table(*keys, "envs")
    for name, own in environments.items():
        inherits = name != "hatch-test" and not table(own).get("detached")
        settings = {**table(environments, str(table(own).get("template", "default" if inherits else ""))), **table(own)}
        found = [
            each
            for key in ("dependencies", "extra-dependencies")
            for each in requirements_in(file, settings.get(key), key)
        ]
        extras, groups = strings(settings.get("features")), strings(settings.get("dependency-groups"))
        yield Environment(Group("environment", name, found), extras, groups)


def uv_settings(file: TomlFile, reader: RequirementsReader, more_indexes: list[str]) -> Group:
    """Indexes and constraints, which hold for every group. uv itself is never allowed to read its settings."""
    settings = file.table("tool", "uv")
    indexes = [*array(settings.get("index")), *array(file.table("tool", "pdm").get("source"))]
    indexes += array(file.table("tool", "poetry").get("source"))
    urls = strings([table(index).get("url") for index in indexes]) + strings(settings.get("extra-index-url"))
    urls += more_indexes
    options = [f"--extra-index-url {''.join(url.split())}" for url in urls if "://" in url]
    links = strings(settings.get("find-links")) + [url for url in urls if "://" not in url]
    options += [reader.find_links(link, file.path) for link in links]
    if settings.get("no-index"):
        options.append("--no-index")
    constraints = requirements_in(file, settings.get("constraint-dependencies"), "constraint-dependencies")
    return Group("runtime", "", [], constraints, options)


def uv_overrides(file: TomlFile) -> list[PipRequirement]:
    return requirements_in(file, file.table("tool", "uv").get("override-dependencies"), "override-dependencies")


def from_sources(
    declared: PipRequirement, group: Group, sources: list[dict[str, Any]], folder: str
) -> list[PipRequirement]:
    """A uv source may hold only for one extra or group, or under a marker. Where none holds, the index serves."""
    found: list[PipRequirement] = []
    for source in sources:
        only = {(kind, canonicalize_name(str(source[kind]))) for kind in ("extra", "group") if kind in source}
        if only - {(group.kind, group.name)}:
            continue
        if "marker" not in source:
            return [*found, relocated(declared, source, folder)]
        marker = " and ".join(f"({each})" for each in (declared.marker, source["marker"]) if each)
        if (moved := relocated(replace(declared, marker=marker), source, folder)).text != declared.text:
            found.append(moved)
    return [declared, *found]


def relocated(declared: PipRequirement, source: dict[str, Any], folder: str) -> PipRequirement:
    """The requirement as taken from the git, url or path of a uv, Poetry or Pipfile source."""
    if "git" in source:
        reference = next((source[key] for key in ("rev", "ref", "tag", "branch") if key in source), None)
        location = f"git+{str(source['git']).removeprefix('git+')}" + (f"@{reference}" if reference else "")
        location += f"#subdirectory={source['subdirectory']}" if "subdirectory" in source else ""
    elif not (location := source.get("url") or source.get("path") or source.get("file") or ""):
        return declared
    extras = f"[{','.join(sorted(declared.extras))}]" if declared.extras else ""
    text = f"{declared.name}{extras} @ {location}" + (f" ; {declared.marker}" if declared.marker else "")
    editable = bool(source.get("editable") or source.get("develop"))
    found = requirement(" ".join(text.split()), folder, declared.path, declared.line, editable)
    return replace(found, hashes=declared.hashes)
