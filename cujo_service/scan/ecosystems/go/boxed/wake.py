"""Builds a caller for each Go package of a task: the package itself, with a file that lists its functions.

A dependency's task has two `sites`: the folder of the module that requires it, and a
file with the dependency's `module` path, the `variables` for building it, and its `linked` packages.
"""

from __future__ import annotations

import json
import os
import re
import subprocess
from pathlib import Path
from typing import Any

from ...boxed.compiled_calls import Callers, Function, drive, kind_of
from ...boxed.wake_task import Task
from .programs import build_with, can_be_built, errors_of, go, list_packages, undo_edits

MAX_BUILDS = 4  # of one package; each leaves out the calls that the one before could not compile
MAX_UNLINKED = 10  # packages of a module that are woken though the project does not use them
_HERE = Path(__file__).parent
_CONSTRUCTOR = re.compile(r"(?i)new|open|default|make|create|parse|from")
_LISTING = "ci_functions.go"
_REFUSED_LINE = re.compile(rf"{re.escape(_LISTING)}:(\d+)")
_HEADER_LINES = 2  # of the added file, before its first function


class GoBuilder:
    tool = "go"

    def __init__(self, task: Task, store: Path, is_dependency: bool) -> None:
        self._task, self._store, self._is_dependency = task, store, is_dependency
        self._settings = json.loads(Path(task.sites[1]).read_text()) if is_dependency else {}
        os.environ.update(self._settings.get("variables", {}))
        units = dict.fromkeys(filter(None, (self.unit_of(file["path"]) for file in task.files)))
        linked = self._settings.get("linked", ())
        # The files come with the most suspect first.
        unlinked = [unit for unit in units if is_dependency and self._pattern(unit) not in linked]
        self._skipped_units = set(unlinked[MAX_UNLINKED:])

    def _pattern(self, unit: str) -> str:
        """Return what `go list` calls the package in this folder."""
        return str(self._settings["module"]) + unit.removeprefix(self._task.root) if self._is_dependency else "."

    def unit_of(self, path: str) -> str:
        *folders, name = os.path.relpath(path, self._task.root).split("/")
        is_ignored_by_go = any(part == "testdata" or part.startswith(("_", ".")) for part in folders)
        return "" if self._is_dependency and (is_ignored_by_go or name.endswith("_test.go")) else os.path.dirname(path)

    def build(self, unit: str, paths: list[str], folder: Path) -> Callers:
        if unit in self._skipped_units:
            return Callers([], {}, dict.fromkeys(paths, "no build of the project for Linux takes its package"))
        start = os.getcwd()
        os.chdir(self._task.sites[0] if self._is_dependency else unit)
        try:
            undo_edits()
            [package] = list_packages(self._pattern(unit)) or [{"Error": {"Err": "it is in no module"}}]
            return self._build(package, paths, folder)
        finally:
            os.chdir(start)

    def _build(self, package: dict[str, Any], paths: list[str], folder: Path) -> Callers:
        if (
            self._is_dependency
            and package.get("Name") == "main"
            and package["ImportPath"] not in self._settings["linked"]
        ):
            return Callers([], {}, {})  # an example or a generator, which no build of the project runs
        names = (*package.get("GoFiles", ()), *package.get("CgoFiles", ()))
        sources = [os.path.join(package["Dir"], name) for name in names]
        failed = {path: _why_skipped(path, package) for path in paths if path not in sources}
        if not can_be_built(package) or len(failed) == len(paths):
            why = f"its package cannot be built: {''.join(errors_of(package)[:1])}"
            return Callers([], {}, dict.fromkeys(paths, why) | failed)
        program = str(folder / "caller")
        found = self._describe(sources)
        functions = [function for function in found["Functions"] if function["Path"] in paths]
        refused, errors = self._build_caller(package, found, functions, program)
        if errors:
            return Callers([], {}, dict.fromkeys(paths, f"its build failed: {_first_error(errors)}") | failed)
        described = [
            Function(_name(row), row["Path"], row["FirstLine"], row["LastLine"], "" if at in refused else program, at)
            for at, row in enumerate(functions)
        ]
        return Callers(described, {path: program for path in paths if path not in failed}, failed)

    def _describe(self, sources: list[str]) -> dict[str, Any]:
        """Run functions.go, which is built once for each box."""
        finder = self._store / "functions"
        if not finder.exists():
            alone = {"GOFLAGS": "", "GOWORK": "off", "GO111MODULE": "off"}
            go("build", "-ldflags=-s -w", "-o", str(finder), str(_HERE / "functions.go"), **alone).check_returncode()
        found: dict[str, Any] = json.loads(subprocess.run([finder, *sources], capture_output=True, check=True).stdout)
        return found

    def _build_caller(
        self, package: dict[str, Any], found: dict[str, Any], functions: list[dict[str, Any]], program: str
    ) -> tuple[set[int], str]:
        """Return the places in `functions` of those that had to be left out, and the errors that remain."""
        constructors = [row for row in found["Functions"] if _is_constructor(row)]
        entries = [self._entry(row, found["Types"]) for row in (*functions, *constructors)]
        edited = {Path(path): _with_insertions(path, rows) for path, rows in found["Insertions"].items()}
        refused: set[int] = set()
        for _ in range(MAX_BUILDS):
            lines = [
                entry if at not in refused else 'nil, "",' * (at < len(functions)) for at, entry in enumerate(entries)
            ]
            lines.insert(len(functions), "}; var CIConstructors = []interface{}{")
            listing = "\n".join((f"package {package['Name']}", "var CIFunctions = []interface{}{", *lines, "}\n"))
            errors = _build_with_listing(package, listing, edited, program)
            places = {int(line) - _HEADER_LINES - 1 for line in _REFUSED_LINE.findall(errors)}
            if not errors or not (places or edited):
                break
            refused |= {at - (at > len(functions)) for at in places}
            edited = edited if places else {}  # it may use a constant where we put a call
        return refused, errors

    def _entry(self, function: dict[str, Any], types: dict[str, list[str]]) -> str:
        """Return the line that lists a function: its value, and the kinds of its parameters."""
        name, receiver = function["Name"], function["Receiver"]
        if function["IsVariable"]:
            value = name
        elif receiver:
            value = f"(*{receiver}{_type_arguments(types.get(receiver, []))}).{name}"
        else:
            value = name + _type_arguments(function["Constraints"])
        return f'{value}, "{"".join(kind_of(self._task, parameter) for parameter in function["Parameters"] or ())}",'


def _build_with_listing(package: dict[str, Any], listing: str, edited: dict[Path, str], program: str) -> str:
    folder, is_command = Path(package["Dir"]), package["Name"] == "main"
    world = (_HERE / "world.go").read_text().replace("package main", f"package {package['Name']}")
    owner = "" if is_command else "ciWoken."
    start = f"\nconst ciPackage = {json.dumps('main' if is_command else package['ImportPath'])}\n"
    start += f"\nfunc init() {{ ciRun({owner}CIFunctions, {owner}CIConstructors) }}\n"
    runtime = (_HERE / "made_up.go").read_text() + start
    if not is_command:
        runtime = runtime.replace("import (", f"import (\n\tciWoken {json.dumps(package['ImportPath'])}", 1)
    files = {**edited, folder / _LISTING: listing, folder / "ci_world.go": world}
    return build_with(package, files, runtime, program)


def _with_insertions(path: str, insertions: list[dict[str, Any]]) -> str:
    source, pieces, taken = Path(path).read_bytes(), [], 0
    for insertion in sorted(insertions, key=lambda row: row["Offset"]):
        pieces += [source[taken : insertion["Offset"]], insertion["Text"].encode()]
        taken = insertion["Offset"]
    return b"".join((*pieces, source[taken:])).decode(errors="replace")


def _type_arguments(constraints: list[str]) -> str:
    """Guess a type for each constraint. The compiler says which guesses are wrong."""

    def guess(constraint: str) -> str:
        if constraint.lstrip("~").startswith("[]"):
            return "[]string"
        if constraint.lstrip("~").startswith("map["):
            return "map[string]string"
        return "string" if re.search(r"any|comparable|Ordered|string|interface\{\}", constraint) else "int"

    return f"[{', '.join(map(guess, constraints))}]" if constraints else ""


def _is_constructor(function: dict[str, Any]) -> bool:
    return bool(function["HasResult"] and not function["Receiver"] and _CONSTRUCTOR.match(function["Name"]))


def _name(function: dict[str, Any]) -> str:
    return ".".join(filter(None, (function["Receiver"], function["Name"])))


def _why_skipped(path: str, package: dict[str, Any]) -> str:
    if path.endswith("_test.go"):
        return "only `go test` can call it"
    if os.path.basename(path) in package.get("IgnoredGoFiles", ()):
        return "it is for another platform or build tag"
    return f"its package cannot be built: {''.join(errors_of(package)[:1])}"


def _first_error(errors: str) -> str:
    return next((line for line in errors.split("\n") if not line.startswith("#")), "")


def main() -> None:
    task = Task()
    checkout, store = os.environ["CI_CHECKOUT"], Path(os.environ["CI_CALLERS"])
    drive(task, GoBuilder(task, store, is_dependency=task.root != checkout), store, checkout)
