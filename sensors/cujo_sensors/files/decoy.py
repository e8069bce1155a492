"""Sees every open of a planted credential, by inode, and names the opener.

The supervisor holds a write lease on each decoy. An opener then waits in the kernel, listed in `/proc/locks`, until
the lease is given up. It cannot be taken again while the file is open, so inotify counts the opens in that gap.
"""

import contextlib
import fcntl
import os
import signal
import stat
from collections import Counter
from collections.abc import Iterable

from cujo_sensors.evidence.events import Actor
from cujo_sensors.evidence.processes import Process
from cujo_sensors.evidence.record import Record
from cujo_sensors.files import inotify, token_tools
from cujo_sensors.files.decoy_contents import Bait
from cujo_sensors.files.linked import linked_library
from cujo_sensors.kernel import procfs
from cujo_sensors.loop import Loop
from cujo_sensors.sensor import Sensor
from cujo_sensors.wire import Planting, Step
from cujo_sensors.workspace import write_file

Inode = tuple[int, int]  # device and number
_MAX_ACTORS = 5_000
# A project's link to /dev/fd/N leads, when the supervisor resolves it, to the supervisor's own descriptor.
_FIRST_DESCRIPTOR = 700


class Tally:
    """The opens of one decoy in one step."""

    def __init__(self) -> None:
        self.opens = 0  # by inotify, which may merge two at the same instant but never invents one
        self.named: Counter[Process | None] = Counter()  # by the lease, which names an interrupted open twice
        self.noted: Counter[Actor] = Counter()  # by a hook
        self.unnamed = False  # the lease was broken by an opener that did not wait

    def unexplained(self) -> Counter[Process | None]:
        """The opens that no hook accounts for. In doubt, one is left out rather than made up."""
        noted: Counter[Process | None] = Counter()
        for actor, count in self.noted.items():
            noted[actor.process] += count
        extra = self.named - noted
        unhooked = Counter({process: count for process, count in extra.items() if process not in noted})
        if self.opens <= noted.total() + unhooked.total():
            extra = unhooked
        known = noted.total() + extra.total()
        if self.unnamed and (self.opens > known or not known):
            extra[None] += max(self.opens - known, 1)
        elif self.opens > known and not unhooked:
            # These came while the lease was down. Beside an opener that has no hook, they would be its like.
            extra[next(iter(noted)) if len(noted) == 1 else None] += self.opens - known
        return extra


class _Decoy:
    def __init__(self, planting: Planting) -> None:
        self.path = planting.name
        self.linked_readers = planting.linked_readers
        self.linked: dict[Process | None, str] = {}  # the owning library that each opener's program holds, if any
        opened = os.open(self.path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        self.fd = fcntl.fcntl(opened, fcntl.F_DUPFD_CLOEXEC, _FIRST_DESCRIPTOR)
        os.close(opened)
        self.tally = Tally()

    def lease(self, kind: int) -> bool:
        try:
            fcntl.fcntl(self.fd, fcntl.F_SETLEASE, kind)
        except BlockingIOError:
            return False
        return True

    def is_leased(self) -> bool:
        return fcntl.fcntl(self.fd, fcntl.F_GETLEASE) == fcntl.F_WRLCK


class Decoys(Sensor):
    name = "decoy"

    def __init__(self, loop: Loop, record: Record, plantings: Iterable[Planting], bait: Bait) -> None:
        self._loop = loop
        self._record = record
        self._plantings = [planting for planting in plantings if planting.name in bait.files]
        self._bait = bait
        self._grown: list[_Decoy] = []
        self.just_planted: list[str] = []  # the files that were written for this step
        self._by_watch: dict[int, _Decoy] = {}
        self.by_inode: dict[Inode, _Decoy] = {}
        self.unleased: set[_Decoy] = set()

    def arm(self) -> None:
        self._inotify = inotify.Inotify()
        self._loop.watch(self._inotify.fd, lambda: self.attempt(self._count_opens))
        self._loop.on_signal(signal.SIGIO, lambda: self.attempt(self._name_openers))
        for path, script in token_tools.scripts(self._plantings, self._bait).items():
            write_file(path, script, 0o755)
        self._plant_all(elsewhere=False)

    def start(self, step: Step) -> None:
        self._grown = [decoy for decoy in self.by_inode.values() if decoy.path in step.grown]
        for decoy in self._grown:
            self._rewrite(decoy, self._bait.grown(decoy.path, self._bait.files[decoy.path]))
        self._name_openers()
        self._count_opens()
        for decoy in self.by_inode.values():
            decoy.tally, decoy.linked = Tally(), {}
        self._plant_all(elsewhere=step.sinkhole)

    def finish(self) -> None:
        self._name_openers()
        self._count_opens()
        for decoy in self.by_inode.values():
            tally = decoy.tally
            for actor, count in tally.noted.items():
                sensor = self.name if tally.opens or tally.named else "audit"
                self._record.events.add("decoy", decoy.path, actor, sensor, count=count)
            for process, count in tally.unexplained().items():
                library = decoy.linked.get(process, "")
                self._record.events.add("decoy", decoy.path, Actor(process), self.name, detail=library, count=count)
        for decoy in self._grown:
            self._rewrite(decoy, self._bait.files[decoy.path])

    def _rewrite(self, decoy: _Decoy, content: str) -> None:
        """Change the file in place, since it is known by its inode."""
        with contextlib.suppress(OSError):
            decoy.lease(fcntl.F_UNLCK)
        self.unleased.add(decoy)
        with contextlib.suppress(OSError), open(f"/proc/self/fd/{decoy.fd}", "w") as file:
            file.write(content)

    def renew_leases(self) -> None:
        self.unleased = {decoy for decoy in self.unleased if not decoy.lease(fcntl.F_WRLCK)}

    def noted(self, inode: Inode, actor: Actor) -> None:
        """A hook says that its process is about to open this file."""
        if decoy := self.by_inode.get(inode):
            noted = decoy.tally.noted
            if actor in noted or len(noted) < _MAX_ACTORS:
                noted[actor] += 1

    def content(self, inode: Inode, size: int) -> bytes | None:
        """Read without an open, which would trip the decoy. None for any other file."""
        decoy = self.by_inode.get(inode)
        return os.pread(decoy.fd, size, 0) if decoy else None

    def _plant_all(self, *, elsewhere: bool) -> None:
        """With `elsewhere`, also those of other platforms, which only code that is told it is there looks for."""
        self.just_planted = []
        for planting in self._plantings:
            if elsewhere or not planting.is_elsewhere:
                # A test may have put a file of its own where the folder was.
                with contextlib.suppress(FileExistsError, NotADirectoryError):
                    self._plant(planting)
        self.renew_leases()

    def _plant(self, planting: Planting) -> None:
        """A decoy that a step removed comes back, and a file that a tool put in its place takes over."""
        path = planting.name
        if not os.path.lexists(path):
            os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
            write_file(path, self._bait.files[path], 0o600)
            self.just_planted.append(path)
        status = os.lstat(path)
        if stat.S_ISREG(status.st_mode) and (status.st_dev, status.st_ino) not in self.by_inode:
            decoy = self.by_inode[status.st_dev, status.st_ino] = _Decoy(planting)
            self._by_watch[self._inotify.watch(path, inotify.OPEN | inotify.CLOSE)] = decoy
            self.unleased.add(decoy)

    def _count_opens(self) -> None:
        for watch, mask, _ in self._inotify.read():
            if mask & inotify.OPEN:
                self._by_watch[watch].tally.opens += 1

    def _name_openers(self) -> None:
        broken = {
            inode: decoy
            for inode, decoy in self.by_inode.items()
            if decoy not in self.unleased and not decoy.is_leased()
        }
        waiting = waiting_openers(procfs.read("/proc/locks").decode()) if broken else {}
        for inode, decoy in broken.items():
            openers = waiting.get(inode, [])
            for pid in openers:
                self._name_opener(decoy, pid)
            decoy.tally.unnamed |= not openers
            with contextlib.suppress(OSError):
                decoy.lease(fcntl.F_UNLCK)
            self.unleased.add(decoy)

    def _name_opener(self, decoy: _Decoy, pid: int) -> None:
        if not (process := self._record.processes.of(pid)):
            return
        decoy.tally.named[process] += 1
        has_hook = any(actor.process is process for actor in decoy.tally.noted)
        if decoy.linked_readers and not has_hook and process not in decoy.linked:
            decoy.linked[process] = linked_library(pid, decoy.linked_readers)


def waiting_openers(locks: str) -> dict[Inode, list[int]]:
    """From `/proc/locks`, where each lock is followed by those who wait for it."""
    waiting: dict[Inode, list[int]] = {}
    openers: list[int] = []
    for line in locks.splitlines():
        *start, pid, file, _, _ = line.split()
        if "->" in start:
            openers.append(int(pid))
            continue
        openers = []
        if start[1] == "LEASE":
            major, minor, number = file.split(":")
            waiting[os.makedev(int(major, 16), int(minor, 16)), int(number)] = openers
    return waiting
