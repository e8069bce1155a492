"""Imports a task's files, and calls each function that holds a changed line. `wake_pool.py` starts it."""

from __future__ import annotations

import ast
import copy
import functools
import gc
import importlib
import inspect
import os
import runpy
import subprocess
import sys
from collections.abc import Iterator
from types import ModuleType
from typing import Any

from ...boxed.wake_task import Task  # the box has these folders under another name
from . import world
from .made_up import Anything, Caller

MAX_STAND_INS = 5  # for modules that one file lacks
MAX_ALONE = 5  # if more files or more of a file's functions changed, only the suspect ones get a process each
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


def definitions(body: list[Any], parents: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Functions and methods by their dotted names, those below an `if` or a `try` too."""
    for node in body:
        if isinstance(node, _FUNCTIONS):
            yield (*parents, node.name), node
        elif isinstance(node, ast.ClassDef):
            yield from definitions(node.body, (*parents, node.name))
        elif isinstance(node, ast.Assign) and isinstance(node.value, ast.Lambda):
            yield (*parents, getattr(node.targets[0], "id", "")), node
        else:
            for part in ("body", "orelse", "handlers", "finalbody"):
                yield from definitions(getattr(node, part, []), parents)


def module_name(path: str) -> str:
    """By the nearest folder on the path that is no package itself. Failing that, its own folder is added."""
    folders = [each for each in sys.path if path.startswith(f"{each}/") and not os.path.exists(f"{each}/__init__.py")]
    for folder in sorted(folders, key=len, reverse=True):
        parts = os.path.relpath(path[: -len(".py")], folder).split("/")
        if all(part.isidentifier() for part in parts[:-1]):
            sys.path.append(os.path.dirname(path))  # a script imports its neighbours
            return ".".join(parts[:-1] if parts[-1] == "__init__" else parts)
    folder = os.path.dirname(path)
    while os.path.exists(f"{folder}/__init__.py") and os.path.basename(folder).isidentifier():
        folder = os.path.dirname(folder)
    sys.path.insert(0, folder)
    return os.path.relpath(path[: -len(".py")], folder).replace("/__init__", "").replace("/", ".")


def load(path: str, tree: ast.Module) -> ModuleType:
    """Import a file. What it imports and the box lacks, such as `winreg` or an optional extra, is made up."""
    name = module_name(path)
    for _ in range(MAX_STAND_INS):
        try:
            module = importlib.import_module(name) if name != "__main__" else None
            if module and getattr(module, "__file__", None) == path:  # or another module has taken the name
                return module
            break
        except ModuleNotFoundError as error:
            if not error.name or error.name == name:
                break
            stand_in = sys.modules[error.name] = ModuleType(error.name)
            vars(stand_in).update(__path__=[], __getattr__=lambda attribute: getattr(Anything(), attribute))
        except BaseException:  # noqa: BLE001 - an exit, too
            break
    return _load_by_statement(name, path, tree)


def _load_by_statement(name: str, path: str, tree: ast.Module) -> ModuleType:
    """Run each statement of a file that cannot be imported, so that one which raises does not hide the rest."""
    module = sys.modules["woken"] = ModuleType("woken")
    package = name if path.endswith("/__init__.py") else name.rpartition(".")[0]
    vars(module).update(__file__=path, __package__=package)
    for statement in tree.body:
        if _runs(statement, path, module):
            continue
        if getattr(statement, "decorator_list", None):
            bare = copy.copy(statement)
            vars(bare)["decorator_list"] = []
            _runs(bare, path, module)
        for bound in _names_bound(statement):
            vars(module).setdefault(bound, Anything())
    return module


def _runs(statement: ast.stmt, path: str, module: ModuleType) -> bool:
    try:
        exec(compile(ast.Module([statement], []), path, "exec"), vars(module))
    except BaseException:  # noqa: BLE001 - an exit, too
        return False
    return True


def _names_bound(statement: ast.stmt) -> list[str]:
    nodes = list(ast.walk(statement))
    imported = [node.asname or node.name.partition(".")[0] for node in nodes if isinstance(node, ast.alias)]
    return imported + [node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)]


def invoke(caller: Caller, module: ModuleType, names: tuple[str, ...]) -> None:
    owner: Any = functools.reduce(getattr, names[:-1], module)
    if len(names) > 1:
        mangled = f"_{owner.__name__.lstrip('_')}{names[-1]}"
        name = mangled if mangled in vars(owner) else names[-1]
        if name in ("__init__", "__new__", "__post_init__"):
            caller.call(owner)
            return
        is_bound = isinstance(vars(owner).get(name), (staticmethod, classmethod))
        function = getattr(owner if is_bound else caller.instance_of(owner), name)
    else:
        function = getattr(owner, names[0])
    # A command of click or a task of Celery keeps the function that it wraps.
    if not inspect.isroutine(function):
        function = getattr(function, "callback", None) or getattr(function, "__wrapped__", function)
    result = caller.call(function)
    if inspect.isfunction(result):  # a decorator's, or a factory's
        caller.call(result)


def wake_file(task: Task, file: dict[str, Any]) -> None:
    path = file["path"]
    try:
        with open(path, "rb") as source:
            text = source.read()
        tree = ast.parse(text)
    except (OSError, SyntaxError, ValueError, RecursionError):
        task.failed(path, "the box's Python cannot parse it")
        return
    if b"async " in text:
        importlib.import_module("asyncio")  # once, and not in each call's process
    module = task.load(f"loading {os.path.relpath(path, task.root)}", lambda: load(path, tree))
    if not module:
        return
    changed, first = set(file["lines"]), set(file["first"])
    spans = [(names, range(node.lineno, node.end_lineno + 1)) for names, node in definitions(tree.body)]
    spans = [(names, span) for names, span in spans if not changed.isdisjoint(span)]
    always_defined = {node.name for node in tree.body if isinstance(node, (*_FUNCTIONS, ast.ClassDef))}
    undefined = always_defined.intersection(names[0] for names, _ in spans).difference(vars(module))
    if undefined and module.__name__ == "woken":
        task.failed(path, f"{min(undefined)} cannot be defined there")
    else:
        task.loaded(path)
    is_one_of_many = max(len(spans), len(task.files)) > MAX_ALONE
    for names, span in sorted(spans, key=lambda pair: first.isdisjoint(pair[1])):
        if names[0] not in vars(module):
            continue
        name, action = ".".join(names), functools.partial(invoke, Caller(task), module, names)
        if is_one_of_many and first.isdisjoint(span):
            task.call_in_turn(name, path, span[0], action)
        else:
            task.call(name, path, span[0], action)


def run_command(path: str) -> None:
    with open(path, "rb") as file:
        is_python = b"python" in file.read(300)
    sys.argv[:] = [path]
    if is_python:
        runpy.run_path(path, run_name="__main__")
    else:
        subprocess.run([path], check=False)


def main() -> None:
    gc.set_threshold(50_000)  # what is loaded stays, so searching it for garbage is time lost
    task = Task()
    sys.path[:] = [*sys.path[1:], *task.sites]
    world.enter(task)
    if task.command:
        task.start(f"the command {os.path.basename(task.command)}", lambda: run_command(task.command))
    for file in task.files:
        wake_file(task, file)
    task.finish()
