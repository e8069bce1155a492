"""The driver's side of a task, for drivers in Python, whatever language they wake. `wake_pool.py` describes the log."""

from __future__ import annotations

import atexit
import contextlib
import fcntl
import gc
import json
import mmap
import os
import re
import select
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from types import FunctionType
from typing import Any, NamedTuple

MAX_IN_TURN = 50  # calls that one process is given
MAX_CHILDREN = 8  # at once; most of those that last are only waiting
HEAD_START_SECONDS = 0.1  # that a call gets before the next one starts beside it
NOT_CALLED = "was not called: it "  # starts the reason for a call that was cut off before it began
_LEFT_BY_LOADING = "loading"


class _Call(NamedTuple):
    label: str
    action: Callable[[], Any]


class Task:
    """Takes the task's file from the command line."""

    def __init__(self) -> None:
        # Woken code may start its own program again, as a server's reloader does, and would be woken there without end.
        if not os.environ.pop("CI_IS_DRIVER", ""):
            sys.exit()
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
        self.has_returned = False  # true once only threads are left to wait for
        self._only: list[str] | None = task.get("only")
        self._skip = set(task["skip"])
        self._made_up: dict[str, str] = task["made_up"]
        self._log_file = f"{file_name}.log"
        self._pid = os.getpid()
        self._children: dict[int, tuple[Sequence[_Call], mmap.mmap]] = {}
        self._waiting: list[Sequence[_Call]] = []
        self._in_turn: list[_Call] = []
        self._log_descriptor, self._log_status = -1, os.stat(self._log_file)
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
            self.start(self._label_of(name, path, line), action)

    def call_in_turn(self, name: str, path: str, line: int, action: Callable[[], Any]) -> None:
        """Make the call later, with others in one process, since a fork costs many times what most calls do.

        After a call that leaves anything behind, or ends the process, the rest get a new one.
        """
        if self.wants(name):
            self._in_turn.append(_Call(self._label_of(name, path, line), action))
        if len(self._in_turn) == MAX_IN_TURN:
            self._start_those_in_turn()

    def _start_those_in_turn(self) -> None:
        calls, self._in_turn = self._in_turn, []
        self._fork(calls)

    def _label_of(self, name: str, path: str, line: int) -> str:
        return f"{name}() at {os.path.relpath(path, self.root)}:{line}"

    def start(self, label: str, action: Callable[[], Any]) -> None:
        self._fork([_Call(label, action)])

    def _fork(self, calls: Sequence[_Call]) -> None:
        self._waiting.append([call for call in calls if call.label not in self._skip])
        self._work(MAX_CHILDREN)

    def _work(self, allowed: int) -> None:
        """Start the calls that wait, and return once no more than this many processes are left."""
        while True:
            for pid in list(self._children):
                self._take_back(pid)
            self._waiting = [calls for calls in self._waiting if calls]
            if self._waiting and len(self._children) < MAX_CHILDREN:
                self._start_child(self._waiting.pop(0))
            elif self._waiting or len(self._children) > allowed:
                select.select([], [], [], 0.003)  # `time.sleep` is the woken code's by now
            else:
                return

    def _take_back(self, pid: int) -> None:
        """If a child has ended, have the calls wait that it did not begin."""
        try:
            has_ended, status = os.waitpid(pid, os.WNOHANG)
        except ChildProcessError:  # woken code has collected it
            has_ended, status = pid, 0
        if has_ended:
            calls, begun = self._children.pop(pid)
            rest = calls[max(1, begun[0]) :]
            begun.close()
            # Where one call was cut off, its neighbours often wait as long, which they can do side by side.
            self._waiting += [[call] for call in rest] if os.WIFSIGNALED(status) else [rest]

    def _start_child(self, calls: Sequence[_Call]) -> None:
        ended, alive = os.pipe()
        begun = mmap.mmap(-1, 1)  # how many of the calls the child has begun
        gc.freeze()  # or a collection in the child would copy every page that it shares
        pid = os.fork()
        if not pid:
            self._run_child(calls, begun)
        self._children[pid] = (calls, begun)
        os.close(alive)
        select.select([ended], [], [], HEAD_START_SECONDS)
        os.close(ended)

    def _run_child(self, calls: Sequence[_Call], begun: mmap.mmap) -> None:
        try:
            os.setsid()
            atexit._clear()
            as_it_was = _process_state()
            for label, action in calls:
                begun[0] += 1
                self._log("call", os.getpid(), label)
                with contextlib.suppress(BaseException):
                    self.labelled(label, action)
                self._log("done", label)
                if _process_state() != as_it_was:
                    break
        finally:
            try:
                self.labelled(self.label, self._settle)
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
        self._start_those_in_turn()
        self._work(0)
        self._log("end")
        self._log("call", self._pid, _LEFT_BY_LOADING)
        self._log("done", _LEFT_BY_LOADING)
        self.labelled(self.label, self._settle)
        os._exit(0)

    def _settle(self) -> None:
        """Do what the interpreter does as it ends, but wait for daemon threads too."""
        for stop_workers in getattr(threading, "_threading_atexits", ()):
            stop_workers()
        atexit._run_exitfuncs()
        self.has_returned = True
        while others := [thread for thread in threading.enumerate() if thread is not threading.current_thread()]:
            # A thread that Python did not start cannot be joined.
            with contextlib.suppress(RuntimeError, AssertionError):
                others[-1].join()
                continue
            return

    def _log(self, *fields: object) -> None:
        if not _is_open_on(self._log_descriptor, self._log_status):  # woken code may close any descriptor
            self._log_descriptor = os.open(self._log_file, os.O_WRONLY | os.O_APPEND)
        os.write(self._log_descriptor, json.dumps(fields).encode() + b"\n")


def _is_open_on(descriptor: int, file: os.stat_result) -> bool:
    with contextlib.suppress(OSError, ValueError):
        return os.path.samestat(os.fstat(descriptor), file)
    return False


def _process_state() -> tuple[object, ...]:
    """Return what a call must leave as it was, if another is to follow it in the same process."""
    with contextlib.suppress(ChildProcessError):
        os.waitpid(-1, os.WNOHANG)
        return (object(),)  # it has started a program
    variables = dict(vars(os.environ).get("_data", ()))
    return os.getpid(), os.getcwd(), variables, threading.active_count(), atexit._ncallbacks()
