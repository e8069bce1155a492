"""One Python project in one box."""

import shlex
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from cujo_sandbox.reports import StepReport
from cujo_service.scan.ecosystems.interface import Runner, Shell
from cujo_service.scan.ecosystems.python import uv
from cujo_service.scan.ecosystems.python.boxed.recorder import RESULTS_VARIABLE
from cujo_service.scan.ecosystems.python.install import Installer, outcome
from cujo_service.scan.ecosystems.python.manifests.declared import Group, declare
from cujo_service.scan.ecosystems.python.manifests.reader import Manifests
from cujo_service.scan.ecosystems.python.scripts import HOOKS, PLUGIN, home_of, hook_files
from cujo_service.scan.ecosystems.python.tests.discovery import TestCommands, find_test_commands
from cujo_service.scan.ecosystems.python.tests.missing_imports import overlooked
from cujo_service.scan.ecosystems.python.tests.requirements import Selection, select
from cujo_service.scan.ecosystems.python.tests.results import read_results
from cujo_service.scan.model.result import Phase
from cujo_service.scan.model.testing import Readiness, TestRun
from cujo_service.scan.repository.tree import Tree
from cujo_service.text import last_lines

MAX_ADDITIONS = 3
_NO_TESTS = 5  # the exit code of pytest, and of unittest since Python 3.12


class PythonProject:
    def __init__(self, tree: Tree, folder: str) -> None:
        self.folder = folder
        self._tree = tree
        self._home = home_of(folder)
        self._venv = f"{self._home}/venv"
        self._results = f"{self._home}/results"
        self._lacks_tools = self._has_static_files = False
        self._added: list[Group] = []

    @cached_property
    def _manifests(self) -> Manifests:
        return Manifests(self._tree, self.folder)

    @cached_property
    def _selection(self) -> Selection:
        return select(self._manifests)

    @cached_property
    def _suite(self) -> TestCommands | None:
        return find_test_commands(self._manifests, self._selection)

    @cached_property
    def _installer(self) -> Installer:
        return Installer(self._manifests, self._selection, self._suite.tools if self._suite else (), self._home)

    def describe(self) -> tuple[str, str | None]:
        test = " && ".join(map(shlex.join, self._suite.commands)) if self._suite else None
        return self._installer.describe(), test

    def install(self, runner: Runner) -> Readiness:
        """An application often names a build system, and has never been built. Its tests run from the checkout."""
        installed = self._installer.run(runner)
        if installed.ok or not self._installer.own_build_failed or self._manifests.is_dynamic:
            return installed
        tools = self._suite.tools if self._suite else ()
        unbuilt = Installer(self._manifests, self._selection, tools, self._home, builds=False).run(runner)
        return replace(installed, stage="build") if unbuilt.ok else installed

    def prepare(self, runner: Runner) -> Readiness:
        self._lacks_tools = True
        command = f"{uv.create_venv(self._manifests, self._venv)} && {uv.extend_path(self._venv, HOOKS)}"
        # Another project's job may use this environment after the project itself was installed in it.
        command = f"[ -d {self._venv} ] || {{ {command}; }}"
        return outcome(runner.run(Phase.INSTALL, "uv venv", command, cwd=self.folder, env=uv.UV_ENV))

    def shell(self) -> Shell:
        env = {
            "VIRTUAL_ENV": self._venv,
            "UV_PROJECT_ENVIRONMENT": self._venv,
            "PATH": f"{self._venv}/bin:${{PATH}}",
            "PYTHONHASHSEED": "0",
            "PYTHONPATH": HOOKS,
            RESULTS_VARIABLE: self._results,
        }
        return Shell(env, hook_files(), (f"{self._results}/*",), self._read)

    def _read(self, report: StepReport) -> TestRun | None:
        return read_results(report, self._results, self.folder)

    def test(self, runner: Runner, only: Sequence[str] = ()) -> TestRun | None:
        """The runners' hooks narrow a rerun, so the command stays as it is."""
        if not (suite := self._suite):
            return None
        if self._lacks_tools and suite.tools:
            self._lacks_tools = False
            self._installer.add(runner, Group("runtime", "", [declare(name, "", None) for name in suite.tools]))
        run = self._run(runner, suite)
        # A file stops at its first missing import, so one round may not find them all.
        for _ in range(MAX_ADDITIONS):
            more = overlooked(self._manifests, run)
            if not more or more in self._added:
                break
            self._added.append(more)
            self._installer.add(runner, more)
            run = self._run(runner, suite)
        if self._collects_static_files(runner, run):
            run = self._run(runner, suite)
        return None if run.complete and run.exit_ok and not run.cases and not run.collection_errors else run

    def _collects_static_files(self, runner: Runner, run: TestRun) -> bool:
        """Collect Django's static files, once, if the tests miss them. Returns whether it did so now."""
        misses = any("Missing staticfiles manifest entry" in case.message for case in run.failures)
        if not misses or self._has_static_files or not self._manifests.has("manage.py"):
            return False
        self._has_static_files = True
        command = "python manage.py collectstatic --noinput"
        return runner.run(Phase.TEST, "collectstatic", command, cwd=self.folder, env=self.shell().env).ok

    def _run(self, runner: Runner, suite: TestCommands) -> TestRun:
        shell = self.shell()
        report = runner.run(
            Phase.TEST,
            suite.runner,
            self._command(suite),
            cwd=self.folder,
            env=self._test_variables(suite, shell),
            files=shell.files,
            collect=shell.collect,
        )
        return self._read(report) or TestRun(report.ok, complete=False, output=last_lines(report.output))

    @cached_property
    def _defaults(self) -> dict[str, str]:
        environment = self._selection.environment
        names = set(environment.defaults) - {"PYTHONPATH"}
        return {name: value for name, value in environment.variables.items() if name in names}

    def _test_variables(self, suite: TestCommands, shell: Shell) -> dict[str, str]:
        environment = self._selection.environment
        own = {name: value for name, value in environment.variables.items() if name not in self._defaults}
        env = {**own, **shell.env}
        # pytest finds the plugin on the environment's own path. Naming it loads it even where autoloading is off.
        paths = (own.get("PYTHONPATH"), None if suite.runner == "pytest" else HOOKS)
        env |= {"PYTHONPATH": ":".join(filter(None, paths))}
        if suite.runner == "pytest":
            env["PYTEST_PLUGINS"] = PLUGIN
        return env

    def _command(self, suite: TestCommands) -> str:
        lines = (f"{shlex.join(command)} || [ $? = {_NO_TESTS} ] || failed=1" for command in suite.commands)
        exports = (f"[[ -v {name} ]] || export {name}={shlex.quote(value)}" for name, value in self._defaults.items())
        return "\n".join((*exports, *lines, "exit ${failed:-0}"))
