"""What an ecosystem is given (a `Runner`) and what it gives back (a `Project`, a `Resolution`).

An ecosystem parses manifests, and has everything else done in a box. It reports what happened and judges nothing.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Protocol

from cujo_sandbox.reports import StepReport
from cujo_service.scan.ecosystems.waking import Driver, WakeTarget
from cujo_service.scan.model.accounting import Skipped
from cujo_service.scan.model.ids import ProjectId
from cujo_service.scan.model.packages import Examined, Package
from cujo_service.scan.model.result import Phase
from cujo_service.scan.model.testing import Readiness, TestRun


class Runner(Protocol):
    """One box, with the repository checked out. Every step is recorded and judged by the scan."""

    @property
    def registries(self) -> Collection[str]:
        """Hosts that every step may reach. The box's environment already points pip, uv and npm at them."""

    @property
    def timeout(self) -> int:
        """Seconds, for each step."""

    def run(
        self,
        phase: Phase,
        name: str,
        command: str,
        *,
        cwd: str = ".",
        env: Mapping[str, str] | None = None,
        files: Mapping[str, str] | None = None,
        collect: Sequence[str] = (),
        packages: Sequence[str] = (),
    ) -> StepReport:
        """Run a step; the keywords are those of `cujo_sandbox.steps.Step`.

        `name` is for people ("npm install", "import left-trim"), and begins the story that a finding tells.
        `packages` names the dependencies that the step is about. If there is one, it is blamed for whatever the step
        does that cannot be traced to other code.
        """

    def skip(self, skipped: Skipped) -> None:
        """Put on record work that this turn leaves out."""

    @property
    def tool_versions(self) -> Mapping[str, str]:
        """By name, those of the project that was last entered."""

    def enter(self, project_id: ProjectId, variables: Mapping[str, str] | None = None) -> "Readiness":
        """Give the steps that follow the tools, variables and servers of a project; `variables` replaces its own.

        It fails if one of its tools cannot be had.
        """

    def start_services(self) -> "Readiness":
        """Create the servers' data, and see that they start."""

    def setting_up(self) -> AbstractContextManager[None]:
        """What these steps store in a server stays there for the tests."""


@dataclass(frozen=True)
class Shell:
    """What a command needs to run in a project's environment, and to yield per-test results from known runners."""

    env: Mapping[str, str] = field(default_factory=dict)
    files: Mapping[str, str] = field(default_factory=dict)
    collect: tuple[str, ...] = ()
    # None if no known runner ran.
    results: Callable[[StepReport], TestRun | None] = lambda _report: None


@dataclass(frozen=True)
class Need:
    """A tool that a file asks for."""

    tool: str
    versions: str = ""  # a range, a version or an alias, as written; empty if any will do
    path: str = ""
    is_preference: bool = False  # it names one version to use, where a condition says which ones work
    is_guess: bool = False  # a preference that no file states, which yields to any that one does


class ProjectCommands(Protocol):
    def install(self, runner: Runner) -> Readiness: ...

    def shell(self) -> Shell: ...

    def test(self, runner: Runner, only: Sequence[str] = ()) -> TestRun | None: ...


class Project(Protocol):
    """Something to install and test, in one folder of one commit. An instance serves one box."""

    @property
    def folder(self) -> str:
        """Relative to the repository; "" for its root."""

    def describe(self) -> tuple[str, str | None]:
        """The install and test commands as a person would put them in `.cujo.yml`. None if it has no tests."""

    def install(self, runner: Runner) -> Readiness: ...

    def prepare(self, runner: Runner) -> Readiness:
        """In place of `install` where the policy declares its own: the tools and an empty environment."""

    def shell(self) -> Shell:
        """For declared commands, `boot` and probes, after `install` or `prepare`."""

    def test(self, runner: Runner, only: Sequence[str] = ()) -> TestRun | None:
        """Run the tests; None if there are none. `only` holds ids to rerun, and running more than those is allowed."""


class Resolution(ABC):
    """Everything that one folder's manifests bring in, as resolved in one box."""

    # Transitive ones too, and those that could not be resolved, which `examine` gives a reason for.
    packages: Sequence[Package]

    @abstractmethod
    def examine(self, packages: Sequence[Package]) -> list[Examined]:
        """Install these with scripts on, start the interpreter and import each, dependencies before dependents."""

    @property
    def runs_own_code(self) -> bool:
        """Whether resolving or examining may run anything but published releases. If so, no report is shared."""
        return True

    def sleepers(self, others: Mapping[Package, str | None]) -> tuple[Driver, list[WakeTarget]] | None:
        """After `examine`, say where the packages' code is and how to wake it. None if this kind cannot be woken.

        Each package comes with the version to compare it with. One that has no code to wake is left out.
        """
        return None

    def is_published(self, package: Package) -> bool:
        """Whether it and all that it needs are a registry's releases, unpatched."""
        return bool(self.release(package))

    def release(self, package: Package) -> str:
        """Names the archives of a package and of all that it needs. Empty unless each is a published release."""
        return ""
