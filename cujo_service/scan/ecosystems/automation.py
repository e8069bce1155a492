"""The part of a descriptor for code that no project installs: what CI and git's hooks run, beside a team's secrets.

Such code comes from other repositories, so the trusted side fetches it before any box opens.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from datetime import datetime

from cujo_sandbox.reports import StepReport
from cujo_service.scan.ecosystems.interface import Need, Runner
from cujo_service.scan.model.accounting import Skipped
from cujo_service.scan.model.changes import Change
from cujo_service.scan.model.observations import ChangedPackage, Notice, Side, WrittenStep
from cujo_service.scan.model.packages import Package
from cujo_service.scan.model.result import Phase
from cujo_service.scan.repository.code_host import CodeHost
from cujo_service.scan.repository.commits import Repository
from cujo_service.scan.repository.tree import Tree


@dataclass(frozen=True)
class Cue:
    """One step for a box. Secrets' values stand only in its `files`."""

    name: str
    command: str
    written: WrittenStep
    package: str = ""
    phase: Phase = Phase.WAKE
    files: Mapping[str, str] = field(default_factory=dict)
    collect: Sequence[str] = ()
    # Takes what the step printed, and returns the part that strangers could read.
    public_part: Callable[[str], str] = lambda _output: ""


# Runs a step. It returns None if the box's time for waking is up.
type Perform = Callable[[Cue], StepReport | None]


@dataclass(frozen=True)
class Workload:
    """What one box is given, and what it does."""

    run: Callable[[Perform], Iterable[Skipped]]  # it gives a record of all that it left out
    # By their folders in the box, the commits to check out there.
    checkouts: Mapping[str, tuple[Repository, str]] = field(default_factory=dict)
    needs: Sequence[Need] = ()


class Inspection(ABC):
    """One change to such code, with all that it names fetched."""

    changed: Sequence[ChangedPackage]  # one whose `woken` is "not", and that has no reason, awaits a box
    remarks: Sequence[Notice | Skipped]
    dates: Mapping[Package, datetime]  # on which the changed packages were made
    secrets: Mapping[str, str]  # the made-up values that the steps are given, by the decoy's name
    # Reads the changed files with a tool, in a box in which nothing else has run.
    audit: Callable[[Runner], Iterable[Notice | Skipped]] | None

    @abstractmethod
    def workload(self, side: Side) -> Workload | None:
        """Return what changed on head, or what that replaces on base. None if there is nothing to run."""

    @abstractmethod
    def hosts_named(self, package: Package, hosts: Collection[str]) -> list[str]:
        """Return those of the hosts that the files of the package's old version name."""

    @abstractmethod
    def releases(self, package: Package) -> tuple[Mapping[str, datetime], str]:
        """Return the dates of the releases that may stand as its precedent, and which of them it is, if any."""

    @abstractmethod
    def workload_of(self, package: Package, release: str) -> Workload | None:
        """Return one of those releases, to be run with nothing of the repository's."""


@dataclass(frozen=True)
class Automation:
    # Those of these changed paths that it examines.
    reads: Callable[[Tree, Collection[str]], Iterable[str]]
    # Whether any of these changed paths is, or is part of, something that it runs.
    is_touched: Callable[[Tree, Collection[str]], bool]
    # Takes base, head and their changes. What it fetched stays on the disk until the context ends.
    inspect: Callable[[Tree, Tree, Sequence[Change], CodeHost | None], AbstractContextManager[Inspection]]
