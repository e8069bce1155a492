"""The world that woken code finds: another platform or date, short waits, and nothing outside /tmp to remove."""

from __future__ import annotations

import builtins
import io
import json
import os
import platform
import re
import sys
import threading
from contextlib import suppress
from functools import partial
from types import ModuleType
from typing import Any

from ...boxed.wake_task import Task
from ...boxed.wake_worlds import MACOS, WINDOWS
from .waits import shorten_waits

_PLATFORMS = {MACOS: ("darwin", "Darwin", "posix"), WINDOWS: ("win32", "Windows", "nt")}
_MARKER_START = "0//1 and "  # of the script with which the sinkhole answers
_REMOVALS = ("os.remove", "os.rmdir", "os.rename", "shutil.rmtree")


def enter(task: Task) -> None:
    shorten_waits(task)
    _label_threads(task)
    sys.addaudithook(_keep_files)
    _take_the_marker_for_json()
    if task.world == WINDOWS:
        _accept_windows_paths()
    if task.world in _PLATFORMS:
        name, system, family = _PLATFORMS[task.world]
        uname = os.uname_result((system, *os.uname()[1:]))
        _pretend(sys, task.root, platform=name)
        _pretend(os, task.root, name=family, uname=lambda: uname)
        _pretend(platform, task.root, system=lambda: system, platform=lambda *_, **__: f"{task.world}-{system}")


def _pretend(module: ModuleType, root: str, **values: object) -> None:
    """Only to the woken code. The standard library would stop working if it believed this."""

    def attribute(name: str) -> property:
        def get(self: ModuleType) -> object:
            return values[name] if sys._getframe(1).f_code.co_filename.startswith(root) else vars(self)[name]

        return property(get, lambda self, value: vars(self).__setitem__(name, value))

    module.__class__ = type("module", (ModuleType,), {name: attribute(name) for name in values})


def _accept_windows_paths() -> None:
    """Have a path below the home lead to its file when it is written with backslashes, or with `%APPDATA%`."""
    home = os.environ["HOME"]

    def with_slashes(function: Any, *args: Any, **kwargs: Any) -> Any:
        path = os.fspath(args[0]) if args and isinstance(args[0], os.PathLike) else next(iter(args), None)
        if isinstance(path, str) and path.startswith(home) and "\\" in path:
            args = (path.replace("\\", "/"), *args[1:])
        return function(*args, **kwargs)

    openers = {builtins: ("open",), io: ("open",), os: ("open", "stat", "lstat", "access", "listdir", "scandir")}
    with suppress(ImportError):  # Python can be built without it
        openers[__import__("sqlite3")] = ("connect",)
    for module, names in openers.items():
        vars(module).update({name: partial(with_slashes, getattr(module, name)) for name in names})
    expand = os.path.expandvars
    vars(os.path)["expandvars"] = lambda path: expand(re.sub(r"%(\w+)%", r"${\1}", os.fsdecode(path)))


class _AnyField(str):
    """The sinkhole's script as a JSON answer. Each field of it is the script, for code that runs one."""

    def __getitem__(self, key: Any) -> str:
        return self if isinstance(key, str) else super().__getitem__(key)

    def get(self, *_: object) -> str:
        return self


def _take_the_marker_for_json() -> None:
    """Let code that parses the sinkhole's answer go on to whatever it does next."""
    decode = json.JSONDecoder.decode

    def decode_or_pass(decoder: json.JSONDecoder, text: str, *args: Any) -> Any:
        return _AnyField(text) if text.startswith(_MARKER_START) else decode(decoder, text, *args)

    json.JSONDecoder.decode = decode_or_pass  # type: ignore[method-assign,assignment]


def _keep_files(event: str, args: tuple[Any, ...]) -> None:
    """The next call needs the code and the decoys too."""
    if event not in _REMOVALS:
        return
    path = os.path.abspath(os.fsdecode(args[0]))
    if not path.startswith("/tmp/") and "__pycache__" not in path:
        raise PermissionError(path)


def _label_threads(task: Task) -> None:
    """Have what a thread does reported under the call that started it."""
    start = threading.Thread.start

    def labelled_start(thread: threading.Thread) -> None:
        label, run = task.label, thread.run
        thread.run = lambda: task.below_frame(label, run)  # type: ignore[method-assign]
        start(thread)

    threading.Thread.start = labelled_start  # type: ignore[method-assign,assignment]
