"""Tables that map a name to a constraint: Poetry's, and a Pipfile's, whose constraints are a subset of Poetry's."""

from collections.abc import Iterator
from typing import Any

from packaging.utils import canonicalize_name

from cujo_service.scan.ecosystems.python.manifests.declared import (
    Group,
    PipRequirement,
    array,
    broken,
    declare,
    strings,
    table,
    within_limit,
)
from cujo_service.scan.ecosystems.python.manifests.pyproject import TomlFile, relocated

# A Pipfile may give each of these as a key, with the rest of the marker as its value.
_MARKER_KEYS = (
    *("os_name", "sys_platform", "platform_machine", "platform_system", "platform_python_implementation"),
    *("python_version", "python_full_version", "implementation_name"),
)
_PIPFILE_SETTINGS = ("source", "requires", "scripts", "pipenv", "pipfile")


def read_poetry(file: TomlFile) -> Iterator[Group]:
    poetry = file.table("tool", "poetry")
    main = {name: each for name, each in table(poetry, "dependencies").items() if name.lower() != "python"}
    optional = {name: each for name, each in main.items() if table(each).get("optional")}
    required = {name: each for name, each in main.items() if name not in optional}
    yield Group("runtime", "", _requirements(file, required, "[tool.poetry.dependencies]"))
    available = _requirements(file, optional, "[tool.poetry.dependencies]")
    for extra, names in table(poetry, "extras").items():
        wanted = set(map(canonicalize_name, strings(names)))
        yield Group("extra", canonicalize_name(extra), [each for each in available if each.name in wanted])
    # Once it is declared, an extra that names it changes no version. So it is examined even if none does yet.
    yield Group("group", "optional", available)
    yield Group(
        "group", "dev", _requirements(file, table(poetry, "dev-dependencies"), "[tool.poetry.dev-dependencies]")
    )
    for name, group in table(poetry, "group").items():
        heading = f"[tool.poetry.group.{name}.dependencies]"
        yield Group("group", canonicalize_name(name), _requirements(file, table(group, "dependencies"), heading))
    plugins = _requirements(file, table(poetry, "requires-plugins"), "[tool.poetry.requires-plugins]")
    yield Group("build", "poetry", plugins)


def read_pipfile(file: TomlFile) -> Iterator[Group]:
    for category in _categories(file):
        found = _requirements(file, file.table(category), f"[{category}]")
        name = canonicalize_name(category).removesuffix("-packages")
        yield Group("runtime", "", found) if category == "packages" else Group("group", name, found)


def pipfile_indexes(file: TomlFile) -> list[str]:
    """Those that a package names, or its namesake would be examined. The box's index stands for the first."""
    named = [table(entry).get("index") for category in _categories(file) for entry in file.table(category).values()]
    others = [source for source in map(table, array(file.data.get("source"))[1:]) if source.get("name") != "pypi"]
    return strings([source.get("url") for source in others if source.get("name") in strings(named)])


def _categories(pipfile: TomlFile) -> list[str]:
    return [name for name in pipfile.data if name not in _PIPFILE_SETTINGS]


def specifier(constraint: str) -> str:
    """PEP 440 has no "or", so of several alternatives this takes the last, by custom the newest."""
    # Imported here because it is slow, and most projects have no use for it.
    from poetry.core.packages.dependency import Dependency

    last = within_limit(constraint).rpartition("|")[2].strip()
    return Dependency("any", last or "*").base_pep_508_name.removeprefix("any").strip(" ()")


def _requirements(file: TomlFile, entries: dict[str, Any], heading: str) -> list[PipRequirement]:
    found = []
    for name, value in entries.items():
        line = file.lines.find(name, file.lines.find(heading))
        for choice in array(value) or [value]:
            settings = table(choice) or {"version": choice}
            try:
                declared = declare(_pep_508(name, settings), file.path, line)
            except (ValueError, RecursionError) as error:
                declared = broken(name, file.path, line, error)
            found.append(declared if declared.problem else relocated(declared, settings, file.folder))
    return found


def _pep_508(name: str, settings: dict[str, Any]) -> str:
    from poetry.core.constraints.version import parse_constraint
    from poetry.core.packages.utils.utils import create_nested_marker

    markers = [settings.get("markers")]
    if "python" in settings:
        pythons = parse_constraint(within_limit(str(settings["python"])))
        if pythons.is_empty():
            raise ValueError("no version of Python meets its `python`")
        markers.append(create_nested_marker("python_version", pythons))
    if "platform" in settings:
        markers.append(f"sys_platform == '{settings['platform']}'")
    markers += [f"{key} {settings[key]}" for key in _MARKER_KEYS if key in settings]
    marker = " and ".join(f"({each})" for each in markers if each)
    extras = ",".join(strings(settings.get("extras")))
    return f"{name}[{extras}]{specifier(str(settings.get('version', '*')))}" + (f" ; {marker}" if marker else "")
