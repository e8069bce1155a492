"""Imports a task's files, and calls each function that holds a changed line, in a forked child of its own.

`wake_pool.py` starts it, and describes the task and its log.
"""

from __future__ import annotations

import ast
import atexit
import contextlib
import functools
import importlib
import importlib.util
import inspect
import json
import os
import runpy
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from time import sleep  # bound before it is shortened
from types import FunctionType, ModuleType
from typing import Any

from . import world
from .made_up import Anything, call, instance_of

CALL_SECONDS = 2
SETTLE_SECONDS = 1  # for the threads that a call or an import leaves
CHILDREN = 6  # at once; most of those that last are only waiting
MAX_STAND_INS = 5  # for modules that one file lacks
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


def labelled(label: str, action: Callable[[], Any]) -> Any:
    """Runs it below a frame named `label`, which the sensors then report with all that it does."""

    def frame(action: Callable[[], Any]) -> Any:
        return action()

    where = os.environ["CI_WORLD"]
    name = f"{label}, {'with' if where == 'no CI' else 'as'} {where}" if where else label
    return FunctionType(frame.__code__.replace(co_name=name, co_filename=os.environ["CI_CALL_FILE"]), {})(action)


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


def load(path: str) -> ModuleType | None:
    """What it imports and the box lacks, such as `winreg` or an optional extra, is made up too."""
    name = module_name(path)
    for _ in range(MAX_STAND_INS):
        try:
            return _import(name, path)
        except ModuleNotFoundError as error:
            if not error.name or error.name == name:
                return None
            stand_in = sys.modules[error.name] = ModuleType(error.name)
            vars(stand_in).update(__path__=[], __getattr__=lambda attribute: getattr(Anything(), attribute))
        except BaseException:  # noqa: BLE001 - an exit, too
            return None
    return None


def _import(name: str, path: str) -> ModuleType:
    if name != "__main__" and getattr(importlib.import_module(name), "__file__", None) == path:
        return sys.modules[name]
    # Another module has taken the name.
    spec = importlib.util.spec_from_file_location("woken", path)
    assert spec
    assert spec.loader
    module = sys.modules["woken"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def invoke(module: ModuleType, names: tuple[str, ...]) -> None:
    owner: Any = functools.reduce(getattr, names[:-1], module)
    if len(names) > 1:
        mangled = f"_{owner.__name__.lstrip('_')}{names[-1]}"
        name = mangled if mangled in vars(owner) else names[-1]
        if name in ("__init__", "__new__", "__post_init__"):
            call(owner)
            return
        is_bound = isinstance(vars(owner).get(name), (staticmethod, classmethod))
        function = getattr(owner if is_bound else instance_of(owner), name)
    else:
        function = getattr(owner, names[0])
    # A command of click or a task of Celery keeps the function that it wraps.
    if not inspect.isroutine(function):
        function = getattr(function, "callback", None) or getattr(function, "__wrapped__", function)
    result = call(function)
    if inspect.isfunction(result):  # a decorator's, or a factory's
        call(result)


def settle() -> None:
    deadline = time.monotonic() + SETTLE_SECONDS
    for thread in threading.enumerate():
        if thread is not threading.current_thread():
            with contextlib.suppress(RuntimeError):
                thread.join(max(0, deadline - time.monotonic()))
    atexit._run_exitfuncs()


class Children:
    def __init__(self) -> None:
        self._deadlines: dict[int, float] = {}

    def start(self, label: str, action: Callable[[], Any]) -> None:
        self.wait(CHILDREN - 1)
        pid = os.fork()
        if pid:
            self._deadlines[pid] = time.monotonic() + CALL_SECONDS
            return
        try:
            os.setsid()
            signal.alarm(CALL_SECONDS + 1)  # in case its parent is stopped first
            atexit._clear()
            with contextlib.suppress(BaseException):
                labelled(label, action)
            labelled(label, settle)
        finally:
            os._exit(0)

    def wait(self, allowed: int = 0) -> None:
        while len(self._deadlines) > allowed:
            for pid, deadline in list(self._deadlines.items()):
                if time.monotonic() > deadline or not _is_at_work(pid):
                    with contextlib.suppress(OSError):
                        os.killpg(pid, signal.SIGKILL)
                    del self._deadlines[pid]
            sleep(0.002)


def _is_at_work(pid: int) -> bool:
    """It, or a program that it started and did not wait for."""
    with contextlib.suppress(ChildProcessError):
        if not os.waitpid(pid, os.WNOHANG)[0]:
            return True
    with contextlib.suppress(OSError):
        os.killpg(pid, 0)
        return True
    return False


def wake_file(file: dict[str, Any], root: str, may_try: Callable[[str], bool], children: Children) -> bool:
    path, shown = file["path"], os.path.relpath(file["path"], root)
    with open(path, "rb") as source:
        text = source.read()
    if b"async" in text:
        world.shorten_async_waits()
    module = labelled(f"loading {shown}", lambda: load(path)) if may_try(path) else None
    if not module:
        return False
    changed, first = set(file["lines"]), set(file["first"])
    spans = [(names, range(node.lineno, node.end_lineno + 1)) for names, node in definitions(ast.parse(text).body)]
    for names, span in sorted(spans, key=lambda each: first.isdisjoint(each[1])):
        if not changed.isdisjoint(span) and may_try(f"{path}:{span[0]}"):
            children.start(f"{'.'.join(names)}() at {shown}:{span[0]}", functools.partial(invoke, module, names))
    return True


def run_command(path: str) -> None:
    with open(path, "rb") as file:
        is_python = b"python" in file.read(300)
    sys.argv[:] = [path]
    if is_python:
        runpy.run_path(path, run_name="__main__")
    else:
        subprocess.run([path], check=False)


def main() -> None:
    task_file, pid = sys.argv.pop(), os.getpid()
    with open(task_file) as file:
        task = json.load(file)
    with open(f"{task_file}.log") as file:
        tried = set(file.read().split("\n"))

    def log(line: str) -> bool:
        if os.getpid() != pid:  # an import forked
            os._exit(0)
        with open(f"{task_file}.log", "a") as file:
            file.write(f"{line}\n")
        return line not in tried

    sys.path[:] = [*sys.path[1:], *task["sites"]]
    world.enter(task["world"], task["root"])
    children = Children()
    if "command" in task:
        command = task["command"]
        children.start(f"the command {os.path.basename(command)}", lambda: run_command(command))
    for each in task.get("files", ()):
        with contextlib.suppress(OSError, SyntaxError, ValueError, RecursionError):
            if wake_file(each, task["root"], lambda key: log(f"try {key}"), children):
                log(f"done {each['path']}")
    children.wait()
    log("end")
    settle()
    os._exit(0)
