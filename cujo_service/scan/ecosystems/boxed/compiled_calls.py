"""The driver for compiled languages: it has callers built for a task's files, and starts one for each call.

A caller is a program. `CI_CALL` gives the number of the function to call, or -1 to do nothing but start. Its input is
the made-up texts, each after the letter of its kind and before a NUL. If threads are still running when the call has
returned, it stops itself with SIGSTOP to say so, and is continued.
"""

from __future__ import annotations

import contextlib
import functools
import hashlib
import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import tempfile
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from types import FunctionType
from typing import Any, NamedTuple, Protocol

from .wake_meter import FOR_EVER
from .wake_task import Task

MADE_UP_HOST = "sample.invalid"
_NO_ARGUMENTS, _BLOCKED = 113, 114  # a caller's exit codes
_KINDS = {
    "u": r"(url|uri|endpoint)s?$",
    "h": r"(host|hostname|domain)s?$",
    "a": r"(addr|address)s?$",
    "d": r"(dir|directory|folder|root)s?$",
    "p": r"(path|file|filename)s?$",
}
_FILE = "sample"


class Function(NamedTuple):
    name: str
    path: str
    first_line: int
    last_line: int
    program: str = ""  # the caller's command line; empty if none could be built
    number: int = -1
    # Why it has no caller, as the rest of a sentence that starts with "it".
    problem: str = "does not compile with the types that Cujo guessed"


class Callers(NamedTuple):
    """What was built for some files."""

    functions: list[Function]
    programs: dict[str, str]  # by path, the caller whose start runs that file's start-up code
    failed: dict[str, str]  # by path, why it is in no caller


class Builder(Protocol):
    tool: str  # the program that it builds with

    def unit_of(self, path: str) -> str:
        """Return the folder whose files are built together with this one. Empty if no build can ever take it."""

    def build(self, unit: str, paths: list[str], folder: Path) -> Callers:
        """Build callers, in `folder`, for every function of these files."""


def kind_of(task: Task, parameter: str) -> str:
    """Return the letter for the kind of text that a parameter of this name is given."""
    if task.is_secret(parameter):
        return "s"
    return next((kind for kind, pattern in _KINDS.items() if re.search(pattern, parameter.lower())), "t")


def drive(task: Task, builder: Builder, store: Path, checkout: str) -> None:
    """Wake the task's files, and end the process. `store` keeps the callers for the tasks of other worlds."""
    units: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for file in task.files:
        units[builder.unit_of(file["path"])].append(file)
    for file in units.pop("", ()):
        task.loaded(file["path"])
    store.mkdir(parents=True, exist_ok=True)
    for unit, files in units.items():
        paths = [file["path"] for file in files]
        callers = Callers([], {}, {})
        label = "building it" if unit == task.root else f"building {os.path.relpath(unit, task.root)}"
        with task.alone(str(store / "lock")), task.loading(label, paths) as may_build:
            if may_build:
                callers = _kept_or_built(builder, unit, paths, store)
            for path in callers.failed.keys() & paths:
                task.failed(path, callers.failed[path])
        # A package's file in the checkout would be taken for the repository's own code.
        names_places = task.root == checkout or not task.root.startswith(f"{checkout}/")
        _make_calls(task, files, callers, names_places)
    task.finish()


def _kept_or_built(builder: Builder, unit: str, paths: list[str], store: Path) -> Callers:
    if not shutil.which(builder.tool):
        return Callers([], {}, dict.fromkeys(paths, f"it is in no project, so the box has no `{builder.tool}`"))
    prefix = hashlib.sha256(unit.encode()).hexdigest()[:16]
    for record in store.glob(f"{prefix}-*/callers.json"):
        built_for, functions, programs, failed = json.loads(record.read_text())
        if set(paths) <= set(built_for):
            return Callers([Function(*row) for row in functions], programs, failed)
    folder = Path(tempfile.mkdtemp(prefix=f"{prefix}-", dir=store))
    callers = builder.build(unit, paths, folder)
    (folder / "callers.json").write_text(json.dumps([paths, *callers]))
    return callers


def _make_calls(task: Task, files: list[dict[str, Any]], callers: Callers, names_places: bool) -> None:
    def action(program: str, number: int, path: str, line: int) -> Callable[[], None]:
        start = functools.partial(_run, task, program, number)
        return functools.partial(_below_frame, path, line, start) if names_places else start

    started = set()
    for file in files:
        path = file["path"]
        if (program := callers.programs.get(path)) and program not in started:
            started.add(program)
            line = (file["first"] or file["lines"])[0]
            task.start(f"loading {os.path.relpath(path, task.root)}", action(program, -1, path, line))
        for function, line in _changed(file, callers.functions):
            call = action(function.program, function.number, path, line)
            refusal = functools.partial(task.cannot_call, function.problem)
            task.call(function.name, path, function.first_line, call if function.program else refusal)


def _changed(file: dict[str, Any], functions: list[Function]) -> Iterator[tuple[Function, int]]:
    """Each function that holds a changed line, with its most suspect one. Those that have a suspect line come first."""
    waiting = [function for function in functions if function.path == file["path"]]
    for lines in (set(file["first"]), set(file["lines"])):
        rest = []
        for function in waiting:
            if held := lines.intersection(range(function.first_line, function.last_line + 1)):
                yield function, min(held)
            else:
                rest.append(function)
        waiting = rest


def _below_frame(path: str, line: int, action: Callable[[], None]) -> None:
    """Run the action below a frame that names this line. No hook sees the stack of a compiled program itself."""
    frame = lambda action: action()  # noqa: E731 - all of it must be on its first line
    FunctionType(frame.__code__.replace(co_filename=path, co_firstlineno=line), {})(action)


def _run(task: Task, program: str, number: int) -> None:
    """Start a caller, and return when its call has. A thread goes on waiting for what the call left running."""
    texts = {
        "t": task.text_for("text"),
        "s": task.text_for("secret"),
        "u": f"https://{MADE_UP_HOST}/",
        "h": MADE_UP_HOST,
        "a": f"{MADE_UP_HOST}:443",
        "d": ".",
        "p": _FILE,
    }
    with contextlib.suppress(OSError):  # an earlier call may have put something else there
        Path(_FILE).touch()
    with tempfile.TemporaryFile() as given:
        given.write("".join(f"{kind}{text}\0" for kind, text in texts.items()).encode())
        given.seek(0)
        caller = subprocess.Popen(shlex.split(program), stdin=given, env={**os.environ, "CI_CALL": str(number)})
    _, status = os.waitpid(caller.pid, os.WUNTRACED)
    if os.WIFSTOPPED(status):
        caller.send_signal(signal.SIGCONT)
        threading.Thread(target=caller.wait).start()
    elif os.waitstatus_to_exitcode(status) == _NO_ARGUMENTS:
        task.cannot_call("takes something that Cujo cannot make up")
    elif os.waitstatus_to_exitcode(status) == _BLOCKED:
        task.cut_off(FOR_EVER)
