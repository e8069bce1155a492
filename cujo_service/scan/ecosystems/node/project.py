"""Installs and tests one Node project, as its own package manager would."""

import posixpath
import re
import shlex
from collections.abc import Sequence
from dataclasses import replace

from cujo_sensors.layout import CHECKOUT
from cujo_service.scan.ecosystems.command_chains import stops_early
from cujo_service.scan.ecosystems.interface import Outcome, Runner, Shell, TestRun
from cujo_service.scan.ecosystems.junit import other_runner
from cujo_service.scan.ecosystems.node.failures import NO_NODE, Runtime, explain
from cujo_service.scan.ecosystems.node.install import choose_manager
from cujo_service.scan.ecosystems.node.manifests.package_json import Manifest, Workspace
from cujo_service.scan.ecosystems.node.scripts import FROM_SOURCE, HELPERS, QUICK_RETRIES, TOOLS, helpers
from cujo_service.scan.ecosystems.node.tests.results import RESULTS, read_results
from cujo_service.scan.result import Phase

_REPORTERS = ("preload.cjs", "results.cjs", "tap.cjs", "node-test.cjs", "mocha.cjs", "jest.cjs", "vitest.mjs")
_JUNIT = ("*.xml", "*/*.xml", "test-results/**/*.xml", "reports/**/*.xml")


class NodeProject:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._manager = choose_manager(workspace)
        self._env = {"PATH": f"{TOOLS}/bin:${{PATH}}", **QUICK_RETRIES, **self._manager.env}
        self._cwd = workspace.folder or "."
        self._built = False
        self._runtime = Runtime()

    @property
    def folder(self) -> str:
        return self._workspace.folder

    def describe(self) -> tuple[str, str | None]:
        test, build = self._test_command(), self._build_command()
        return self._manager.install, f"{build}; {test}" if test and build else test

    def prepare(self, runner: Runner) -> Outcome:
        files = helpers("shim.sh", "yarn-mirror.cjs")
        command = f"sh {HELPERS}/shim.sh {TOOLS}/shim"
        if not runner.run(Phase.INSTALL, "set up Node", command, files=files).ok:
            return Outcome(False, obstacle=NO_NODE)
        self._runtime.check(runner, self._workspace)
        name, providers = self._manager.name, self._manager.providers
        if not providers:
            return Outcome(True)
        # Away from the checkout, whose settings must not choose what we install.
        attempts = (f"{{ npm install --global --prefix {TOOLS} {each} && {name} --version; }}" for each in providers)
        report = runner.run(Phase.INSTALL, f"install {name}", " || ".join(attempts), cwd=TOOLS, env=self._env)
        if not report.ok:
            obstacle = f"The box could not install and run {providers[0]}. Check the registry, or give it a newer Node."
            return Outcome(False, explain(report), obstacle)
        if self._manager.before_install:
            runner.run(Phase.INSTALL, f"set up {name}", self._manager.before_install, cwd=self._cwd, env=self._env)
        return Outcome(True)

    def install(self, runner: Runner) -> Outcome:
        prepared = self.prepare(runner)
        if not prepared.ok:
            return prepared
        name, env, files = f"{self._manager.name} install", self._env | FROM_SOURCE, helpers("from-source.cjs")
        report = runner.run(Phase.INSTALL, name, self._manager.install, cwd=self._cwd, env=env, files=files)
        return Outcome(report.ok, "" if report.ok else explain(report), self._runtime.install_obstacle(report))

    def shell(self) -> Shell:
        options = f"${{NODE_OPTIONS}} --require={HELPERS}/preload.cjs"
        env = self._env | {"NODE_OPTIONS": options, "CI_NODE_OPTIONS": options}
        env["PATH"] = f"{posixpath.join(CHECKOUT, self.folder, 'node_modules/.bin')}:{TOOLS}/shim:{env['PATH']}"
        return Shell(
            env, helpers(*_REPORTERS), (f"{RESULTS}*.jsonl",), lambda report: read_results(report, self.folder)
        )

    def test(self, runner: Runner, only: Sequence[str] = ()) -> TestRun | None:
        """A rerun runs everything, since only the script knows how to reach the runner."""
        command, build = self._test_command(), self._build_command()
        if command is None:
            return None
        if build and not self._built:
            # If it fails, the tests that needed it will say so.
            runner.run(Phase.TEST, f"{self._manager.name} run build", build, cwd=self._cwd, env=self._env)
            self._built = True
        shell, name = self.shell(), f"{self._manager.name} test"
        collect = shell.collect + _JUNIT
        report = runner.run(Phase.TEST, name, command, cwd=self._cwd, env=shell.env, files=shell.files, collect=collect)
        run = shell.results(report) or other_runner(report, name, explain(report))
        chained = any(stops_early(manifest.scripts.get("test", "")) for manifest in self._tested())
        return replace(run, obstacle=self._runtime.test_obstacle(run), stops_early=chained)

    def _tested(self) -> list[Manifest]:
        root = self._workspace.root
        return [root] if root.has_tests else [each for each in self._workspace.manifests if each.has_tests]

    def _test_command(self) -> str | None:
        if self._workspace.root.has_tests:
            return f"{self._manager.name} test"
        runs = [f"{self._in(member, 'test')} || failed=1" for member in self._tested()]
        return "; ".join(["failed=0", *runs, "exit $failed"]) if runs else None

    def _build_command(self) -> str | None:
        """Tests that import a package by its entry point need the build that writes it."""
        root, *members = self._workspace.manifests
        unbuilt = [manifest for manifest in (root, *members) if self._lacks_entry_point(manifest)]
        if not unbuilt or re.search(r"\bbuild\b", root.scripts.get("pretest", "") + " " + root.scripts.get("test", "")):
            return None
        if "build" in root.scripts:
            return f"{self._manager.name} run build"
        return "; ".join(self._in(member, "run build") for member in unbuilt if "build" in member.scripts) or None

    def _lacks_entry_point(self, manifest: Manifest) -> bool:
        entry = manifest.fields.get("main") or manifest.fields.get("exports")
        while isinstance(entry, dict):
            entry = entry.get(".") or next(reversed(entry.values()), None)
        if not isinstance(entry, str):
            return False
        path = posixpath.normpath(posixpath.join(manifest.folder, entry))
        return not any(path + ending in self._workspace.tree for ending in ("", ".js", "/index.js"))

    def _in(self, member: Manifest, arguments: str) -> str:
        folder = posixpath.relpath(member.folder, self._cwd)
        return f"(cd {shlex.quote(f'./{folder}')} && {self._manager.name} {arguments})"
