"""Builds a caller for each Rust library or program of a task: the target itself, with a call after each function.

A dependency's task has three `sites`: the folder of the workspace, the manifest of the probe that takes the dependency
with the project's features, and its name and version as Cargo writes them.
"""

from __future__ import annotations

import functools
import json
import os
import re
import shutil
import subprocess
from collections import defaultdict
from pathlib import Path

from ...boxed.compiled_calls import Callers, Function, drive, kind_of
from ...boxed.replays import RecordedRun
from ...boxed.wake_task import Task
from .calls import RUNTIME, Crate, Statement
from .compiler import BuildError, Target, capture
from .sources import read_source, written_functions

# Of one target. Each leaves out what the one before refused; names, types and borrows are checked in turn.
MAX_BUILDS = 6
_NOT_BUILT = "is for another platform or feature, for tests, or made by a macro"
_MACRO_MARK = re.compile(r"#\[proc_macro[^\]]*\]")


class RustBuilder:
    tool = "cargo"

    def __init__(self, task: Task, store: Path, is_dependency: bool) -> None:
        self._task, self._store, self._is_dependency = task, store, is_dependency

    def unit_of(self, path: str) -> str:
        above = (folder for folder in Path(path).parents if (folder / "Cargo.toml").exists())
        return self._task.root if self._is_dependency else str(next(above, Path(path).parent))

    def build(self, unit: str, paths: list[str], folder: Path) -> Callers:
        left, functions, why = set(paths), [], f"it {_NOT_BUILT}"
        try:
            selections = self._selections(unit)
        except BuildError as error:
            selections, why = [], f"its build failed: {error}"
        for number, (source, selection) in enumerate(selections):
            if any(path.startswith(f"{os.path.dirname(source)}/") for path in left) or not source:
                (own_folder := folder / str(number)).mkdir()
                try:
                    target = Target(self._capture(selection, unit, own_folder), own_folder)
                    functions += self._build_caller(target, left, own_folder / "caller")
                except BuildError as error:
                    why = f"its build failed: {error}"
                shutil.rmtree(own_folder / "copy", ignore_errors=True)
        return Callers(functions, {}, {path: why for path in left if any(written_functions(path))})

    def _selections(self, unit: str) -> list[tuple[str, list[str]]]:
        """Return the root file of each target, if it is known, and Cargo's options that select it. Libraries first."""
        if self._is_dependency:
            return [("", [f"--manifest-path={self._task.sites[1]}", f"--package={self._task.sites[2]}", "--lib"])]
        command = ["cargo", "metadata", "--offline", "--no-deps", "--format-version=1"]
        ended = subprocess.run(command, cwd=unit, capture_output=True, text=True, errors="replace", check=False)
        if ended.returncode:
            raise BuildError(ended.stderr.partition("\n")[0])
        packages = (row for row in json.loads(ended.stdout)["packages"] if row["manifest_path"] == f"{unit}/Cargo.toml")
        selections = []
        for target in (target for package in packages for target in package["targets"]):
            if (kind := target["kind"][0]) in ("bin", "example"):
                selections.append((target["src_path"], [f"--{kind}={target['name']}"]))
            elif kind not in ("test", "bench", "custom-build"):
                selections.insert(0, (target["src_path"], ["--lib"]))
        return selections

    def _capture(self, selection: list[str], unit: str, folder: Path) -> RecordedRun:
        if self._is_dependency:
            return capture(selection, self._task.sites[0], folder)
        try:
            return capture([*selection, "--all-features"], unit, folder)
        except BuildError:  # they may need crates that the box has not fetched, or rule each other out
            return capture(selection, unit, folder)

    def _build_caller(self, target: Target, left: set[str], program: Path) -> list[Function]:
        """Build a caller for those of the files in `left` that are part of the target, and take them out of `left`."""
        if self._is_dependency:  # its tests, examples and programs run for nobody who depends on it
            library = Path(target.root).parent
            apart = {
                path for path in left if not Path(path).is_relative_to(library) or path.startswith(f"{library}/bin/")
            }
        else:
            apart = set()
        source_of = functools.cache(
            lambda name: (path, _source(target, path)) if (path := target.original(name)) else None
        )
        target.edit(target.root, _source(target, target.root))
        crate = Crate(target.describe(), source_of)
        paths = left & crate.files()
        left -= apart - paths
        callees = [callee for callee in crate.callees() if callee.span.path in paths]
        kinds = functools.partial(kind_of, self._task)
        statements = [crate.call(callee, number, kinds) for number, callee in enumerate(callees)]
        refused = (
            self._compile(target, [*statements, *crate.constructors(callees, kinds)], program) if callees else set()
        )
        left -= paths
        functions = [
            Function(callee.name, *callee.span[:3], "" if number in refused else str(program), number)
            for number, callee in enumerate(callees)
        ]
        return [*functions, *_unseen(paths, functions)]

    def _compile(self, target: Target, statements: list[Statement], program: Path) -> set[int]:
        """Build with as many of the statements as compile, and return the numbers of the others."""
        refused: set[int] = set()
        for _ in range(MAX_BUILDS):
            numbers = _insert(target, statements, refused)
            if not (places := target.build(program, self._runtime())):
                return refused
            if not (wrong := {numbers[place] for place in places if place in numbers} - refused):
                break
            refused |= wrong
        raise BuildError(target.first_error)

    def _runtime(self) -> Path:
        """Return made_up.rs as a library, which is built once for each box."""
        library = self._store / f"lib{RUNTIME}.rlib"
        if not library.exists():
            source = Path(__file__).with_name("made_up.rs")
            command = [
                "rustc",
                "--edition=2021",
                "--crate-type=rlib",
                f"--crate-name={RUNTIME}",
                f"-o{library}",
                str(source),
            ]
            if subprocess.run(command, env={**os.environ, "RUSTC_BOOTSTRAP": "1"}, check=False).returncode:
                raise BuildError("Cujo's callers do not compile with this version of Rust")
        return library


def _source(target: Target, path: str) -> str:
    """A file's text. In a crate of macros, those become plain functions, and nothing moves."""
    text = read_source(path)
    return _MACRO_MARK.sub(lambda mark: re.sub(r".", " ", mark[0]), text) if target.is_macro else text


def _insert(target: Target, statements: list[Statement], refused: set[int]) -> dict[tuple[str | None, int], int]:
    """Put each statement on a line of its own, and return its number by its path and line."""
    by_path: dict[str, list[int]] = defaultdict(list, {target.root: []})
    for number in sorted(range(len(statements)), key=lambda number: statements[number].after.end):
        by_path[statements[number].after.path].append(number)
    numbers: dict[tuple[str | None, int], int] = {}
    for path, own in by_path.items():
        text, pieces, taken, line = _source(target, path), [], 0, 0
        for number in (number for number in own if number not in refused):
            after, statement = statements[number]
            pieces += [text[taken : after.end], f"\n{statement}\n"]
            line, taken = line + pieces[-2].count("\n") + 2, after.end
            numbers[path, line] = number
        ending = f"\nextern crate {RUNTIME};\n" if path == target.root else ""
        target.edit(path, "".join((*pieces, text[taken:], ending)))
    return numbers


def _unseen(paths: set[str], functions: list[Function]) -> list[Function]:
    """Return the functions that are written in these files, and that the compiler was not shown."""
    seen = {(function.path, function.last_line) for function in functions}
    written = ((name, path, lines) for path in paths for name, lines in written_functions(path))
    unseen = (row for row in written if not any((row[1], line) in seen for line in row[2]))
    return [Function(name, path, lines[0], lines[-1], problem=_NOT_BUILT) for name, path, lines in unseen]


def main() -> None:
    task = Task()
    checkout, store = os.environ["CI_CHECKOUT"], Path(os.environ["CI_CALLERS"])
    drive(task, RustBuilder(task, store, is_dependency=task.root != checkout), store, checkout)
