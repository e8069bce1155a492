"""Follows one job up to its tests, and keeps what a box can do of it."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

from cujo_sensors.layout import CHECKOUT
from cujo_service.errors import CujoError
from cujo_service.scan.ecosystems.catalogue import ECOSYSTEMS
from cujo_service.scan.ecosystems.commands import Command, Role, commands, destination, role_by_name, statements, within
from cujo_service.scan.ecosystems.descriptor import Ecosystem
from cujo_service.scan.ecosystems.interface import Need, WorkflowCommands
from cujo_service.scan.model.accounting import Effect, Skipped
from cujo_service.scan.planning.recipe import Recipe, SetupStep, usable
from cujo_service.scan.planning.services import Service
from cujo_service.scan.planning.workflows import actions, containers, system
from cujo_service.scan.planning.workflows.jobs import Filled, Job, Step
from cujo_service.scan.planning.workflows.scripts import called_script, programs_run
from cujo_service.text import one_line

MAX_STATEMENTS = 1_000  # of one job, with those of the scripts that it calls
_MAX_DEPTH = 4
_MAX_SETTING = 2_000  # characters of a statement that sets a variable
_QUIET = {"echo", "printf", "ls", "date", "cat", "which", "pwd", "set", "true", ":", "sleep", "printenv", "uname", "df"}
_TO_RUNNER = re.compile(r"\$\{?GITHUB_(OUTPUT|PATH|ENV|STEP_SUMMARY)")
_SETS_VARIABLE = re.compile(r"""echo ["']?(\w+)=([^"'`]*?)["']? *>> *"?\$\{?GITHUB_ENV""")
_UNPACKS = re.compile(r"\b(tar|unzip|rm|mv)\b")
REMEDY = "If the tests need it, give them the same by `setup`, `env` or `services` in `.cujo.yml`."


class Follower:
    """`is_ours` tells whether a folder's tests are those of the project in question."""

    def __init__(self, job: Job, ecosystem: Ecosystem, is_ours: Callable[[str], bool]) -> None:
        self._job, self._tree, self._ecosystem, self._is_ours = job, job.tree, ecosystem, is_ours
        self._statements_left = MAX_STATEMENTS
        self._variables = dict(job.env.values)
        self._step_variables: Mapping[str, str] = {}
        self._test_variables: dict[str, str] = {}
        self._installs: list[Command] = []
        self._needs: list[Need] = []
        self._services: list[Service] = []
        self._setup: list[SetupStep] = []
        self._skipped: list[Skipped] = []
        self._varies = False
        self._has_artifacts = False
        self._tool_steps = 0  # before the tests; a later one is for something else
        self.tests: list[Command] = []
        for step in job.steps:
            if step.script:
                self._follow_script(step)
            elif not self.tests:
                self._follow_action(step)

    def recipe(self, is_only_one: bool) -> Recipe:
        """`is_only_one` is whether no other job tests the project in another way."""
        job = self._job
        self._take_containers(containers.of_job(job))
        self._note_unknown(job.env)
        pnpm = (each.inputs.get("version", "") for each in job.steps if each.action == "pnpm/action-setup")
        managers = {"pnpm": next(pnpm, "")}
        is_whole = is_only_one and not self._varies
        return Recipe(
            stated=WorkflowCommands(
                job.path, tuple(self._installs), tuple(self.tests), is_whole, managers, not job.fields.get("needs")
            ),
            needs=(*self._tools(), *self._needs),
            services=tuple(self._services),
            variables=usable(self._variables),
            test_variables=usable(self._test_variables),
            setup=tuple(self._setup),
            skipped=tuple(dict.fromkeys(self._skipped)),
            read_from=tuple(dict.fromkeys((job.path, *(each.path for each in self._services)))),
        )

    def _tools(self) -> list[Need]:
        """A version that only another row of the matrix has serves too, and may spare a download."""
        found: dict[str, list[Need]] = {}
        for job in self._job.variants():
            needs = [need for step in job.steps if (need := actions.tool_of(job.tree, step, job.path))]
            bare = {need.tool: need for need in needs[: self._tool_steps]}
            last = {need.tool: need for need in needs[: self._tool_steps] if need.versions}
            for tool, need in (bare | last).items():
                found.setdefault(tool, []).append(need)
        return [
            replace(each[0], versions=" || ".join(dict.fromkeys(n.versions for n in each))) for each in found.values()
        ]

    def _follow_action(self, step: Step) -> None:
        self._has_artifacts |= "download-artifact" in step.action
        if service := actions.service_of(step, self._job.path):
            self._services.append(service)
        elif actions.tool_of(self._tree, step, ""):
            self._tool_steps += 1
        elif not actions.is_needless(step):
            self._skip(f"the action {step.action}", "Cujo runs no actions, and does not know what this one sets up")

    def _follow_script(self, step: Step) -> None:
        had_tests, self._step_variables = bool(self.tests), step.env.values
        kept = self._follow(step, step.script, step.folder, dict(step.env.values), 0)
        if had_tests:
            return
        if self.tests or kept:
            self._note_unknown(step.env)
        problem = step.needs or next(filter(None, (system.lacked_by(self._tree, each) for each in kept)), "")
        if not problem and self._has_artifacts and any(_UNPACKS.search(each.script) for each in kept):
            problem = "what another job built"
        if kept and problem:
            self._skip(f'the step "{step.name}"', f"it needs {problem}")
        else:
            self._setup += kept

    def _follow(self, step: Step, script: str, folder: str, variables: dict[str, str], depth: int) -> list[SetupStep]:
        """Returns the set-up that the script does before the tests."""
        kept: list[SetupStep] = []
        for statement in statements(script)[: max(self._statements_left, 0)]:
            self._statements_left -= 1
            self._job.deadline.check()
            direct = commands(statement, folder)
            everything = programs_run(self._tree, direct)
            if any(map(self._is_test, everything)):
                kept += self._follow_tests(step, direct, everything, variables, depth)
            elif self.tests or not direct:
                continue
            elif place := destination(statement):
                place = _literal(place)
                folder = within("", place.replace(CHECKOUT, ".")) if CHECKOUT in place else within(folder, place)
            elif self._is_setup(statement, everything, variables) and not (depth and "$" in statement):
                kept.append(SetupStep(step.name, statement, folder, usable(variables), self._job.path))
        return kept

    def _follow_tests(
        self, step: Step, direct: list[Command], everything: list[Command], variables: dict[str, str], depth: int
    ) -> list[SetupStep]:
        self._varies |= step.uses_matrix or bool(step.needs)
        script = called_script(self._tree, direct[0]) if len(direct) == 1 else None
        if script and depth < _MAX_DEPTH and any(map(self._is_test, everything[1:])):
            self._installs.append(direct[0])  # for the options of a `uv run` around it
            return self._follow(step, script.words[0], script.folder, {**variables, **script.variables}, depth + 1)
        tests = list(filter(self._is_test, everything))
        if not self.tests:
            self._installs += [each for each in everything if self._role(each) is Role.INSTALL]
            self._test_variables = variables | _exported(everything) | _literals(tests[0].variables)
        self.tests += tests
        return []

    def _is_test(self, command: Command) -> bool:
        as_run = replace(command, variables={**self._variables, **self._step_variables, **command.variables})
        return self._role(as_run) is Role.TEST and self._is_ours(command.folder)

    def _role(self, command: Command, ecosystem: Ecosystem | None = None) -> Role | None:
        self._job.deadline.check()
        if command.program in ("make", "just") and not called_script(self._tree, command):
            return role_by_name(" ".join(command.words[1:]))
        projects = (ecosystem or self._ecosystem).projects
        return projects.role(self._tree, command) if projects else None

    def _is_setup(self, statement: str, everything: list[Command], variables: dict[str, str]) -> bool:
        """Takes what it can from a statement that Cujo has its own way to do."""
        if (setting := _SETS_VARIABLE.match(statement[:_MAX_SETTING])) and "$" not in _literal(setting[2]):
            self._variables[setting[1]] = _literal(setting[2])
        variables |= _exported(everything)
        self._installs += [each for each in everything if self._role(each) is Role.INSTALL]
        handled = [each for each in everything if self._take_system(each, variables)]
        roles = {self._role(each, ecosystem) for each in everything for ecosystem in ECOSYSTEMS}
        if handled or _TO_RUNNER.search(statement) or roles & {Role.CHECK, Role.TEST, Role.BROWSER_TEST}:
            return False
        if Role.INSTALL in roles:
            return system.is_plain_npm_install(everything) and not any(map(self._role, everything))
        return ">" in statement or not all(map(_is_quiet, everything))

    def _take_system(self, command: Command, variables: Mapping[str, str]) -> bool:
        self._job.deadline.check()
        if command.program == "sudo":
            command = command.after(1, ("-u",))
        try:
            found = containers.of_command(self._tree, command, self._job.path, self._variables | dict(variables))
        except CujoError as error:
            self._skip("the services of a Compose file", str(error))
            return True
        if found is not None:
            self._take_containers(found)
            return True
        if (provided := system.provided_by(command, self._job.path, self._services)) is None:
            return False
        self._needs += provided.needs
        self._services = provided.services
        if provided.lacking:
            self._skip(f"the system packages {', '.join(provided.lacking)}", "Cujo's tool store does not have them")
        return True

    def _take_containers(self, found: Iterable[containers.Found]) -> None:
        for each in found:
            if isinstance(each, Service):
                self._services.append(each)
            else:
                self._skip(f"the service {each}", "a box runs only PostgreSQL, MySQL, Redis, Valkey and MongoDB")

    def _note_unknown(self, env: Filled) -> None:
        for name, needed in env.unknown.items():
            self._skip(f"the variable {name}", f"it needs {needed}")

    def _skip(self, what: str, reason: str) -> None:
        self._skipped.append(Skipped(one_line(what, 120), one_line(reason), Effect.NONE, REMEDY, self._job.path))


def _is_quiet(command: Command) -> bool:
    asks_version = command.words[1:] in (("--version",), ("-V",), ("-VV",), ("-v",), ("version",), ("env",))
    is_plain = not command.words or command.program in (*_QUIET, "export", "pg_isready")
    return is_plain or asks_version or _only_activates(command)


def _only_activates(command: Command) -> bool:
    """A step's tools are on its PATH already. A variable in such a path is one that an action or the runner sets."""
    target = _literal(" ".join(command.words[1:]))
    return command.program in ("source", ".") and bool(re.search(r"[$`~]|activate$", target))


def _exported(everything: list[Command]) -> dict[str, str]:
    pairs = (word.partition("=") for each in everything if each.program == "export" for word in each.words[1:])
    return _literals({name: value for name, equals, value in pairs if equals})


def _literals(variables: Mapping[str, str]) -> dict[str, str]:
    return {name: _literal(value) for name, value in variables.items() if not re.search("[$`]", _literal(value))}


def _literal(value: str) -> str:
    return re.sub(r"\$GITHUB_WORKSPACE|\$\{GITHUB_WORKSPACE\}", CHECKOUT, value)
