"""Finds Python projects, and the folders whose dependencies a change may alter."""

from collections.abc import Collection

from cujo_service.scan.ecosystems.commands import Command, Role
from cujo_service.scan.ecosystems.interface import Need, Project, Resolution, Runner, WorkflowCommands
from cujo_service.scan.ecosystems.python import tasks
from cujo_service.scan.ecosystems.python.dependencies.resolution import PythonResolution
from cujo_service.scan.ecosystems.python.manifests.changes import changed_folders
from cujo_service.scan.ecosystems.python.manifests.embedded import folders_with_new_embedded
from cujo_service.scan.ecosystems.python.manifests.folders import is_project
from cujo_service.scan.ecosystems.python.manifests.reader import Manifests
from cujo_service.scan.ecosystems.python.needs import needs
from cujo_service.scan.ecosystems.python.project import PythonProject
from cujo_service.scan.repository.tree import Tree


def find_project(tree: Tree, folder: str, stated: WorkflowCommands | None = None) -> Project | None:
    return PythonProject(tree, folder, stated) if is_project(tree, folder) else None


def needed_tools(tree: Tree, folder: str) -> list[Need]:
    return list(needs(Manifests(tree, folder)))


def role(tree: Tree, command: Command) -> Role | None:
    return tasks.role(command)


def blank(tree: Tree) -> Project:
    """The root, project or not, so that declared commands have an environment to install into."""
    return PythonProject(tree, "")


def dependency_folders(base: Tree, head: Tree, changed: Collection[str]) -> list[str]:
    return sorted({*changed_folders(head, changed), *folders_with_new_embedded(base, head, changed)})


def resolve(runner: Runner, tree: Tree, folder: str) -> Resolution:
    return PythonResolution(runner, Manifests(tree, folder))
