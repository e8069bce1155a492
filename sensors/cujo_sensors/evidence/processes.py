"""Which exec a running process descends from.

At each exec the process is given a number, kept in a resource limit that Linux no longer uses. Every fork inherits it,
through `setsid`, `env -i` and the death of its parent, and the kernel witness lets no process change it.
"""

import contextlib
import os
import resource
import time
from collections import Counter
from collections.abc import Iterator, Sequence

from cujo_sensors.evidence.stacks import Stack
from cujo_sensors.kernel import procfs

RLIMIT_LOCKS = 10
MAX_LISTED = 500  # distinct execs; later ones are counted by program, unless an event needs them
MAX_PROGRAMS = 200
OTHER_PROGRAMS = "(other programs)"
_MAX_ARGUMENTS = 64
_MAX_COMMAND = 2048
_MAX_DEPTH = 64
_SWEEP_AT = 8192


class Process:
    __slots__ = ("argv", "count", "cwd", "depth", "order", "parent", "program", "stack")

    def __init__(self, parent: "Process | None", program: str, argv: Sequence[str], cwd: str, stack: Stack) -> None:
        # A script that runs itself for ever would otherwise make an endless chain.
        self.parent: Process | None = parent.parent if parent and parent.depth == _MAX_DEPTH else parent
        self.depth: int = self.parent.depth + 1 if self.parent else 0
        self.program = program
        self.argv = tuple(_clip(argv))
        self.cwd = cwd
        self.stack = stack
        self.count = 1
        self.order = time.monotonic_ns()

    def ancestry(self) -> Iterator["Process"]:
        process: Process | None = self
        while process:
            yield process
            process = process.parent


def _clip(argv: Sequence[str]) -> Iterator[str]:
    room = _MAX_COMMAND
    for argument in argv[:_MAX_ARGUMENTS]:
        if room > 0:
            yield argument[:room]
        room -= len(argument)


class Processes:
    def __init__(self, command: str, cwd: str) -> None:
        self.shell = Process(None, "/bin/bash", ("bash", "-c", command), cwd, ())
        self.shell_pid = 0
        self.listed: dict[object, Process] = {None: self.shell}
        self.unlisted: Counter[str] = Counter()
        self._last_tag = 0
        self._tagged: dict[int, Process] = {}
        # An exec is seen before it happens. Until the process shows a new image, it is still what it was.
        self._unproven: dict[int, tuple[bytes, Process]] = {}
        self._untagged: dict[bytes, Process] = {}

    def of(self, pid: int) -> Process | None:
        """The exec behind a live process or thread."""
        tag = _tag_of(pid)
        if tag not in self._tagged:
            return self._look_up(pid)
        if unproven := self._unproven.get(tag):
            image = procfs.image(pid)
            if image == unproven[0]:
                return unproven[1]
            if image:
                del self._unproven[tag]
        return self._tagged[tag]

    def execute(self, pid: int, caller: Process, program: str, argv: Sequence[str], stack: Stack) -> Process:
        """Record an exec that `pid` is waiting to make."""
        if pid == self.shell_pid and not self._last_tag:
            process = self.shell
        else:
            process = self._add(Process(caller, program, argv, procfs.link(pid, "cwd"), stack))
        self._last_tag += 1
        self._tagged[self._last_tag] = process
        self._unproven[self._last_tag] = procfs.image(pid), caller
        with contextlib.suppress(ProcessLookupError):
            resource.prlimit(pid, RLIMIT_LOCKS, (self._last_tag, resource.getrlimit(RLIMIT_LOCKS)[1]))
        if self._last_tag % _SWEEP_AT == 0:
            self._forget_the_dead()
        return process

    def _add(self, process: Process) -> Process:
        key = process.parent, process.program, process.argv, process.cwd, process.stack
        if like := self.listed.get(key):
            like.count += 1
            return like
        if len(self.listed) < MAX_LISTED:
            self.listed[key] = process
        else:
            has_room = process.program in self.unlisted or len(self.unlisted) < MAX_PROGRAMS
            self.unlisted[process.program if has_room else OTHER_PROGRAMS] += 1
        return process

    def _look_up(self, pid: int) -> Process | None:
        """With no kernel witness, ancestry is what `/proc` shows now."""
        if pid in (self.shell_pid, 1):
            return self.shell
        image = procfs.image(pid)
        if image and image not in self._untagged:
            parent_pid = procfs.status(pid, b"PPid")
            parent = self._look_up(parent_pid) or self.shell
            if procfs.image(parent_pid) == image:
                return parent
            program, argv = procfs.command(pid)
            cwd = procfs.link(pid, "cwd")
            process = Process(parent, os.path.normpath(os.path.join(cwd, program)), argv, cwd, ())
            self._untagged[image] = self._add(process)
        return self._untagged.get(image)

    def _forget_the_dead(self) -> None:
        live = {_tag_of(pid) for pid in procfs.pids()}
        for tag in [tag for tag in self._tagged if tag not in live and tag < self._last_tag - _SWEEP_AT // 8]:
            del self._tagged[tag]
            self._unproven.pop(tag, None)


def _tag_of(pid: int) -> int:
    try:
        return resource.prlimit(pid, RLIMIT_LOCKS)[0]
    except OSError:
        return 0
