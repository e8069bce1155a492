"""What an ecosystem declares so that a workflow's steps can use its tools in a box."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from cujo_sandbox.reports import StepReport
from cujo_service.scan.ecosystems.commands import Command
from cujo_service.scan.ecosystems.interface import Runner
from cujo_service.scan.model.testing import TestRun
from cujo_service.scan.repository.tree import Tree


@dataclass(frozen=True)
class SetupAction:
    """An action that installs a tool. The box has the tool from the store, so the action itself is not run."""

    tool: str = ""
    version_input: str = ""  # with `-file` after it, the input that names a file with the version
    ref_is_version: bool = False  # as in `owner/toolchain@1.80`
    variable: str = ""  # in place of `tool`: the variable from which the ecosystem's own install takes the version


class OpenedCommands(Protocol):
    """The test commands of one run that hide several suites and linters, where no wrapper on PATH can reach them."""

    @property
    def collect(self) -> Sequence[str]: ...

    def script_for(self, command: Command) -> str | None:
        """Return shell text that does the same and goes on after a failure, or None if the command needs none."""

    def amend(self, runner: Runner, run: TestRun, report: StepReport) -> TestRun:
        """Return the run with what those scripts noted, and put on record the suites that they left out."""


@dataclass(frozen=True)
class JobSupport:
    setup_actions: Mapping[str, SetupAction] = field(default_factory=dict)  # by name, in lower case
    # A pattern for the names of actions whose work the ecosystem's own install or its wrappers do.
    needless_actions: str = "(?!)"
    # The tool for each container image, and for each `language` of Travis.
    images: Mapping[str, str] = field(default_factory=dict)
    # A pattern for the variables that a workflow may not set, because they would undo the box's own settings.
    reserved_variables: str = "(?!)"
    # A pattern for its installers' settings. They hold in the job's own steps, and never in Cujo's installs.
    installer_variables: str = "(?!)"
    # Gives the value to use for a workflow's variable, from its name and value.
    adapt_variable: Callable[[str, str], str] = lambda _name, value: value
    variables: Mapping[str, str] = field(default_factory=dict)  # for every step of a job that uses the ecosystem
    # The body of a Bash script for each program. It stands first on PATH in the steps that name the program, and can
    # use the functions of `planning/workflows/boxed/wrapper.sh`.
    wrappers: Callable[[], Mapping[str, str]] = dict
    # The names of a repository's scripts that only fetch and start a tool. They count as that tool, and are not read.
    launchers: tuple[str, ...] = ()
    prelude: str = ""  # shell text that runs before each step, with `$CI_STEP_SCRIPT` as the path of its script
    # The tools that a command needs from the store, each with the version that it names, if any.
    tools_for: Callable[[Command], Mapping[str, str]] = lambda _command: {}
    open_commands: Callable[[Tree], OpenedCommands] | None = None
