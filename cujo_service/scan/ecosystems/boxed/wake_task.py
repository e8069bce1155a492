"""The driver's side of a task, for drivers in Python, whatever language they wake. `wake_pool.py` describes the log."""

from __future__ import annotations

import atexit
import contextlib
import fcntl
import json
import os
import re
import select
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from types import FunctionType
from typing import Any

MAX_CHILDREN = 8  # at once; most of those that last are only waiting
HEAD_START_SECONDS = 0.1  # that a call gets before the next one starts beside it
NOT_CALLED = "was not called: it "  # starts the reason for a call that was cut off before it began
_LEFT_BY_LOADING = "loading"


class Task:
    """Takes the task's file from the command line."""

    def __init__(self) -> None:
        file_name = sys.argv.pop()
        with open(file_name) as file:
            task = json.load(file)
        self.world: str = task["world"]
        self.root: str = task["root"]
        self.sites: list[str] = task["sites"]
        # Each has its `path`, its changed `lines`, and the suspect ones among those under `first`.
        self.files: list[dict[str, Any]] = task.get("files", [])
        self.command: str = task.get("command", "")
        self.label = ""  # of what this process is doing
        self._only: list[str] | None = task.get("only")
        self._skip = set(task["skip"])
        self._made_up: dict[str, str] = task["made_up"]
        self._log_file = f"{file_name}.log"
        self._pid = os.getpid()
        self._children: set[int] = set()
        self._failed: set[str] = set()
        self._frame_file, self._phrase = os.environ["CI_CALL_FILE"], os.environ["CI_WORLD_PHRASE"]

    def is_secret(self, parameter: str) -> bool:
        return bool(re.search(self._made_up["secret_names"], parameter.replace("_", "").lower()))

    def text_for(self, parameter: str) -> str:
        """Return the decoy that stands for a parameter of this name."""
        return self._made_up["secret argument" if self.is_secret(parameter) else "argument"]

    def load(self, label: str, action: Callable[[], Any]) -> Any:
        """Import or build something in this process, and return the action's result.

        Returns None at once if the same has stopped or ended this driver before.
        """
        if label in self._skip:
            return None
        self._log("load", self._pid, label)
        try:
            return self.labelled(label, action)
        finally:
            if os.getpid() != self._pid:  # the code forked
                os._exit(0)
            self._log("rest", self._pid)

    @contextlib.contextmanager
    def loading(self, label: str, paths: Sequence[str]) -> Iterator[bool]:
        """Meter a build of these files. It gives False if the same was stopped before, and must not be tried again.

        The files count as loaded if the block gave True and raised nothing, but for those given to `failed`.
        """
        self._log("load", self._pid, label)
        yield label not in self._skip
        self._log("rest", self._pid)
        for path in paths:
            if label not in self._skip and path not in self._failed:
                self.loaded(path)

    @contextlib.contextmanager
    def alone(self, lock_file: str) -> Iterator[None]:
        """Wait until no other driver holds this lock. The holder has limits of its own, so this wait has none."""
        with open(lock_file, "w") as lock:
            while True:
                with contextlib.suppress(BlockingIOError):
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    break
                self._log("rest", self._pid)
                select.select([], [], [], 0.1)
            yield

    def loaded(self, path: str) -> None:
        self._log("loaded", path)

    def failed(self, path: str, why: str) -> None:
        """Say why a file's functions cannot be called."""
        self._failed.add(path)
        self._log("failed", path, why)

    def wants(self, name: str) -> bool:
        """Whether a function of this name is to be called. A task that repeats some calls leaves the rest."""
        return self._only is None or name in self._only

    def call(self, name: str, path: str, line: int, action: Callable[[], Any]) -> None:
        """Run the action, which calls the function at that line, in a process of its own."""
        if self.wants(name):
            self.start(f"{name}() at {os.path.relpath(path, self.root)}:{line}", action)

    def start(self, label: str, action: Callable[[], Any]) -> None:
        if label in self._skip:
            return
        self._reap(MAX_CHILDREN - 1)
        ended, alive = os.pipe()
        pid = os.fork()
        if not pid:
            self._run_child(label, action)
        self._children.add(pid)
        os.close(alive)
        select.select([ended], [], [], HEAD_START_SECONDS)
        os.close(ended)

    def _run_child(self, label: str, action: Callable[[], Any]) -> None:
        try:
            os.setsid()
            self._log("call", os.getpid(), label)
            atexit._clear()
            with contextlib.suppress(BaseException):
                self.labelled(label, action)
            self._log("done", label)
            self.labelled(label, _settle)
        finally:
            os._exit(0)

    def cut_off(self, why: str) -> None:
        """Put on record that the driver itself stops what this process is doing."""
        self._log("cut", self.label, why)

    def cannot_call(self, why: str) -> None:
        """Put on record that this process's call cannot be made. `why` continues "it"."""
        self.cut_off(NOT_CALLED + why)

    def labelled(self, label: str, action: Callable[[], Any]) -> Any:
        """Run the action as what this process is doing from now on."""
        self.label = label
        return self.below_frame(label, action)

    def below_frame(self, label: str, action: Callable[[], Any]) -> Any:
        """Run the action below a frame named `label`, which the sensors then report with all that it does."""

        def frame(action: Callable[[], Any]) -> Any:
            return action()

        code = frame.__code__.replace(co_name=label + self._phrase, co_filename=self._frame_file)
        return FunctionType(code, {})(action)

    def finish(self) -> None:
        """Wait for the calls and for what loading left running, and end the process."""
        self._log("rest", self._pid)
        self._reap(0)
        self._log("end")
        self._log("call", self._pid, _LEFT_BY_LOADING)
        self._log("done", _LEFT_BY_LOADING)
        self.labelled(self.label, _settle)
        os._exit(0)

    def _reap(self, allowed: int) -> None:
        while True:
            self._children = {pid for pid in self._children if _is_alive(pid)}
            if len(self._children) <= allowed:
                return
            select.select([], [], [], 0.003)  # `time.sleep` is the woken code's by now

    def _log(self, *fields: object) -> None:
        # Opened each time: woken code may close any descriptor.
        descriptor = os.open(self._log_file, os.O_WRONLY | os.O_APPEND)
        os.write(descriptor, json.dumps(fields).encode() + b"\n")
        os.close(descriptor)


def _is_alive(child: int) -> bool:
    with contextlib.suppress(ChildProcessError):
        return not os.waitpid(child, os.WNOHANG)[0]
    return False


def _settle() -> None:
    """Do what the interpreter does as it ends, but wait for daemon threads too."""
    for stop_workers in getattr(threading, "_threading_atexits", ()):
        stop_workers()
    atexit._run_exitfuncs()
    while others := [thread for thread in threading.enumerate() if thread is not threading.current_thread()]:
        with contextlib.suppress(RuntimeError, AssertionError):  # a thread that Python did not start cannot be joined
            others[-1].join()
            continue
        return
