"""All that one folder's manifests declare."""

import posixpath
from collections.abc import Iterable, Iterator
from functools import cached_property

from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from cujo_service.scan.ecosystems.python.locks.files import LOCK_FILES, NAMED_LOCK, Locked, read_lock
from cujo_service.scan.ecosystems.python.manifests import poetry, pyproject, tox
from cujo_service.scan.ecosystems.python.manifests.declared import (
    Environment,
    Group,
    PipRequirement,
    array,
    strings,
    table,
)
from cujo_service.scan.ecosystems.python.manifests.folders import MANIFESTS, is_requirements, is_sample, project_files
from cujo_service.scan.ecosystems.python.manifests.ini import IniFile
from cujo_service.scan.ecosystems.python.manifests.pyproject import TomlFile
from cujo_service.scan.ecosystems.python.manifests.requirements import RequirementsReader
from cujo_service.scan.ecosystems.python.manifests.setuptools import SetupPy, read_setup_cfg
from cujo_service.scan.ecosystems.python.manifests.tooling import read_tooling
from cujo_service.scan.ecosystems.python.manifests.workspace import members
from cujo_service.scan.repository.folders import ancestors
from cujo_service.scan.repository.tree import Tree


class Manifests:
    """Each part is read when it is first asked for."""

    def __init__(self, tree: Tree, folder: str) -> None:
        self.tree = tree
        self.folder = folder
        self.own_files = project_files(tree).get(folder, [])
        self.reader = RequirementsReader(tree, folder)
        self.pyproject = TomlFile(tree, self.path("pyproject.toml"))
        self.pipfile = TomlFile(tree, self.path("Pipfile"))
        self.setup_cfg = self.ini("setup.cfg")
        self.setup_py = SetupPy(self.path("setup.py"), tree.text(self.path("setup.py")) or "")

    def path(self, name: str) -> str:
        return posixpath.join(self.folder, name)

    def has(self, name: str) -> bool:
        return self.path(name) in self.tree

    def ini(self, name: str) -> IniFile:
        return IniFile(self.path(name), self.tree.text(self.path(name)) or "")

    @cached_property
    def requirement_files(self) -> list[str]:
        found = [path for path in self.own_files if is_requirements(path) and not is_sample(posixpath.dirname(path))]
        # Rye's. Away from a Python project, the name is Helm's.
        locks = ("requirements.lock", "requirements-dev.lock") if self.pyproject.table("project") else ()
        return found + [self.path(name) for name in locks if self.has(name)]

    def is_installable(self, path: str) -> bool:
        """Not a file of constraints, nor pip-compile's input where its output is there."""
        compiled = path.endswith(".in") and f"{path.removesuffix('.in')}.txt" in self.tree
        return not compiled and "constraint" not in posixpath.basename(path).lower()

    @property
    def exist(self) -> bool:
        return bool(self.requirement_files) or any(map(self.has, MANIFESTS))

    @cached_property
    def name(self) -> str:
        names = (self.pyproject.table("project").get("name"), self.pyproject.table("tool", "poetry").get("name"))
        legacy = (*self.setup_cfg.values("metadata", "name"), self.setup_py.string("name"))
        return canonicalize_name(str(next(filter(None, (*names, *legacy)), "")))

    @property
    def is_application(self) -> bool:
        """Whether it says that it is not to be built."""
        tool = self.pyproject.table("tool")
        return table(tool, "poetry").get("package-mode") is False or table(tool, "uv").get("package") is False

    @property
    def is_package(self) -> bool:
        buildable = self.setup_py.is_build_script or bool(self.name and self.pyproject.table("build-system"))
        return buildable and not self.is_application

    @property
    def is_dynamic(self) -> bool:
        """Whether only a build can tell all of its requirements."""
        if project := self.pyproject.table("project"):
            dynamic = {"dependencies", "optional-dependencies"} & set(strings(project.get("dynamic")))
            return bool(dynamic) and not self.pyproject.table("tool", "poetry")
        return self.setup_py.is_build_script

    @cached_property
    def requires_python(self) -> str:
        """Empty where it is missing or malformed; a build then has its own say."""
        caret = self.pyproject.table("tool", "poetry", "dependencies").get("python")
        try:
            stated = (
                self.pyproject.table("project").get("requires-python"),
                # Of "~2.7 || ^3.6", only the last is of use.
                poetry.specifier(str(caret)) if caret else "",
                *self.setup_cfg.values("options", "python_requires"),
                self.setup_py.string("python_requires"),
            )
            return str(SpecifierSet(str(next(filter(None, stated), ""))))
        except ValueError:
            return ""

    @cached_property
    def workspace(self) -> TomlFile:
        """The pyproject.toml of the uv workspace that this is a member of, or its own."""
        root = next((each for each in ancestors(self.folder) if self.folder in members(self.tree, each)), None)
        return self.pyproject if root is None else TomlFile(self.tree, posixpath.join(root, "pyproject.toml"))

    @cached_property
    def _sources(self) -> dict[str, tuple[list[dict[str, object]], str]]:
        """uv's sources by name, with the folder that their paths start from."""
        folders = {name: folder for folder, name in members(self.tree, self.workspace.folder).items()}
        sources: dict[str, tuple[list[dict[str, object]], str]] = {}
        for file in (self.workspace, self.pyproject):
            for key, written in file.table("tool", "uv", "sources").items():
                name, choices = canonicalize_name(key), [table(each) for each in array(written) or [written]]
                if name in folders and choices[0].get("workspace"):
                    sources[name] = ([{"path": f"./{folders[name]}", "editable": True}], "")
                else:
                    sources[name] = (choices, file.folder)
        return sources

    @cached_property
    def settings(self) -> Group:
        return pyproject.uv_settings(self.workspace, self.reader, poetry.pipfile_indexes(self.pipfile))

    @cached_property
    def lock_files(self) -> list[str]:
        named = [path for path in self.own_files if NAMED_LOCK.fullmatch(path.removeprefix(self.path("")))]
        return [self.path(name) for name in LOCK_FILES if self.has(name)] + named

    @cached_property
    def locks(self) -> dict[str, list[Locked]]:
        return {path: read_lock(self.tree, path) for path in self.lock_files}

    @cached_property
    def locked(self) -> list[Locked]:
        """What its own lock files hold, or else its workspace's."""
        own = [each for lock in self.locks.values() for each in lock]
        return own or read_lock(self.tree, posixpath.join(self.workspace.folder, "uv.lock"))

    @cached_property
    def overrides(self) -> list[PipRequirement]:
        """uv's own, and the commits and URLs that a lock file holds its packages to."""
        locked = [each.declared for each in self.locked if each.direct]
        found = pyproject.uv_overrides(self.workspace) + [each for each in locked if each.local is None]
        return [each for each in found if not each.problem]

    @cached_property
    def named(self) -> dict[tuple[str, str], Group]:
        """By kind and name: the runtime's and the build's requirements, extras and dependency groups."""
        tools = {tool: TomlFile(self.tree, self.path(f"{tool}.toml")) for tool in ("hatch", "tox", "uv")}
        unreadable = [file.problem for file in (self.pyproject, self.pipfile, self.setup_cfg) if file.problem]
        groups: dict[tuple[str, str], Group] = {}
        for group in (
            Group("runtime", "", unreadable),
            *pyproject.read_pyproject(self.pyproject, self.reader),
            *poetry.read_poetry(self.pyproject),
            *poetry.read_pipfile(self.pipfile),
            *read_setup_cfg(self.setup_cfg, self.reader),
            *self.setup_py.groups(),
            *read_tooling(self.pyproject, tools, self.ini("tox.ini")),
        ):
            group.requirements = [found for each in group.requirements for found in self._sourced(each, group)]
            groups.setdefault((group.kind, group.name), Group(group.kind, group.name)).include(group)
        return groups

    def _sourced(self, declared: PipRequirement, group: Group) -> list[PipRequirement]:
        return pyproject.from_sources(declared, group, *self._sources.get(declared.name or "", ([], "")))

    def is_itself(self, declared: PipRequirement) -> bool:
        return declared.local == self.folder or (
            declared.name == self.name and (self.is_package or bool(declared.extras))
        )

    def combine(self, groups: Iterable[Group], extras: Iterable[str] = ()) -> tuple[Group, list[str]]:
        """One group, with the extras that it needs. A requirement on the project itself stands for its extras."""
        combined, pending, wanted = Group("environment", ""), [self.settings, *groups], set(extras)
        pending += [self.named[key] for extra in sorted(wanted) if (key := ("extra", extra)) in self.named]
        for group in pending:
            combined.include(group)
            fresh = {extra for each in group.requirements if self.is_itself(each) for extra in each.extras} - wanted
            wanted |= fresh
            pending += [self.named[key] for extra in sorted(fresh) if (key := ("extra", extra)) in self.named]
        combined.requirements = [each for each in combined.requirements if not self.is_itself(each)]
        combined.constraints = [each for each in combined.constraints if not self.is_itself(each)]
        return combined, sorted(wanted)

    @cached_property
    def environments(self) -> dict[str, Environment]:
        """tox's and Hatch's, by name."""
        return {each.group.name: each for each in self._environments() if each}

    def _environments(self) -> Iterator[Environment]:
        tox_toml, hatch_toml = (TomlFile(self.tree, self.path(name)) for name in ("tox.toml", "hatch.toml"))
        for file, keys in ((self.pyproject, ("tool", "hatch")), (hatch_toml, ())):
            yield from pyproject.hatch_environments(file, *keys)
        for file, settings in ((tox_toml, tox_toml.data), (self.pyproject, self.pyproject.table("tool", "tox"))):
            yield from tox.read_tox_toml(settings, file.lines, self.folder, self.reader)
        embedded = IniFile(self.pyproject.path, str(self.pyproject.table("tool", "tox").get("legacy_tox_ini", "")))
        embedded.lines = self.pyproject.lines
        tox_ini = self.ini("tox.ini")
        for ini in (embedded, self.setup_cfg, tox_ini):
            yield from tox.read_tox_ini(ini, self.folder, self.reader)
        for problem in filter(None, (tox_toml.problem, hatch_toml.problem, tox_ini.problem)):
            yield Environment(Group("environment", problem.path, [problem]))
