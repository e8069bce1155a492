"""Finds Python projects, and the folders whose dependencies a change may alter."""

from collections.abc import Collection

from cujo_service.scan.ecosystems.commands import Command, Role
from cujo_service.scan.ecosystems.interface import Need, Project, Resolution, Runner, WorkflowCommands
from cujo_service.scan.ecosystems.python import tasks
from cujo_service.scan.ecosystems.python.dependencies.locations import package_at
from cujo_service.scan.ecosystems.python.dependencies.resolution import PythonResolution
from cujo_service.scan.ecosystems.python.locks.mismatches import mismatches
from cujo_service.scan.ecosystems.python.manifests.changes import dependency_folders
from cujo_service.scan.ecosystems.python.manifests.dependents import dependents
from cujo_service.scan.ecosystems.python.manifests.embedded import folders_with_new_embedded
from cujo_service.scan.ecosystems.python.manifests.folders import is_project
from cujo_service.scan.ecosystems.python.manifests.reader import Manifests
from cujo_service.scan.ecosystems.python.needs import needs
from cujo_service.scan.ecosystems.python.project import PythonProject
from cujo_service.scan.ecosystems.python.waking import PythonLanguage
from cujo_service.scan.model.packages import Package
from cujo_service.scan.repository.tree import Tree


class Python:
    name = "pypi"
    language = PythonLanguage()

    def project(self, tree: Tree, folder: str, stated: WorkflowCommands | None = None) -> Project | None:
        return PythonProject(tree, folder, stated) if is_project(tree, folder) else None

    def needs(self, tree: Tree, folder: str) -> list[Need]:
        return list(needs(Manifests(tree, folder)))

    def role(self, tree: Tree, command: Command) -> Role | None:
        return tasks.role(command)

    def blank(self, tree: Tree) -> Project:
        """The root, project or not, so that declared commands have an environment to install into."""
        return PythonProject(tree, "")

    def dependency_folders(self, base: Tree, head: Tree, changed: Collection[str]) -> list[str]:
        return sorted({*dependency_folders(head, changed), *folders_with_new_embedded(base, head, changed)})

    def dependents(self, tree: Tree, changed: Collection[str]) -> list[str]:
        return dependents(tree, changed)

    def mismatches(self, tree: Tree, path: str) -> list[Package]:
        return list(mismatches(tree, path))

    def resolve(self, runner: Runner, tree: Tree, folder: str) -> Resolution:
        return PythonResolution(runner, Manifests(tree, folder))

    def package_at(self, path: str) -> str | None:
        return package_at(path)
