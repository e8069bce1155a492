"""Placed on PYTHONPATH as `sitecustomize`, so that it is in every Python that the tests start.

It appends a row to a file the first time that a line of a changed file runs, so no exit or crash loses one.
"""

import atexit
import os
import sys
from os import fstat, write
from os import open as open_file
from os.path import abspath

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType, FrameType
    from typing import Any

_FOLDER = os.path.dirname(__file__)
_FLAGS = os.O_WRONLY | os.O_APPEND | os.O_CREAT
_TOOL = 4  # of `sys.monitoring`; debuggers, coverage.py and profilers have the lower ones
_numbers: "dict[str, int | None]" = {}
_opened: "list[tuple[int, tuple[int, int] | None]]" = []
_noted: "set[tuple[int | None, int]]" = set()


def _identity(descriptor: int) -> "tuple[int, int] | None":
    try:
        status = fstat(descriptor)
    except OSError:
        return None
    return status.st_dev, status.st_ino


def _note(row: str) -> None:
    """The file stays open, since the sensors stop at each opening. A test may close it, and reuse its number."""
    try:
        if not _opened or _identity(_opened[0][0]) != _opened[0][1]:
            descriptor = open_file(f"{_FOLDER}/rows", _FLAGS)
            _opened[:] = [(descriptor, _identity(descriptor))]
        write(_opened[0][0], f"{row}\n".encode())
    except OSError:
        pass


def _number(code: "CodeType") -> "int | None":
    """Of the changed file that the code is from, or was installed from."""
    name = code.co_filename
    if name not in _numbers:
        path = abspath(name) if name.endswith(".py") else ""
        _, is_installed, inside = path.rpartition("/site-packages/")
        found = (n for n, each in enumerate(_targets) if each == path or (is_installed and each.endswith(f"/{inside}")))
        _numbers[name] = next(found, None)
    return _numbers[name]


def _ran(code: "CodeType", line: int) -> None:
    if (_number(code), line) not in _noted:
        _noted.add((_number(code), line))
        _note(f"ran {_number(code)} {line}")


def _monitor(monitoring: "Any") -> None:
    """Each place reports once, and then costs nothing."""

    def on_start(code: "CodeType", _offset: int) -> object:
        if _number(code) is not None:
            monitoring.set_local_events(_TOOL, code, monitoring.events.LINE)
        return monitoring.DISABLE

    def on_line(code: "CodeType", line: int) -> object:
        _ran(code, line)
        return monitoring.DISABLE

    monitoring.use_tool_id(_TOOL, "changed lines")
    monitoring.register_callback(_TOOL, monitoring.events.PY_START, on_start)
    monitoring.register_callback(_TOOL, monitoring.events.LINE, on_line)
    monitoring.set_events(_TOOL, monitoring.events.PY_START)


def _trace() -> None:
    """Before Python 3.12 there is one tracer, and a project that measures its own coverage takes it."""
    import threading

    def on_line(frame: "FrameType", event: str, _argument: object) -> "Any":
        if event == "line":
            _ran(frame.f_code, frame.f_lineno)
        return on_line

    def on_call(frame: "FrameType", _event: str, _argument: object) -> "Any":
        return None if _number(frame.f_code) is None else on_line

    if sys.gettrace() is None:
        sys.settrace(on_call)
        threading.settrace(on_call)
    atexit.register(lambda: None if sys.gettrace() is on_call else _note("lost"))


if __name__ == "sitecustomize":
    with open(f"{_FOLDER}/targets", encoding="utf-8") as _file:
        _targets = _file.read().split("\0")
    _note("watching")
    if hasattr(sys, "monitoring"):
        _monitor(sys.monitoring)
    else:
        _trace()
    # Make way for the `sitecustomize` that this one hid. If there is none, `site` takes the ImportError as ever.
    sys.path[:] = [entry for entry in sys.path if entry != _FOLDER]
    _self = sys.modules.pop("sitecustomize")
    __import__("sitecustomize")
