"""Installs and tests one Node project, as its own package manager would."""

import hashlib
import posixpath
import re
import shlex
from collections.abc import Sequence
from dataclasses import replace

from cujo_sandbox.reports import StepReport
from cujo_sensors.layout import CHECKOUT
from cujo_service.scan.ecosystems.command_chains import stops_early
from cujo_service.scan.ecosystems.commands import statements
from cujo_service.scan.ecosystems.interface import Runner, Shell
from cujo_service.scan.ecosystems.junit import other_runner
from cujo_service.scan.ecosystems.node.failures import NO_BROWSER, NO_NODE, Runtime, explain, lacks_browser
from cujo_service.scan.ecosystems.node.install import choose_manager
from cujo_service.scan.ecosystems.node.manifests.package_json import Manifest, Workspace
from cujo_service.scan.ecosystems.node.scripts import FROM_SOURCE, HELPERS, QUICK_RETRIES, TOOLS, helpers
from cujo_service.scan.ecosystems.node.tests.reporters import with_reporters
from cujo_service.scan.ecosystems.node.tests.script import CHECKS, TestScript, note_browser_suites
from cujo_service.scan.ecosystems.node.warm_cache import FILL_CACHE
from cujo_service.scan.model.causes import box_lacks
from cujo_service.scan.model.ids import ProjectId
from cujo_service.scan.model.result import Phase
from cujo_service.scan.model.testing import Chore, Readiness, TestRun

_JUNIT = ("*.xml", "*/*.xml", "test-results/**/*.xml", "reports/**/*.xml")


class NodeProject:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._manager = choose_manager(workspace)
        # Each project's own, since two may pin different versions of one manager.
        self._tools = f"{TOOLS}/{hashlib.sha256(workspace.folder.encode()).hexdigest()[:8]}"
        self._env = {
            "PATH": f"{self._tools}/bin:{TOOLS}/bin:${{PATH}}",
            **QUICK_RETRIES,
            **self._manager.env,
        }
        self._cwd = workspace.folder or "."
        self._has_run = False
        self._runtime = Runtime()

    @property
    def folder(self) -> str:
        return self._workspace.folder

    def describe(self) -> tuple[str, str | None]:
        test, build = self._describe_tests(), self._build_command()
        return self._manager.install, f"{build}; {test}" if test and build else test

    def prepare(self, runner: Runner) -> Readiness:
        files = helpers("shim.sh", "yarn-mirror.cjs", "own-runtime.cjs")
        command = f"{FILL_CACHE}; sh {HELPERS}/shim.sh {TOOLS}/shim"
        if not runner.run(Phase.INSTALL, "set up Node", command, files=files).ok:
            return Readiness(False, obstacle=NO_NODE)
        self._runtime.check(runner, self._workspace)
        name, providers = self._manager.name, self._manager.providers
        if not providers:
            return Readiness(True)
        # Away from the checkout, whose settings must not choose what we install.
        attempts = [
            f"{{ npm install --global --prefix {self._tools} {each} && {name} --version; }}" for each in providers
        ]
        if major := self._manager.fitting_major:
            attempts.insert(0, f"[[ $({name} --version) == {major}.* ]]")
        if variable := self._manager.version_variable:
            attempts.insert(
                0, f'{{ [ -n "${variable}" ] && {attempts[0].replace(providers[0], f"{name}@${variable}")}; }}'
            )
        report = runner.run(Phase.INSTALL, f"install {name}", " || ".join(attempts), cwd=TOOLS, env=self._env)
        if not report.ok:
            remedy = "Check the registry, or name a newer Node."
            obstacle = box_lacks(f"The box could not install and run {providers[0]}.", remedy)
            return Readiness(False, explain(report), obstacle)
        if self._manager.before_install:
            runner.run(Phase.INSTALL, f"set up {name}", self._manager.before_install, cwd=self._cwd, env=self._env)
        return Readiness(True)

    def install(self, runner: Runner) -> Readiness:
        prepared = self.prepare(runner)
        if not prepared.ok:
            return prepared
        name, env, files = f"{self._manager.name} install", self._env | FROM_SOURCE, helpers("from-source.cjs")
        report = runner.run(Phase.INSTALL, name, self._manager.install, cwd=self._cwd, env=env, files=files)
        return Readiness(report.ok, "" if report.ok else explain(report), self._runtime.install_obstacle(report))

    def shell(self) -> Shell:
        path = f"{posixpath.join(CHECKOUT, self.folder, 'node_modules/.bin')}:{TOOLS}/shim:{self._env['PATH']}"
        shell = with_reporters(self._env | {"PATH": path}, self._workspace)

        def results(report: StepReport) -> TestRun | None:
            run = shell.results(report)
            return replace(run, obstacle=self._runtime.test_obstacle(run)) if run else None

        return replace(shell, results=results)

    def test(self, runner: Runner, only: Sequence[str] = ()) -> TestRun | None:
        """A rerun runs everything, since only the script knows how to reach the runner."""
        if not (lines := self._test_lines()):
            return None
        is_first, self._has_run = not self._has_run, True
        script = TestScript(self._workspace.tree)
        command = script.write(lines)
        if script.browser_suites and not script.suites:
            note_browser_suites(runner, script.browser_suites, only_tests_of=ProjectId("npm", self.folder))
            return None
        note_browser_suites(runner, script.browser_suites)
        build = [self._build(runner, each) for each in [self._build_command()] if each and is_first]
        shell, name = self.shell(), f"{self._manager.name} test"
        collect = (*shell.collect, *_JUNIT, f"{CHECKS}/*.log")
        report = runner.run(Phase.TEST, name, command, cwd=self._cwd, env=shell.env, files=shell.files, collect=collect)
        run = shell.results(report) or script.by_suite(other_runner(report, name, explain(report)), report)
        chained = any(map(stops_early, self._unopened()))
        chores = (*build, *script.chores(report))
        run = replace(run, obstacle=self._runtime.test_obstacle(run), stops_early=chained, chores=chores)
        return replace(run, obstacle=NO_BROWSER, is_beyond_box=True) if lacks_browser(run, report) else run

    def _build(self, runner: Runner, command: str) -> Chore:
        name = f"{self._manager.name} run build"
        report = runner.run(Phase.TEST, name, command, cwd=self._cwd, env=self._env)
        return Chore(name, "build", report.ok, "" if report.ok else explain(report))

    def _unopened(self) -> list[str]:
        """Scripts whose suites could not be told apart."""
        tests = [manifest.scripts.get("test", "") for manifest in self._tested()]
        return [text for text in tests if len(statements(text)) == 1]

    def _tested(self) -> list[Manifest]:
        root = self._workspace.root
        return [root] if root.has_tests else [each for each in self._workspace.manifests if each.has_tests]

    def _test_lines(self) -> list[tuple[str, str]]:
        """Each command, with the folder that it runs in."""
        verb = "run test" if self._manager.name == "bun" else "test"
        return [(f"{self._manager.name} {verb}", manifest.folder) for manifest in self._tested()]

    def _describe_tests(self) -> str | None:
        lines = self._test_lines()
        if [folder for _, folder in lines] == [self.folder]:
            return lines[0][0]
        runs = [f"{self._in(folder, text)} || failed=1" for text, folder in lines]
        return "; ".join(["failed=0", *runs, "exit $failed"]) if runs else None

    def _build_command(self) -> str | None:
        """Tests that import a package by its entry point need the build that writes it."""
        root, *members = self._workspace.manifests
        unbuilt = [manifest for manifest in (root, *members) if self._lacks_entry_point(manifest)]
        if not unbuilt or re.search(r"\bbuild\b", root.scripts.get("pretest", "") + " " + root.scripts.get("test", "")):
            return None
        if "build" in root.scripts:
            return f"{self._manager.name} run build"
        builds = [
            self._in(each.folder, f"{self._manager.name} run build") for each in unbuilt if "build" in each.scripts
        ]
        return (
            "; ".join(["failed=0", *(f"{each} || failed=1" for each in builds), "[ $failed = 0 ]"]) if builds else None
        )

    def _lacks_entry_point(self, manifest: Manifest) -> bool:
        entry = manifest.fields.get("main") or manifest.fields.get("exports")
        while isinstance(entry, dict):
            entry = entry.get(".") or next(reversed(entry.values()), None)
        if not isinstance(entry, str):
            return False
        path = posixpath.normpath(posixpath.join(manifest.folder, entry))
        return not any(path + ending in self._workspace.tree for ending in ("", ".js", "/index.js"))

    def _in(self, folder: str, command: str) -> str:
        relative = posixpath.relpath(folder or ".", self._cwd)
        return f"(cd {shlex.quote(f'./{relative}')} && {command})"
