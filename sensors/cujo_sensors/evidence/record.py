"""The evidence of the step in progress. It lives in the supervisor's memory and nowhere else."""

from collections.abc import Iterator
from typing import NamedTuple

from cujo_sensors import made_up
from cujo_sensors.evidence.events import Actor, Event, Events
from cujo_sensors.evidence.hook_notes import Notes
from cujo_sensors.evidence.leaks import Secrets
from cujo_sensors.evidence.processes import Process, Processes
from cujo_sensors.evidence.stacks import stack_rows
from cujo_sensors.files.writers import Writers
from cujo_sensors.wire import Row, text

Ids = dict[Process | None, int]  # an unknown process has none

MAX_PROCESS_ROWS = 4_000
_LISTED_BYTES = 300_000  # for processes that no event refers to


class FileChange(NamedTuple):
    path: str
    change: str
    files: int
    process: Process | None


class Record:
    def __init__(self, secrets: Secrets) -> None:
        self._secrets = secrets
        self._made_up = Secrets({name: [value] for name, value in made_up.TEXTS.items()})
        self.masked = secrets.masked
        self.begin("", "")

    def begin(self, command: str, cwd: str, *, in_sinkhole: bool = False) -> None:
        self._in_sinkhole = in_sinkhole
        self.events = Events()
        self.processes = Processes(command, cwd)
        self.notes = Notes()
        self.writers = Writers()
        self.files: list[FileChange] = []

    def check_for_leaks(self, carrier: str, actor: Actor, sensor: str) -> None:
        """`carrier` is a host name or a command line."""
        given = self._given_in(carrier, carrier) if sensor == "proxy" else set()
        for decoy in self._secrets.found_in(carrier) | given:
            self.events.add("leak", decoy, actor, sensor, detail=carrier)

    def check_sent(self, payload: str, connection: Event, sensor: str) -> None:
        """Search what the sinkhole was sent. Only the host and the size go on record."""
        connection.carried(len(payload), 0)
        for decoy in self._secrets.found_in(payload) | self._given_in(payload, connection.target):
            self.events.add("leak", decoy, connection.actor, sensor, port=connection.port, detail=connection.target)

    def _given_in(self, carrier: str, host: str) -> set[str]:
        """Return the made-up texts that are on their way to a host which the code itself chose."""
        is_watched = self._in_sinkhole and not made_up.is_made_up_host(host)
        return self._made_up.found_in(carrier) if is_watched else set()

    def report(self) -> Row:
        ids = self._number_processes()
        processes = {process: _process_row(process, ids) for process in ids if process}
        events = [_event_row(event, ids) for event in self.events.rows]
        for event, row in zip(self.events.rows, events, strict=True):
            # A host's name stays as it is, since the gateway's rows and the rules go by it.
            if event.kind == "leak" and "proxy" not in event.seen:
                row["detail"] = text(self.masked(event.detail))
                if (leaker := event.actor.process) and leaker in processes:
                    processes[leaker]["argv"] = [text(self.masked(argument)) for argument in leaker.argv]
        return {
            "processes": [*processes.values(), *self._counted_rows(ids)],
            "events": events,
            "files": [
                {"path": text(path), "change": change, "count": files, "process": ids.get(process)}
                for path, change, files, process in self.files
            ],
            "cuts": [{"what": what, "dropped": dropped} for what, dropped in self.events.cuts.items()],
        }

    def _number_processes(self) -> Ids:
        """Those behind events, and as many others as there is room for, in the order that they started."""
        chosen = {self.processes.shell}

        def include(process: Process | None) -> None:
            missing = set(process.ancestry() if process else ()) - chosen
            if len(chosen) + len(missing) > MAX_PROCESS_ROWS:
                self.events.cuts["processes behind events"] += 1
            else:
                chosen.update(missing)

        for event in self.events.rows:
            include(event.actor.process)
        room = _LISTED_BYTES
        for process in self.processes.listed.values():
            room -= len(repr((process.program, process.argv, process.cwd, process.stack)))
            if room > 0 and len(chosen) < MAX_PROCESS_ROWS // 2:
                include(process)
        return {process: number for number, process in enumerate(sorted(chosen, key=lambda each: each.order))}

    def _counted_rows(self, ids: Ids) -> Iterator[Row]:
        listed = set(self.processes.listed.values())
        counts = self.processes.unlisted.copy()
        counts.subtract(process.program for process in ids if process and process not in listed)
        for process in listed - ids.keys():
            counts[process.program] += process.count
        for number, (program, count) in enumerate((+counts).items(), len(ids)):
            yield {"id": number, "parent": 0, "program": text(program), "count": count}


def _process_row(process: Process, ids: Ids) -> Row:
    return {
        "id": ids[process],
        "parent": ids.get(process.parent),
        "program": text(process.program),
        "argv": [text(argument) for argument in process.argv],
        "cwd": text(process.cwd),
        "stack": stack_rows(process.stack),
        "count": process.count,
    }


def _event_row(event: Event, ids: Ids) -> Row:
    return {
        "kind": event.kind,
        "target": text(event.target),
        "port": event.port,
        "detail": text(event.detail),
        "sensors": sorted(event.seen),
        "process": ids.get(event.actor.process),
        "stack": stack_rows(event.actor.stack),
        "count": max(1, *event.seen.values()),
        "sent": event.sent,
        "received": event.received,
    }
