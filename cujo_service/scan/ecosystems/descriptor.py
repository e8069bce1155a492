"""What an ecosystem declares: the files that it owns, its traits, and those of the four parts that it has."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from cujo_service.scan.ecosystems.commands import Command, Role
from cujo_service.scan.ecosystems.interface import Need, Project, Resolution, Runner, Shell, WorkflowCommands
from cujo_service.scan.ecosystems.waking import Driver
from cujo_service.scan.model.packages import Package
from cujo_service.scan.model.traits import Traits
from cujo_service.scan.repository.tree import Tree


@dataclass(frozen=True)
class Projects:
    """The part that finds what there is to install and test."""

    # The project whose root is exactly this folder.
    find: Callable[[Tree, str, WorkflowCommands | None], Project | None]
    # The tools that a folder's own files ask for.
    needs: Callable[[Tree, str], Sequence[Need]] = lambda _tree, _folder: ()
    # What a command in a workflow is for; None if it is not one of this ecosystem's.
    role: Callable[[Tree, Command], Role | None] = lambda _tree, _command: None
    # The folders of projects that install one of these changed paths, so that their tests may break with it.
    dependents: Callable[[Tree, Collection[str]], Sequence[str]] = lambda _tree, _changed: ()
    # An empty environment, if a declared `install` may need one where the root holds no such project.
    blank: Callable[[Tree], Project] | None = None


@dataclass(frozen=True)
class Dependencies:
    """The part that finds and examines changed packages."""

    # The folders whose dependencies may differ between base and head, given the changed paths.
    folders: Callable[[Tree, Tree, Collection[str]], Sequence[str]]
    # All that a folder brings in. It never raises for a bad manifest, and a folder with no manifest has no packages.
    resolve: Callable[[Runner, Tree, str], Resolution]
    # If the path is a lock file, its entries that fetch something else than they name, which is their `source`.
    # An entry with a `via` is one only if that release, as it was published, does not ask for the other name.
    mismatches: Callable[[Tree, str], Sequence[Package]] = lambda _tree, _path: ()


class LineCoverage(Protocol):
    """The part that measures which changed lines the tests ran."""

    def statements(self, text: str) -> dict[int, range] | None:
        """Each line that can run, with the lines of which any one running counts for it. None if it is unreadable."""

    def tracer(self, folder: str, paths: Sequence[str]) -> Shell:
        """Has the tests append to `folder`/rows: `watching`, `lost`, and `ran` or `code` with an index and a line."""


class Waking(Protocol):
    """The part that calls code which nothing ran."""

    def driver(self) -> Driver: ...


@dataclass(frozen=True)
class Ecosystem:
    """Patterns are regular expressions, which are searched for in a path from the repository's root."""

    name: str  # in results
    title: str  # in sentences
    sources: tuple[str, ...] = ()  # how the names of its source files end
    manifests: str = "(?!)"  # the pattern of its manifests, lock files and package managers' settings
    # How the names of variables begin by which a repository could make its tools load the repository's own code.
    loader_variables: tuple[str, ...] = ()
    traits: Traits = field(default_factory=Traits)
    projects: Projects | None = None
    dependencies: Dependencies | None = None
    coverage: LineCoverage | None = None
    waking: Waking | None = None
