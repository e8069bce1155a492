"""Finds Python projects, and the folders whose dependencies a change may alter."""

import posixpath
from collections.abc import Collection, Iterator

from cujo_service.scan.ecosystems.commands import Command, Role
from cujo_service.scan.ecosystems.interface import Need, Project, Resolution, Runner
from cujo_service.scan.ecosystems.python import tasks
from cujo_service.scan.ecosystems.python.dependencies.resolution import PythonResolution
from cujo_service.scan.ecosystems.python.manifests.changes import inputs_by_folder
from cujo_service.scan.ecosystems.python.manifests.embedded import (
    conda_packages,
    embedded_group,
    folders_with_new_embedded,
)
from cujo_service.scan.ecosystems.python.manifests.folders import is_project, is_requirements
from cujo_service.scan.ecosystems.python.manifests.reader import Manifests
from cujo_service.scan.ecosystems.python.needs import needs
from cujo_service.scan.ecosystems.python.project import PythonProject
from cujo_service.scan.repository.tree import Tree


def find_project(tree: Tree, folder: str) -> Project | None:
    return PythonProject(tree, folder) if is_project(tree, folder) else None


def needed_tools(tree: Tree, folder: str) -> list[Need]:
    return list(needs(Manifests(tree, folder)))


def role(tree: Tree, command: Command) -> Role | None:
    return tasks.role(command)


def blank(tree: Tree) -> Project:
    """The root, project or not, so that declared commands have an environment to install into."""
    return PythonProject(tree, "")


def dependency_folders(base: Tree, head: Tree, changed: Collection[str]) -> list[str]:
    return sorted({*inputs_by_folder(head, changed), *folders_with_new_embedded(base, head, changed)})


def reads(tree: Tree, paths: Collection[str]) -> Iterator[str]:
    """The files that a project's dependencies come from, conda's environments, and noxfiles, which are woken."""
    for inputs in inputs_by_folder(tree, paths).values():
        yield from inputs
    for path in paths:
        is_embedded = is_requirements(path) and embedded_group(tree, path) is not None
        if is_embedded or conda_packages(tree, path) or posixpath.basename(path) == "noxfile.py":
            yield path


def resolve(runner: Runner, tree: Tree, folder: str) -> Resolution:
    return PythonResolution(runner, Manifests(tree, folder))
