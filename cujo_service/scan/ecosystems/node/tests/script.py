"""Writes the shell script that runs a project's tests, so that one failing part does not stop the suites after it."""

import posixpath
import shlex
from collections.abc import Iterator
from dataclasses import replace

from cujo_sandbox.reports import StepReport
from cujo_sensors.layout import CHECKOUT
from cujo_service.scan.ecosystems.commands import Command, Role, commands, destination, statements, within
from cujo_service.scan.ecosystems.interface import Runner
from cujo_service.scan.ecosystems.node.scripts import HELPERS
from cujo_service.scan.ecosystems.node.tasks import Call, Tasks, named
from cujo_service.scan.model.accounting import Effect, Skipped
from cujo_service.scan.model.ids import ProjectId
from cujo_service.scan.model.testing import Chore, TestCase, TestRun
from cujo_service.scan.repository.tree import Tree
from cujo_service.text import last_lines, one_line

CHECKS = f"{HELPERS}/checks"
MAX_OPENED = 50  # scripts that are taken apart; the rest run as they are written
_SUITE_FAILED = 97  # the exit code of a script that ran to its end all the same


class TestScript:
    """A script that holds one suite and no linter is left for its package manager to run."""

    def __init__(self, tree: Tree) -> None:
        self._tasks = Tasks(tree)
        self._opened = 0
        self._checks: list[str] = []
        self.suites: list[str] = []
        self.browser_suites: list[str] = []

    def write(self, lines: list[tuple[str, str]]) -> str:
        """From commands, each with the folder that it runs in."""
        parts = [f"({self._sequence([(text, '')], folder)}\n) || failed=1" for text, folder in lines]
        return "\n".join([f"mkdir -p {CHECKS}", "failed=0", *parts, "exit $failed"])

    def chores(self, report: StepReport) -> Iterator[Chore]:
        for number, name in enumerate(self._checks):
            output, _, code = report.collected.get(f"{CHECKS}/{number}.log", "").rstrip().rpartition("\n")
            if code:
                yield Chore(name, "check", code == "0", "" if code == "0" else last_lines(output))

    def by_suite(self, run: TestRun, report: StepReport) -> TestRun:
        """Where the runner gave no results, each suite of a chain is one test."""
        codes = [report.collected.get(f"{CHECKS}/suite-{number}.log", "").strip() for number in range(len(self.suites))]
        is_explained = run.exit_ok == all(code == "0" for code in codes)
        if not run.by_exit_code or len(codes) < 2 or not all(codes) or not is_explained:
            return run
        cases = (
            TestCase(name, "passed") if code == "0" else TestCase(name, "failed", run.output)
            for name, code in zip((one_line(text, 100) for text in self.suites), codes, strict=True)
        )
        return replace(run, cases=tuple(cases))

    def _sequence(self, scripts: list[tuple[str, str]], folder: str) -> str:
        """`scripts` holds each one's text and name. Each gets a shell of its own, as from a package manager."""
        lines = ["failed=0"]
        for text, name in scripts:
            lines.append(f"({_enter(folder)}")
            parts = statements(text)
            inner, here = [], folder
            for part in parts:
                inner.append(commands(part, here))
                here = within(here, destination(part) or ".")
            roles = [[role for command in each for role in self._tasks.roles(command)] for each in inner]
            renamed = iter(named(name or "test", [role for each in roles for role in each]))
            for part, each, own in zip(parts, inner, roles, strict=True):
                lines.append(self._line(part, each, [next(renamed) for _ in own]))
            lines.append(f"exit $((failed * {_SUITE_FAILED})))")
            lines.append(f"code=$?; case $code in 0) ;; {_SUITE_FAILED}) failed=1 ;; *) exit $code ;; esac")
        return "\n".join([*lines, "exit $failed"])

    def _line(self, text: str, inner: list[Command], roles: list[Role | None]) -> str:
        on_failure = "failed=1" if Role.TEST in roles else "exit"
        if roles and set(roles) == {Role.CHECK}:
            return self._check(text)
        call = self._tasks.call(inner[0]) if len(inner) == 1 else None
        is_mixed = len(roles) > 1 and (roles.count(Role.TEST) > 1 or {Role.CHECK, Role.BROWSER_TEST} & set(roles))
        if call and is_mixed and self._opened < MAX_OPENED:
            return f"(\n{self._open(call, inner[0])}\n) || {on_failure}"
        if Role.TEST in roles:
            self.suites.append(text)
            log = f"{CHECKS}/suite-{len(self.suites) - 1}.log"
            return f"{{ {text}\n}}; code=$?; echo $code > {log}; [ $code = 0 ] || {on_failure}"
        if Role.BROWSER_TEST in roles:
            self.browser_suites.append(text)
            return ":"
        return f"{{ {text}\n}} || {on_failure}"

    def _check(self, text: str) -> str:
        """It still runs, and is watched: its name is the pull request's to choose."""
        self._checks.append(one_line(text, 60))
        log = f"{CHECKS}/{len(self._checks) - 1}.log"
        run = f"( {text}\n) 2>&1 | tail -n 40 > {log}; printf '\\n%s' ${{PIPESTATUS[0]}} >> {log}"
        return f'[ -n "$CI_TEST_RERUN" ] || {{ {run}; }}'

    def _open(self, call: Call, command: Command) -> str:
        """Runs the scripts with what a package manager would give them."""
        self._opened += 1
        manifest = call.manifest
        variables = {
            **command.variables,
            "npm_lifecycle_event": call.names[0],
            "npm_package_name": str(manifest.fields.get("name", "")),
            "npm_package_version": str(manifest.fields.get("version", "")),
        }
        exports = shlex.join(["export", *(f"{name}={value}" for name, value in variables.items())])
        arguments = f" {shlex.join(call.arguments)}" if call.arguments else ""
        scripts = [(text + arguments if name in call.names else text, name) for name, text in call.scripts()]
        start = f'{_enter(manifest.folder)}; {exports} PATH="$PWD/node_modules/.bin:$PATH"'
        return f"{start}\n{self._sequence(scripts, manifest.folder)}"


def note_browser_suites(runner: Runner, suites: list[str], only_tests_of: ProjectId | None = None) -> None:
    """Put the suites on record as left out. That warns if a project has no others."""
    reason = "it needs a browser, which a box does not download"
    effect, where = (Effect.WARN, only_tests_of.where) if only_tests_of else (Effect.NONE, "")
    for text in suites:
        runner.skip(Skipped(f"`{one_line(text, 60)}`{where}", reason, effect, only_tests_of=only_tests_of))


def _enter(folder: str) -> str:
    return f"cd {shlex.quote(posixpath.join(CHECKOUT, folder))} || exit"
