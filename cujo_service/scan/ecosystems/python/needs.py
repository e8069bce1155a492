"""The tools that a Python project's own files ask for."""

import tomllib
from collections.abc import Iterator

from cujo_service.scan.ecosystems.interface import Need
from cujo_service.scan.ecosystems.python.manifests.declared import strings
from cujo_service.scan.ecosystems.python.manifests.pyproject import TomlFile
from cujo_service.scan.ecosystems.python.manifests.reader import Manifests
from cujo_service.scan.ecosystems.version_files import preference

# Packages that are often, or always, built from source.
_LIBRARIES = {
    "mysqlclient": ("libmysql",),
    "psycopg2": ("libpq",),
    "psycopg-c": ("libpq",),
    "pycurl": ("libcurl", "openssl"),
    "m2crypto": ("openssl", "swig"),
    "libxml2-python3": ("libxml2",),
}
_BUILD_TOOLS = {"maturin": "rust", "setuptools-rust": "rust", "setuptools_rust": "rust", "setuptools-golang": "go"}


def needs(manifests: Manifests) -> Iterator[Need]:
    source = next(filter(manifests.has, ("pyproject.toml", "setup.cfg", "setup.py")), "")
    required = manifests.requires_python or str(manifests.workspace.table("project").get("requires-python", ""))
    yield Need("python", required, manifests.path(source) if required else "")
    yield from preference(manifests.tree, manifests.folder, "python", ".python-version")
    if _needs_toml_1_1(manifests.pyproject):
        # pytest and build backends read the file with Python's own parser, which takes TOML 1.1 from this version on.
        yield Need("python", "3.15", manifests.pyproject.path, is_preference=True, is_guess=True)
    builders = " ".join(strings(manifests.pyproject.table("build-system").get("requires")))
    builders += manifests.tree.text(manifests.path("setup.py")) or ""
    for builder, tool in _BUILD_TOOLS.items():
        if builder in builders:
            yield Need(tool, "", manifests.path(source))
    if manifests.is_package and manifests.has("go.mod"):
        yield Need("go", "", manifests.path("go.mod"))
    yield from _libraries(manifests)


def _libraries(manifests: Manifests) -> Iterator[Need]:
    """Yield the C libraries against which the project's requirements are built. The tests may do without them."""
    groups = [*manifests.named.values(), *map(manifests.reader.file, manifests.requirement_files)]
    paths = {declared.name: declared.path for group in groups for declared in group.requirements}
    paths |= {locked.declared.name: locked.declared.path for locked in manifests.locked}
    for package, tools in _LIBRARIES.items():
        yield from (Need(tool, "", paths[package], is_preference=True) for tool in tools if package in paths)


def _needs_toml_1_1(file: TomlFile) -> bool:
    """Whether a valid file is beyond the parser of the Python that runs Cujo, which is also a box's usual one."""
    try:
        tomllib.loads(file.text)
    except (ValueError, RecursionError):
        return not file.problem
    return False
