"""Writes the programs that stand first on PATH in a job's step, by which Cujo's needs come into it."""

import re
import shlex
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import cache
from importlib import resources
from itertools import takewhile

from cujo_service.scan.ecosystems.catalogue import ECOSYSTEMS
from cujo_service.scan.ecosystems.commands import Command, Role
from cujo_service.scan.planning.workflows.step_reading import ReadCommand, ReadStep
from cujo_service.scan.workflows.shells import SEPARATORS

# Each changes the runner itself. One stands on PATH in a step that names it, and in all steps that run no tests.
_SYSTEM = (
    "sudo",
    "apt",
    "apt-get",
    "add-apt-repository",
    "apt-key",
    "systemctl",
    "service",
    "xvfb-run",
    "docker",
    "docker-compose",
)
_PROGRAM = re.compile(r"\w[\w.+-]{0,60}")
_LITERAL = re.compile(r"[^$`*?~\[{]*")


class StepWrappers:
    """`is_own_test` tells the project's test commands from others', and `opened` may give a script in one's place.

    `set_up` has the words in the names of the job's actions, which may have installed a program of that name.
    """

    def __init__(
        self,
        read: ReadStep,
        folder: str,
        is_own_test: Callable[[ReadCommand], bool],
        opened: Callable[[Command], str | None],
        more_stand_ins: Sequence[str] = (),
        set_up: Collection[str] = (),
    ) -> None:
        self._read, self._folder, self._is_own_test, self._opened = read, folder, is_own_test, opened
        self._scripts: dict[str, str] = {}
        self.checks: list[Command] = []  # by the number in the name of each one's log
        has_tests = any(map(is_own_test, read.commands))
        words = {*read.words, *set_up}
        layers = (
            {name: _boxed("system.sh") for name in (*_SYSTEM, *more_stand_ins) if name in read.words or not has_tests},
            self._around_commands(),
            *({name: body for name, body in each.jobs.wrappers().items() if name in words} for each in ECOSYSTEMS),
        )
        # Each has a folder of its own, which it takes off PATH to reach the next program of its name.
        self._wrappers = {
            f"{folder}/bin/{layer}-{name}/{name}": f"#!/bin/bash\n{SEPARATORS}{_boxed('wrapper.sh')}{body}"
            for layer, bodies in enumerate(layers)
            for name, body in bodies.items()
        }

    @property
    def files(self) -> dict[str, str]:
        return self._wrappers | self._scripts

    @property
    def path(self) -> str:
        """What goes in front of PATH."""
        return "".join(f"{path.rpartition('/')[0]}:" for path in self._wrappers)

    def _around_commands(self) -> Mapping[str, str]:
        """Return a wrapper for each program that the step runs as a linter or as a test runner."""
        branches: dict[str, list[tuple[int, str]]] = {}
        for read in self._read.commands:
            if _PROGRAM.fullmatch(read.command.program) and not read.is_opened and (action := self._action(read)):
                known = list(takewhile(_LITERAL.fullmatch, read.command.words[1:]))
                ending = "*" if len(known) < len(read.command.words) - 1 else ""
                pattern = shlex.quote("".join(f"{word} " for word in known)) + ending
                # Two projects may be tested by the same words, each in its own folder.
                is_shared = self._has_namesake(read)
                place = f"[[ $(git rev-parse --show-prefix) == {_prefix(read.command)} ]] && " if is_shared else ""
                branch = f'[[ "${{*:+$* }}" == {pattern} ]] && {place}{action}'
                branches.setdefault(read.command.program, []).append((len(known), branch))
        return {
            program: "\n".join([*_longest_first(found), 'exec "$program" "$@"\n'])
            for program, found in branches.items()
        }

    def _has_namesake(self, read: ReadCommand) -> bool:
        others = (other.command for other in self._read.commands)
        return any(other.words == read.command.words and other.folder != read.command.folder for other in others)

    def _action(self, read: ReadCommand) -> str:
        if self._is_own_test(read):
            if not (script := self._opened(read.command)):
                return 'suite "$program" "$@"'
            self._scripts[path := f"{self._folder}/opened-{len(self._scripts)}"] = script
            return f"suite bash {path}"
        if read.has(Role.TEST, Role.BROWSER_TEST):
            return "exit 0"  # another project's, which runs them itself, or a browser's
        if read.has(Role.CHECK):
            self.checks.append(read.command)
            return f'check {len(self.checks) - 1} "$program" "$@"'
        return ""


def _prefix(command: Command) -> str:
    return shlex.quote(f"{command.folder}/" if command.folder else "")


def _longest_first(branches: list[tuple[int, str]]) -> Iterator[str]:
    return (branch for _, branch in sorted(branches, key=lambda pair: -pair[0]))


@cache
def _boxed(name: str) -> str:
    return resources.files(__package__).joinpath("boxed", name).read_text()
