"""Examines changed jars: their classes are initialised, their providers made, and a Maven plug-in's goals run."""

import posixpath
import shlex
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from cujo_sandbox.reports import StepReport
from cujo_sensors.layout import CHECKOUT
from cujo_service.scan.ecosystems.examining import SkipReason, import_failure, run_import, step_failure
from cujo_service.scan.ecosystems.interface import Resolution, Runner
from cujo_service.scan.ecosystems.java.builds import GRADLE, MAVEN, Build, build_at
from cujo_service.scan.ecosystems.java.discovery import build_of_jar, is_library, package_at
from cujo_service.scan.ecosystems.java.install import RECORDER, REPOSITORY, SET_UP, VARIABLES
from cujo_service.scan.ecosystems.java.resolved import (
    NOT_FETCHED,
    NOT_USED,
    Artifact,
    Declarations,
    Resolved,
    declared_in_pom,
)
from cujo_service.scan.ecosystems.java.tests import build_error
from cujo_service.scan.ecosystems.java.waking import LANGUAGE, StartedJar, wake_targets
from cujo_service.scan.ecosystems.waking import Driver, WakeTarget
from cujo_service.scan.model.accounting import Effect, Skipped
from cujo_service.scan.model.packages import Examined, Package
from cujo_service.scan.model.result import Phase
from cujo_service.scan.repository.tree import Tree

MAX_GOAL_RUNS = 3  # modules in which one plug-in is run
GOAL_SECONDS = 120
_ROWS, _WANTED, _ORDERS, _TRIED = (f"{RECORDER.root}/{name}" for name in ("rows", "wanted", "orders", "tried"))
_RESOLVE = {
    MAVEN: f"{SET_UP.command('tools', 'extension')} && mvn -Dmaven.ext.class.path={RECORDER.root}/extension validate",
    GRADLE: f"{SET_UP.command('tools')} && gradle --quiet --no-parallel ciResolve",
}
_START = f"java -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -cp {RECORDER.root}/caller CiCaller {_ORDERS} {_TRIED}"


def resolve(runner: Runner, tree: Tree, folder: str) -> "JavaResolution":
    return JavaResolution(runner, build_at(tree, folder) or Build(tree, folder, ()))


class JavaResolution(Resolution):
    """The dependencies and plug-ins of all of a build's modules."""

    def __init__(self, runner: Runner, build: Build) -> None:
        self._runner, self._build = runner, build
        self._resolved = Resolved()
        self._started: dict[Package, StartedJar] = {}
        self._failure = ""
        releases = {tool: self._releases(tool) for tool in build.tools}
        lines = {tool: Declarations(build, tool) for tool in build.tools}
        named = [lines[tool].package(*release) for tool in build.tools for release in releases[tool]]
        self._held: dict[str, list[str]] = defaultdict(list)  # the repository's jars, by their files' names
        for path in (path for path in build.tree.paths if path.endswith(".jar")):
            self._held[posixpath.basename(path)].append(path)
        self.packages = [*map(self._with_source, named), *self._loose_jars()]

    def examine(self, packages: Sequence[Package]) -> list[Examined]:
        unused = [package for package in packages if NOT_USED in self._artifact(package).files]
        if unused:
            self._ask(MAVEN, "fetch what no default build uses", unused)
        if any(self._jars(package) for package in packages):
            self._run("prepare to start jars", SET_UP.command("caller"))
        deepest_first = sorted(packages, key=lambda package: -len(package.via))
        skip_reasons = {package: self._examine_one(package) for package in deepest_first}
        return [Examined(package, *skip_reasons[package]) for package in packages]

    def is_published(self, package: Package) -> bool:
        """A jar that the repository supplies can take any name."""
        is_downloaded = {package_at(jar) for jar in self._jars(package)} == {package.name}
        return is_downloaded and not package.source and not (package.version or "").endswith("SNAPSHOT")

    def sleepers(self, others: Mapping[Package, str | None]) -> tuple[Driver, list[WakeTarget]]:
        """A jar that changed within its version is woken whole, since the box has only the one."""
        with_code = {
            package: None if other == package.version else other
            for package, other in others.items()
            if self._artifact(package).files
        }
        return LANGUAGE.driver(), wake_targets(self._runner, self._started, with_code)

    def _with_source(self, package: Package) -> Package:
        """Return it with the contents of the repository's jars that may be its own, so that it changes with them."""
        paths = [path for jar in self._jars(package) for path in self._held.get(posixpath.basename(jar), ())]
        return replace(package, source=self._source_of(paths)) if paths else package

    def _source_of(self, paths: Sequence[str]) -> str:
        return "file:" + " ".join(sorted({self._build.tree.entries[path].id for path in paths}))

    def _loose_jars(self) -> Iterator[Package]:
        """Yield the build's own jars that are no artifact's, as those of Gradle's `files`. Each goes by its path."""
        tree, class_paths = self._build.tree, self._resolved.class_paths
        resolved = {posixpath.normpath(file) for each in self._resolved.artifacts.values() for file in each.files}
        # Maven copies a jar from a repository in a folder.
        copied = tuple(file.removeprefix(REPOSITORY) for file in resolved if file.startswith(f"{REPOSITORY}/"))
        fullest = max(class_paths, key=lambda scope: len(class_paths[scope]), default="")
        for path in (path for paths in self._held.values() for path in paths if is_library(path)):
            file = f"{CHECKOUT}/{path}"
            if file not in resolved and not file.endswith(copied) and build_of_jar(tree, path) == self._build.folder:
                self._resolved.artifacts[path, ""] = Artifact("", fullest, (), [file])
                yield Package(path, None, self._source_of([path]), path=path)

    def _releases(self, tool: str) -> list[tuple[str, str, tuple[str, ...]]]:
        """Ask a tool, and return each name with its version and its parents."""
        is_whole = self._ask(tool, f"resolve with {tool.capitalize()}")
        found = [(*key, artifact.via) for key, artifact in self._resolved.artifacts.items() if artifact.tool == tool]
        if not is_whole:
            what, remedy = f"the dependencies of {self._build.folder or 'the root'}", "Make the build resolve them."
            self._runner.skip(Skipped(what, self._failure, Effect.INCONCLUSIVE, remedy))
        if is_whole or found or tool != MAVEN:
            return found
        return [(name, version, ()) for name, version in declared_in_pom(self._build)]

    def _ask(self, tool: str, step: str, wanted: Sequence[Package] = ()) -> bool:
        listing = "".join(f"{package.name}:{package.version}\n" for package in wanted)
        command = f"rm -f {_ROWS}; export CI_JAVA_ROWS={_ROWS} CI_JAVA_WANTED={_WANTED}; {_RESOLVE[tool]}"
        report = self._run(step, command, {_WANTED: listing})
        is_whole = self._resolved.read(tool, report.collected.get(_ROWS, "")) and report.ok
        if not is_whole:
            silent = f"{tool.capitalize()} ended before it named them"
            self._failure = silent if report.ok else step_failure("resolving", report, build_error(report.output))
        return is_whole

    def _run(self, step: str, command: str, files: Mapping[str, str] | None = None) -> StepReport:
        given = {**SET_UP.files, **(files or {})}
        folder = self._build.folder
        return self._runner.run(Phase.INSTALL, step, command, cwd=folder, env=VARIABLES, files=given, collect=[_ROWS])

    def _artifact(self, package: Package) -> Artifact:
        unknown = Artifact(MAVEN, "", (), [NOT_FETCHED])
        return self._resolved.artifacts.get((package.name, package.version or ""), unknown)

    def _jars(self, package: Package) -> list[str]:
        return [file for file in self._artifact(package).files if file.endswith(".jar")]

    def _examine_one(self, package: Package) -> SkipReason:
        artifact, jars = self._artifact(package), self._jars(package)
        if artifact.files in ([NOT_FETCHED], [NOT_USED]):
            return SkipReason(self._failure or "it could not be downloaded")
        if not jars:
            if artifact.files:
                why = "it is no jar, so Cujo watched only what the build made of it"
                self._runner.skip(Skipped(package.name, why, Effect.NONE, "", package.path, package.line))
                artifact.files.clear()
            return SkipReason()
        class_path = list(dict.fromkeys((*jars, *self._resolved.class_paths[artifact.scope])))
        orders = [*(f"path\t{entry}\n" for entry in class_path), *(f"-1\tjar\t{jar}\n" for jar in jars)]
        report = run_import(
            self._runner, package.name, [_START], _TRIED, cwd=self._build.folder, files={_ORDERS: "".join(orders)}
        )
        if failure := import_failure(report, _TRIED):
            return SkipReason(failure)
        self._started[package] = StartedJar(jars, class_path)
        self._run_goals(package)
        return SkipReason()

    def _run_goals(self, package: Package) -> None:
        """Run a plug-in's own goals as the build sets them up, so that what they do is laid to it alone."""
        by_module: dict[str, list[str]] = {}
        for pom, goal in self._resolved.goals.get(package.name, ()):
            if goal.startswith(f"{package.name}:{package.version}:"):
                by_module.setdefault(pom, []).append(goal)
        # A goal may well fail without the phases before it. The tests' build runs it in its place.
        commands = [
            f"timeout -s KILL {GOAL_SECONDS} {shlex.join(['mvn', '-N', '-DskipTests', '-f', pom, *goals])}"
            for pom, goals in list(by_module.items())[:MAX_GOAL_RUNS]
        ]
        if commands:
            command = "\n".join([*commands, "true"])
            folder, name = self._build.folder, package.name
            self._runner.run(Phase.INSTALL, f"run {name}", command, cwd=folder, env=VARIABLES, packages=[name])
