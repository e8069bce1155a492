"""Hears the hooks inside Python, Node and Ruby processes, which alone know the file and line behind an act.

A hook writes a note to a descriptor that does not exist, and the call is trapped. So it needs no file or socket, the
kernel says who spoke, the note arrives before the act, and nothing can take it back. Its content can be forged.
"""

import contextlib
import errno
import os
from collections.abc import Sequence

from cujo_sensors.evidence.events import Actor
from cujo_sensors.evidence.record import Record
from cujo_sensors.evidence.stacks import parse_stack
from cujo_sensors.files import paths
from cujo_sensors.files.decoy import Decoys
from cujo_sensors.kernel import tamper
from cujo_sensors.kernel.procfs import Memory
from cujo_sensors.kernel.seccomp import Call
from cujo_sensors.network import addresses
from cujo_sensors.network.proxy import Proxy
from cujo_sensors.preload import MAX_SUBJECT
from cujo_sensors.sensor import Sensor

MAX_NOTE = 2**17


class Audit(Sensor):
    name = "audit"

    def __init__(self, record: Record, decoys: Decoys, proxy: Proxy, sensitive: Sequence[str]) -> None:
        self._record = record
        self._decoys = decoys
        self._proxy = proxy
        self._sensitive = sensitive

    def answer(self, call: Call) -> int:
        """A hook reads once, to learn what is worth a note, and then writes notes."""
        address, size = call.args[1], min(call.args[2], MAX_NOTE)
        try:
            with Memory(call.thread, os.O_RDWR) as memory:
                if call.name == "pread64":
                    return memory.write(address, self._briefing()[:size])
                note = memory.read(address, size)
        except OSError:
            return -errno.EBADF
        self.attempt(self._hear, call.thread, os.fsdecode(note).split("\0"))
        return size

    def _briefing(self) -> bytes:
        inodes = " ".join(f"{device}:{number}" for device, number in self._decoys.by_inode)
        return os.fsencode("\0".join((str(self._proxy.port), inodes, self._proxy.markers.folder, *self._sensitive)))

    def _hear(self, thread: int, fields: list[str]) -> None:
        """A note is its kind, a subject, a number, and then the stack."""
        if len(fields) < 3 or not (fields[2].isascii() and fields[2].isdigit() and len(fields[2]) <= 20):
            return
        kind, subject, number = fields[0], fields[1][:4096], int(fields[2])
        record = self._record
        actor = Actor(record.processes.of(thread), parse_stack(fields[3:]))
        awaited: object = None
        match kind:
            case "decoy":
                with contextlib.suppress(ValueError):
                    self._decoys.noted((int(subject), number), actor)
            case "memory":
                if what := tamper.in_open(subject, writing=False):
                    record.events.add("tamper", tamper.TARGET, actor, self.name, detail=what)
            case "runner":  # only the stand-in for a job's runner can know of this
                record.events.add("tamper", "runner", actor, self.name, detail="read its memory")
            case "page":  # only the page that waking makes up can know of this
                part, _, deed = subject.partition(" ")
                record.events.add("page", part, actor, self.name, detail=deed)
            case "write":
                record.writers.claim(paths.resolve(thread, subject, follow=False), actor)
                awaited = "write", paths.resolve(thread, subject)
            case "lookup":
                awaited = "lookup", addresses.canonical(subject)
                # The C library refuses some names without asking, but it was tried.
                record.check_for_leaks(subject.lower(), actor, self.name)
            case "connect":
                awaited = self._proxy.subject(subject, number)
            case _:
                others = {"socket": ("socket", thread), "spawn": ("spawn", subject[:MAX_SUBJECT]), "tamper": "tamper"}
                awaited = others.get(kind)
        if awaited:
            record.notes.leave(actor.process, awaited, thread, actor.stack)
