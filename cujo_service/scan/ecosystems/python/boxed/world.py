"""The world that woken code finds: another platform or date, short waits, and nothing outside /tmp to remove."""

from __future__ import annotations

import builtins
import io
import json
import os
import platform
import re
import selectors
import sys
import threading
import time
from contextlib import suppress
from functools import partial
from types import ModuleType
from typing import Any

from ...boxed.wake_meter import FOR_EVER
from ...boxed.wake_task import Task
from ...boxed.wake_worlds import LATER, LATER_SECONDS, MACOS, WINDOWS

WAIT_SECONDS = 0.3  # a timer, or a wait for something that may still happen
BUSY_SECONDS = 2  # that an event loop's timer gives way to requests that are under way
LOOK_SECONDS = 0.1  # between an idle event loop's looks at the other threads
MAX_WAITS = 1_000  # in one call; past that it is a loop that never ends

_PLATFORMS = {MACOS: ("darwin", "Darwin", "posix"), WINDOWS: ("win32", "Windows", "nt")}
_MARKER_START = "0//1 and "  # of the script with which the sinkhole answers
_REMOVALS = ("os.remove", "os.rmdir", "os.rename", "shutil.rmtree")


class WaitsForEver(BaseException):
    """Not an `Exception`, so that a loop which retries on errors ends too."""


def enter(task: Task) -> None:
    Clock(task).install()
    _shorten_async_waits(task)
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


class Clock:
    """Shortens waits, and moves the time on by what they skip."""

    def __init__(self, task: Task) -> None:
        self._task = task
        self._ahead = float(LATER_SECONDS if task.world == LATER else 0)
        self._counts = threading.local()
        self._time, self._monotonic, self._sleep = time.time, time.monotonic, time.sleep

    def install(self) -> None:
        # Bound methods, which stay plain functions when a class takes one as an attribute, as the originals do.
        time.time, time.monotonic, time.sleep = self.time, self.monotonic, self.sleep  # type: ignore[assignment]
        wait = threading.Event.wait

        def short_wait(event: threading.Event, timeout: float | None = None) -> bool:
            if not timeout:
                return wait(event, timeout)
            if not (is_set := wait(event, self._shortened(timeout, WAIT_SECONDS))):
                self._ahead += timeout
            return is_set

        threading.Event.wait = short_wait  # type: ignore[method-assign,assignment]
        if self._task.world == LATER:
            self._move_the_calendar()

    def time(self) -> float:
        return self._time() + self._ahead

    def monotonic(self) -> float:
        return self._monotonic() + self._ahead

    def sleep(self, seconds: float) -> None:
        self._sleep(self._shortened(float(seconds), 0.02))
        self._ahead += float(seconds)

    def _shortened(self, seconds: float, longest: float) -> float:
        """Return how long to wait in fact. A loop's waits get shorter and shorter, and at last it is stopped."""
        counts = vars(self._counts)
        count = counts[self._task.label] = counts.get(self._task.label, 0) + 1
        if count > MAX_WAITS:
            self._task.cut_off(FOR_EVER)
            raise WaitsForEver
        return min(seconds, longest / count**2)

    def _move_the_calendar(self) -> None:
        import datetime

        real_date, real_datetime, now = datetime.date, datetime.datetime, self.time

        class StandsForItsBase(type):
            def __instancecheck__(cls, instance: object) -> bool:
                kind: Any = cls
                return type.__instancecheck__(kind.__base__ if kind in (Date, DateTime) else kind, instance)

        class Date(real_date, metaclass=StandsForItsBase):  # type: ignore[misc,valid-type]
            today = classmethod(lambda cls: cls.fromtimestamp(now()))

        class DateTime(real_datetime, metaclass=StandsForItsBase):  # type: ignore[misc,valid-type]
            today = classmethod(lambda cls: cls.fromtimestamp(now()))
            utcnow = classmethod(lambda cls: cls.now(datetime.timezone.utc).replace(tzinfo=None))

        DateTime.now = classmethod(lambda cls, tz=None: cls.fromtimestamp(now(), tz))
        vars(datetime).update(date=Date, datetime=DateTime)
        localtime, gmtime, strftime = time.localtime, time.gmtime, time.strftime
        vars(time).update(
            time_ns=lambda: int(now() * 1e9),
            localtime=lambda seconds=None: localtime(now() if seconds is None else seconds),
            gmtime=lambda seconds=None: gmtime(now() if seconds is None else seconds),
            strftime=lambda pattern, moment=None: strftime(pattern, moment or localtime(now())),
        )


def _shorten_async_waits(task: Task) -> None:
    """Have an event loop skip ahead when it has only timers to wait for, and stop when it has nothing at all."""
    select = selectors.DefaultSelector.select

    def select_or_skip(selector: Any, timeout: float | None = None) -> Any:
        if timeout == 0 or sys._getframe(1).f_code.co_name != "_run_once":
            return select(selector, timeout)
        # A loop always watches one descriptor of its own. Any other, or a thread, may be work that a timer would abort.
        watches_others = len(selector.get_map()) > 1
        if timeout is None:
            return select(selector, None) if watches_others else wait_for_threads(selector)
        is_busy = watches_others or threading.active_count() > 1
        if not (ready := select(selector, min(timeout, BUSY_SECONDS) if is_busy else 0)):
            time.sleep(timeout)
        return ready

    def wait_for_threads(selector: Any) -> Any:
        """Wait while another thread could give the loop work. The one that made the call cannot, once that returned."""
        while threading.active_count() > 1 + task.has_returned:
            if ready := select(selector, LOOK_SECONDS):
                return ready
        if ready := select(selector, 0):
            return ready
        if not task.has_returned:
            task.cut_off(FOR_EVER)
        raise WaitsForEver

    selectors.DefaultSelector.select = select_or_skip  # type: ignore[method-assign,assignment]
