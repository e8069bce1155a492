"""The world that woken code finds: another platform, short waits, and nothing outside /tmp that it may remove."""

from __future__ import annotations

import os
import platform
import sys
import threading
import time
from types import ModuleType
from typing import Any

SLEEP_SECONDS = 0.02
WAIT_SECONDS = 0.3  # a timer, or a wait for something that may still happen

_PLATFORMS = {"macOS": ("darwin", "Darwin", "posix"), "Windows": ("win32", "Windows", "nt")}
_REMOVALS = ("os.remove", "os.rmdir", "os.rename", "shutil.rmtree")


def enter(world: str, root: str) -> None:
    _shorten_waits()
    sys.addaudithook(_keep_files)
    if world in _PLATFORMS:
        name, system, family = _PLATFORMS[world]
        uname = os.uname_result((system, *os.uname()[1:]))
        _pretend(sys, root, platform=name)
        _pretend(os, root, name=family, uname=lambda: uname)
        _pretend(platform, root, system=lambda: system, platform=lambda *_, **__: f"{world}-{system}")


def _pretend(module: ModuleType, root: str, **values: object) -> None:
    """Only to the woken code. The standard library would stop working if it believed this."""

    def attribute(name: str) -> property:
        def get(self: ModuleType) -> object:
            return values[name] if sys._getframe(1).f_code.co_filename.startswith(root) else vars(self)[name]

        return property(get, lambda self, value: vars(self).__setitem__(name, value))

    module.__class__ = type("module", (ModuleType,), {name: attribute(name) for name in values})


def _keep_files(event: str, args: tuple[Any, ...]) -> None:
    """The next call needs the code and the decoys too."""
    if event not in _REMOVALS:
        return
    path = os.path.abspath(os.fsdecode(args[0]))
    if not path.startswith("/tmp/") and "__pycache__" not in path:
        raise PermissionError(path)


def _shorten_waits() -> None:
    sleep, wait = time.sleep, threading.Event.wait

    def short_wait(self: threading.Event, timeout: float | None = None) -> bool:
        return wait(self, timeout and min(timeout, WAIT_SECONDS))

    time.sleep = lambda seconds: sleep(min(float(seconds), SLEEP_SECONDS))
    threading.Event.wait = short_wait  # type: ignore[method-assign]


def shorten_async_waits() -> None:
    """Apart from the others, because importing asyncio takes longer than most calls do."""
    import asyncio

    call_at = asyncio.BaseEventLoop.call_at

    def soon(self: Any, when: float, *args: Any, **kwargs: Any) -> Any:
        return call_at(self, min(when, self.time() + WAIT_SECONDS), *args, **kwargs)

    asyncio.BaseEventLoop.call_at = soon  # type: ignore[method-assign,assignment]
