"""What an ecosystem declares: the files that it owns, its traits, and those of the six parts that it has."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from cujo_service.scan.ecosystems.automation import Automation
from cujo_service.scan.ecosystems.commands import Command, Role
from cujo_service.scan.ecosystems.interface import Need, Project, Resolution, Runner, Shell
from cujo_service.scan.ecosystems.job_support import JobSupport
from cujo_service.scan.ecosystems.one_package import OnePackageProject
from cujo_service.scan.ecosystems.waking import Driver
from cujo_service.scan.model.accounting import Effect, Skipped
from cujo_service.scan.model.changes import Change
from cujo_service.scan.model.observations import Notice
from cujo_service.scan.model.packages import Package
from cujo_service.scan.model.traits import Traits
from cujo_service.scan.repository.tree import Tree

# Folders, and a record of whatever the search for them had to leave out.
type Folders = Iterable[str | Skipped]
# Takes names with their versions. For those that the registry knows, it gives the range of each dependency.
type AskRequirements = Callable[[Sequence[tuple[str, str]]], Mapping[tuple[str, str], Mapping[str, str]]]


def past_the_limit(count: int, limit: int, things: str) -> list[Skipped]:
    """A record, if there are more projects than are read to find who uses what changed."""
    what = f"whether {count - limit:,} more {things} use what changed"
    return [Skipped(what, f"Cujo reads the first {limit:,}", Effect.NONE)] if count > limit else []


@dataclass(frozen=True)
class Projects:
    """The part that finds what there is to install and test."""

    # The project whose root is exactly this folder.
    find: Callable[[Tree, str], Project | None]
    # The tools that a folder's own files ask for.
    needs: Callable[[Tree, str], Sequence[Need]] = lambda _tree, _folder: ()
    # What a command in a workflow is for; None if it is not one of this ecosystem's.
    role: Callable[[Tree, Command], Role | None] = lambda _tree, _command: None
    # The folders of projects that install one of these changed paths, so that their tests may break with it.
    dependents: Callable[[Tree, Collection[str]], Folders] = lambda _tree, _changed: ()
    # An empty environment, if a declared `install` may need one where the root holds no such project.
    blank: Callable[[Tree], Project] | None = None
    # What an install needs in order to go on when the scripts of these packages fail.
    forgiving: Callable[[Sequence[str]], Shell] | None = None
    # The SHA-512s, in hexadecimal, of the archives that a folder's install can take from `LENT_ARCHIVES`.
    checksums: Callable[[Tree, str], Iterable[str]] = lambda _tree, _folder: ()


@dataclass(frozen=True)
class Dependencies:
    """The part that finds and examines changed packages."""

    # The folders whose dependencies may differ between base and head, given the changed paths.
    folders: Callable[[Tree, Tree, Collection[str]], Folders]
    # All that a folder brings in. It never raises for a bad manifest, and a folder with no manifest has no packages.
    resolve: Callable[[Runner, Tree, str], Resolution]
    # Those of these paths whose every change `folders` follows. A manifest in one of those folders need not be named.
    reads: Callable[[Tree, Collection[str]], Iterable[str]] = lambda _tree, _paths: ()
    # If the path is a lock file, its entries that fetch something else than they name, which is their `source`.
    # An entry with a `via` is one only if that release, as it was published, does not ask for the other name.
    mismatches: Callable[[Tree, str], Sequence[Package]] = lambda _tree, _path: ()
    # What a changed file says besides, where no box is needed to tell.
    notices: Callable[[Tree, Tree, Change], Iterable[Notice | Skipped]] = lambda _base, _head, _change: ()
    # For such entries with a `via`: whether each is really one, by the word of the registry, which it is given a way to
    # ask. An entry is left out if the registry does not say.
    swaps: Callable[[Sequence[Package], AskRequirements], Mapping[Package, bool]] = lambda _entries, _ask: {}


@dataclass(frozen=True)
class RegistrySetting:
    """Where a kind of file names the registry that packages come from."""

    files: str  # a pattern for their paths
    sign: str  # a pattern that a line, or the heading above it, holds if its addresses are registries
    is_lock: bool = False  # it only writes down the registry that was in use, for each entry
    omits_default: bool = False  # it is a lock file that names no registry for the default one's entries


@dataclass(frozen=True)
class Replay:
    """A step that runs a project's tests again, only to measure them."""

    command: str
    files: Mapping[str, str]


class LineCoverage(ABC):
    """The part that measures which changed lines the tests ran, by a `tracer` or by a `replay`."""

    @abstractmethod
    def statements(self, text: str) -> dict[int, range] | None:
        """Each line that can run, with the lines of which any one running counts for it. None if it is unreadable."""

    def tracer(self, folder: str, paths: Sequence[str]) -> Shell:
        """Has the tests append to `folder`/rows: `watching`, `lost`, and `ran` or `code` with an index and a line."""
        return Shell()

    def replay(self, folder: str, paths: Sequence[str], project_folder: str, seconds: float) -> Replay | None:
        """Appends the same rows, for the tests that have run in a project's folder. It stops after `seconds`."""
        return None


class Waking(Protocol):
    """The part that calls code which nothing ran."""

    def driver(self) -> Driver: ...


@dataclass(frozen=True, eq=False)
class Ecosystem:
    """Patterns are regular expressions, which are searched for in a path from the repository's root."""

    name: str  # in results
    title: str  # in sentences
    sources: tuple[str, ...] = ()  # how the names of its source files end
    manifests: str = ""  # the pattern of its manifests, lock files and package managers' settings
    unread_manifests: str = ""  # the pattern of those that it knows and cannot read
    registry_settings: tuple[RegistrySetting, ...] = ()
    registry_variables: str = ""  # the pattern of the variables and options by which a script names a registry
    # Commands whose arguments are packages to install, and commands whose first argument is one to fetch and run.
    install_commands: tuple[str, ...] = ()
    run_commands: tuple[str, ...] = ()
    # How the names of variables begin by which a repository could make its tools load the repository's own code.
    loader_variables: tuple[str, ...] = ()
    traits: Traits = field(default_factory=Traits)
    jobs: JobSupport = field(default_factory=JobSupport, compare=False)
    projects: Projects | None = None
    dependencies: Dependencies | None = None
    coverage: LineCoverage | None = None
    waking: Waking | None = None
    automation: Automation | None = None
    one_package: OnePackageProject | None = None

    def is_manifest(self, path: str) -> bool:
        return bool(self.manifests and re.search(self.manifests, path))
