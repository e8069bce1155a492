"""Packages that build and workflow tools install for themselves. The tests need none, and developers run them all."""

from collections.abc import Iterator

from cujo_service.scan.ecosystems.python.manifests.declared import Group, array, table
from cujo_service.scan.ecosystems.python.manifests.ini import IniFile
from cujo_service.scan.ecosystems.python.manifests.pyproject import TomlFile, requirements_in

# Where each tool's settings list them. "*" is any key.
_LISTS = {
    "hatch": (
        "env.requires",
        "build.dependencies",
        "build.hooks.*.dependencies",
        "build.targets.*.dependencies",
        "build.targets.*.hooks.*.dependencies",
        "envs.*.overrides.*.*.dependencies",
        "envs.*.overrides.*.*.extra-dependencies",
        "envs.*.overrides.*.*.set-dependencies",
    ),
    "pdm": ("plugins",),
    "tox": ("requires",),
    "uv": ("extra-build-dependencies.*",),
}


def read_tooling(pyproject: TomlFile, own_files: dict[str, TomlFile], tox_ini: IniFile) -> Iterator[Group]:
    """`own_files` holds, by tool, a file with nothing but its settings. Each line is resolved apart from the rest."""
    places = [(tool, pyproject, pyproject.table("tool", tool)) for tool in _LISTS]
    places += [(tool, file, file.data) for tool, file in own_files.items()]
    found = tox_ini.lines.declare(tox_ini.values("tox", "requires"), "requires")
    for tool, file, settings in places:
        for path in _LISTS[tool]:
            for key, items in _at(settings, path):
                texts = [table(item).get("value") or table(item).get("requirement") or item for item in array(items)]
                found += requirements_in(file, texts, key)
    for name, wanted in pyproject.table("tool", "pdm", "resolution", "overrides").items():
        joint = " @ " if "://" in str(wanted) else "==" if str(wanted)[:1].isdigit() else ""
        found += requirements_in(pyproject, [f"{name}{joint}{wanted}"], name)
    return (Group("build", each.text, [each]) for each in found)


def _at(settings: object, path: str) -> list[tuple[str, object]]:
    reached = [("", settings)]
    for wanted in path.split("."):
        reached = [(key, value) for _, each in reached for key, value in table(each).items() if wanted in (key, "*")]
    return reached
