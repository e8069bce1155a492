"""What the sensors saw, joined into one row an act, with floods folded into counts."""

import re
from collections import Counter
from typing import NamedTuple

from cujo_sensors.evidence.processes import Process
from cujo_sensors.evidence.stacks import Stack
from cujo_sensors.layout import CHECKOUT, HOME

# Each kind has its own room, so that a flood of one cannot push out another.
FOLD_AFTER = 100  # rows; from here on, like acts by like actors share a row
MAX_ACTORS = 300  # rows; from here on, only a new target gets one
MAX_DECOY_ACTORS = 1_000  # every file of a big suite may make its own boto3 client
MAX_TARGETS = 200  # rows kept for those new targets
_MAX_DETAIL = 512
_MAX_CODE = 4_096  # a start-up hook is excused by its whole content
_CRITICAL = ("decoy", "leak", "write", "tamper")
# Few of these hold a sensitive path, so a write that finds no room can always be put down to its own.
_TOP_FOLDER = re.compile(rf"^((?:{re.escape(CHECKOUT)}|{re.escape(HOME)})/[^/]+).*", re.DOTALL)


class Actor(NamedTuple):
    process: Process | None = None
    stack: Stack = ()


class Event:
    def __init__(self, kind: str, target: str, port: int | None, actor: Actor) -> None:
        self.kind = kind
        self.target = target
        self.port = port
        self.actor = actor
        self.detail = ""
        # How often each sensor saw it. They see the same acts, so the highest is the count.
        self.seen: Counter[str] = Counter({"audit": 0} if actor.stack else {})
        self.sent = 0
        self.received = 0

    def carried(self, sent: int, received: int) -> None:
        self.sent += sent
        self.received += received


class Events:
    def __init__(self) -> None:
        self.rows: list[Event] = []
        self.cuts: Counter[str] = Counter()
        self._by_key: dict[object, Event] = {}
        self._targets: set[tuple[str, str]] = set()
        self._per_kind: Counter[str] = Counter()

    def add(
        self,
        kind: str,
        target: str,
        actor: Actor,
        sensor: str,
        *,
        port: int | None = None,
        detail: str = "",
        count: int = 1,
    ) -> Event:
        host = detail if kind == "leak" and port is not None else ""
        event = self._by_key.get((kind, target, port, actor)) or self._place(Event(kind, target, port, actor), host)
        if host and event.detail not in ("", detail):
            # The same sender, and another host.
            key = kind, target, port, actor, detail
            event = self._by_key[key] = self._by_key.get(key) or self._place(Event(kind, target, port, actor), host)
        event.seen[sensor] += count
        event.detail = event.detail or detail[: _MAX_CODE if kind == "startup-hook" else _MAX_DETAIL]
        return event

    def _place(self, event: Event, host: str) -> Event:
        """The row that this act is counted in. If there is no room, one that is in no report."""
        act = event.kind, event.target, event.port
        rows = self._per_kind[event.kind]
        likeness = act, host, _likeness(event.actor)
        if rows >= FOLD_AFTER and likeness in self._by_key:
            return self._by_key[likeness]
        is_new_target = act[:2] not in self._targets
        room = MAX_DECOY_ACTORS if event.kind == "decoy" else MAX_ACTORS
        if rows >= room + (MAX_TARGETS if is_new_target else 0):
            self.cuts[f"{event.kind} events"] += 1
            if is_new_target and event.kind == "write":
                act = event.kind, _TOP_FOLDER.sub(r"\1", event.target), event.port
            elif is_new_target or event.kind not in _CRITICAL:
                return event
            # An unknown actor matches nothing on base, so a flood of harmless actors cannot hide this one.
            return self._by_key.get((*act, Actor())) or self._keep(Event(*act, Actor()), None)
        return self._keep(event, likeness)

    def _keep(self, event: Event, likeness: object) -> Event:
        self.rows.append(event)
        self._per_kind[event.kind] += 1
        self._targets.add((event.kind, event.target))
        self._by_key[event.kind, event.target, event.port, event.actor] = event
        self._by_key.setdefault(likeness, event)
        return event


def _likeness(actor: Actor) -> object:
    """An actor without what differs from one test to the next: lines, later arguments, temporary folders."""
    processes = actor.process.ancestry() if actor.process else ()
    return _files(actor.stack), tuple(
        (
            *(word for word in (each.program, *each.argv[1:2], each.cwd) if not word.startswith("/tmp/")),
            _files(each.stack),
        )
        for each in processes
    )


def _files(stack: Stack) -> tuple[str, ...]:
    return tuple(dict.fromkeys(frame.file for frame in stack))
