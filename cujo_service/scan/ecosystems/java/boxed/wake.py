"""Writes the orders by which CiCaller calls a task's methods.

Each of the repository's methods gets a JVM of its own. A jar's share one for each class, since there are thousands. A
jar's task has the root of its outline, and one site: the folder that holds its class path.
"""

from __future__ import annotations

import json
import os
import shlex
from pathlib import Path

from ...boxed.compiled_calls import Callers, Function, drive, kind_of
from ...boxed.wake_task import Task
from .class_paths import classes_of, recorded_class_paths

_QUICK_START = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData"


class _OrderWriter:
    tool = "java"

    def __init__(self, task: Task, root: Path) -> None:
        self._task, self._root = task, root

    def _order(self, number: int, owner: str, name: str, descriptor: str, parameters: list[str], receiver: str) -> str:
        if name == "<clinit>":
            return f"{number}\tclass\t{owner.replace('/', '.')}"
        kinds = "".join(kind_of(self._task, parameter) for parameter in parameters)
        fields = (owner.replace("/", "."), name, descriptor, kinds, receiver.replace("/", "."))
        return "\t".join((str(number), "method", *fields))

    def _command(self, file: Path, class_path: list[str], orders: list[str]) -> str:
        file.write_text("\n".join([*(f"path\t{entry}" for entry in class_path), *orders]))
        return shlex.join(["java", "CiCaller", str(file)])


class SourceBuilder(_OrderWriter):
    def unit_of(self, path: str) -> str:
        return "" if os.path.basename(path) in ("module-info.java", "package-info.java") else path

    def build(self, unit: str, paths: list[str], folder: Path) -> Callers:
        classes, class_paths = classes_of(Path(unit)), recorded_class_paths(self._root)
        module = next((parent for parent in Path(unit).parents if parent in class_paths), None)
        if not classes or not module:
            return Callers([], {}, {unit: "the project's build made no class of it"})
        orders = [self._order(-1, compiled.name, "<clinit>", "", [], "") for compiled in classes.values()]
        methods = [
            (compiled.name, method) for compiled in classes.values() for method in compiled.methods if method.lines
        ]
        for number, (owner, method) in enumerate(methods):
            orders.append(self._order(number, owner, method.name, method.descriptor, method.parameters, owner))
        # Those of a further source set, such as integration tests, are on no recorded class path.
        own = {str(file)[: -len(f"{compiled.name}.class")] for file, compiled in classes.items()}
        command = self._command(folder / "orders", [*own, *class_paths[module]], orders)
        functions = [
            Function(f"{_short(owner)}.{method.name}", unit, min(method.lines), max(method.lines), command, number)
            for number, (owner, method) in enumerate(methods)
        ]
        return Callers(functions, {unit: command}, {})


class JarBuilder(_OrderWriter):
    def unit_of(self, path: str) -> str:
        return self._task.root

    def build(self, unit: str, paths: list[str], folder: Path) -> Callers:
        class_path = Path(self._task.sites[0], "class-path").read_text().split("\n")
        functions = []
        for place, file in enumerate(self._task.files):
            owner = os.path.relpath(file["path"], unit)[: -len(".class")]
            rows = Path(file["path"]).read_text().split("\n")
            orders = [self._order(0, owner, *json.loads(rows[line - 1])[:4]) for line in file["lines"]]
            command = self._command(folder / str(place), class_path, orders)
            functions.append(Function(f"{_short(owner)}.*", file["path"], 1, len(rows), command, 0))
        return Callers(functions, {}, {})


def _short(class_name: str) -> str:
    return class_name.rpartition("/")[2]


def main() -> None:
    task, root = Task(), Path(os.environ["CI_JAVA"])
    checkout = os.environ["CI_CHECKOUT"]
    # As variables, since a finding shows the command line.
    os.environ.update(JAVA_TOOL_OPTIONS=_QUICK_START, CLASSPATH=str(root / "caller"))
    builder = SourceBuilder(task, root) if task.root == checkout else JarBuilder(task, root)
    drive(task, builder, Path(os.environ["CI_CALLERS"]), checkout)
