"""Reads a step's script far enough to tell what it is for. That decides how it is watched, and never what it does."""

import posixpath
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from string import Template

from cujo_service.scan.ecosystems.catalogue import ECOSYSTEMS
from cujo_service.scan.ecosystems.commands import Command, Role, commands, role_by_name, within
from cujo_service.scan.planning.workflows.scripts import programs_run
from cujo_service.scan.repository.tree import Tree
from cujo_service.scan.workflows.instances import JobInstance
from cujo_service.scan.workflows.walk import ReadyStep

MAX_COMMANDS = 500  # of one step, with those of the scripts that it calls
_MAX_VALUE = 200  # characters of a variable that is filled in
_QUIET = {
    *("echo", "printf", "ls", "date", "cat", "which", "pwd", "set", "true", ":", "printenv", "uname", "df", "cd"),
    *("export", "exit", "[", "[[", "test"),
}
_VERSION_OPTIONS = ("--version", "-V", "-VV", "-v", "version", "env")
_TASK_RUNNERS = ("make", "just")

# Tells whether a folder's tests are those of one project.
Owns = Callable[[str], bool]


@dataclass(frozen=True)
class ReadCommand:
    command: Command
    roles: Mapping[str, Role]  # by the name of each ecosystem that knows it
    is_opened: bool = False  # it runs a script or a Make target, whose commands follow it

    def has(self, *roles: Role) -> bool:
        return any(role in roles for role in self.roles.values())

    @property
    def is_quiet(self) -> bool:
        words = self.command.words
        asks_version = len(words) == 2 and words[1] in _VERSION_OPTIONS
        return self.is_opened or not words or self.command.program in _QUIET or asks_version

    def tests(self, ecosystem: str, owns: Owns) -> bool:
        return self.roles.get(ecosystem) is Role.TEST and owns(self.command.folder)


@dataclass(frozen=True)
class ReadStep:
    step: ReadyStep
    commands: tuple[ReadCommand, ...] = ()

    def tests_of(self, ecosystem: str, owns: Owns) -> list[Command]:
        return [read.command for read in self.commands if read.tests(ecosystem, owns)]

    def only(self, *roles: Role) -> bool:
        """Return whether it has commands with these roles, and no others that do anything."""
        telling = [read for read in self.commands if not read.is_quiet]
        return bool(telling) and all(read.has(*roles) for read in telling)

    @property
    def why_not_run(self) -> str:
        """The reason for leaving it out of a test job, or nothing."""
        if self.step.shell.startswith(("pwsh", "powershell", "cmd")):
            return f"it needs the shell {self.step.shell.split()[0][:20]}"
        if "GITHUB_" in self.step.script:  # it may set something for later steps
            return ""
        if self.only(Role.BROWSER_TEST):
            return "it needs a browser, which a box does not download"
        return "it only runs linters or other checks" if self.only(Role.CHECK) else ""

    @property
    def words(self) -> set[str]:
        """All that may be the name of a program."""
        text = " ".join([self.step.script, *(word for read in self.commands for word in read.command.words[:8])])
        return set(re.findall(r"[\w.+-]+", text))


def read_step(tree: Tree, instance: JobInstance, step: ReadyStep, job_env: Mapping[str, str]) -> ReadStep:
    if not re.match(r"$|(\S*/)?(ba|da|z)?sh\b", step.shell):
        return ReadStep(step)
    env = {**job_env, **step.env}
    short = {name: value for name, value in env.items() if len(value) <= _MAX_VALUE}
    script = Template(step.script).safe_substitute(short, GITHUB_WORKSPACE=instance.workspace)
    direct = [
        replace(command, folder=instance.in_repository(command.folder))
        for command in commands(script, step.folder)[:MAX_COMMANDS]
    ]
    run = programs_run(tree, direct)[:MAX_COMMANDS]
    found = [ReadCommand(command, _roles(tree, command, env, is_opened), is_opened) for command, is_opened in run]
    if not any(read.has(Role.TEST, Role.BROWSER_TEST) for read in found):
        found = [_by_name(tree, read) for read in found]
    return ReadStep(step, tuple(found))


def _roles(tree: Tree, command: Command, env: Mapping[str, str], is_opened: bool) -> dict[str, Role]:
    if is_opened:
        return {}
    if command.program in ("sudo", "timeout"):
        command = command.after(1, ("-u", "-k", "-s")).after(int(command.program == "timeout"))
    as_run = replace(command, variables={**env, **command.variables})
    roles = {ecosystem.name: ecosystem.projects.role(tree, as_run) for ecosystem in ECOSYSTEMS if ecosystem.projects}
    return {name: role for name, role in roles.items() if role}


def _by_name(tree: Tree, read: ReadCommand) -> ReadCommand:
    """Give a task, or a program of the repository's own, the role that its name suggests in every ecosystem."""
    command, role = read.command, None
    if command.program in _TASK_RUNNERS:
        role = role_by_name(" ".join(word for word in command.words[1:] if "=" not in word))
    elif command.words and within(command.folder, command.words[0]) in tree:
        is_test = re.fullmatch(r"(run[_-]?)?(unit[_-]?)?tests?", posixpath.splitext(command.program)[0])
        role = Role.TEST if is_test else None
    if read.roles or not role:
        return read
    return ReadCommand(command, {ecosystem.name: role for ecosystem in ECOSYSTEMS})
