"""Files created, changed and removed by a step."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence

from cujo_sensors.evidence.events import Actor
from cujo_sensors.evidence.processes import Process
from cujo_sensors.evidence.record import FileChange, Record
from cujo_sensors.files import startup_hooks
from cujo_sensors.files.decoy import Decoys
from cujo_sensors.files.git_settings import GitSettings
from cujo_sensors.files.overwrites import Overwrites
from cujo_sensors.files.sensitive import SensitivePaths
from cujo_sensors.files.tree import Change, Tree
from cujo_sensors.layout import HOME
from cujo_sensors.loop import Loop
from cujo_sensors.preload import PTH_NAME, is_intact
from cujo_sensors.sensor import Sensor
from cujo_sensors.wire import Step

ROOTS = (HOME, "/tmp")
MAX_ROWS = 200
_MAX_IN_FOLDER = 20
_MAX_PENDING = 5_000
_TRIED = "tried to write"  # until a change shows


class FsDiff(Sensor):
    name = "fsdiff"

    def __init__(
        self, loop: Loop, record: Record, decoys: Decoys, sensitive: Sequence[str], package_folders: Sequence[str]
    ) -> None:
        self._loop = loop
        self._record = record
        self._decoys = decoys
        self._roots = sensitive
        self._ours: set[str] = set()
        self._unclaimed: dict[Change, None] = {}
        self._hook_code: dict[str, int] = {}
        self._git_settings = GitSettings()
        self._overwrites = Overwrites(record, package_folders)
        self._sensitive: SensitivePaths | None = None

    def arm(self) -> None:
        self._tree = Tree(ROOTS, startup_hooks.may_be_hook)
        self._overwrites.take_stock(path for path, _ in self._tree.changes())
        self._sensitive = sensitive = SensitivePaths(self._roots, self._decoys, self._sensitive_changed)
        sensitive.take_stock()
        self._loop.watch(sensitive.inotify.fd, lambda: self.attempt(sensitive.follow_events))

    def start(self, step: Step) -> None:
        self._ours = {*step.files, *self._decoys.just_planted}
        self._overwrites.start(step)
        self._unclaimed.clear()
        if self._sensitive:
            self._sensitive.skip_events()

    def finish(self) -> None:
        if not self._sensitive:
            return
        self._sensitive.compare_all()
        events, writers = self._record.events, self._record.writers
        for path, change in self._unclaimed:
            self._add_write(path, change, writers.likeliest(path))
        for path, key, process in self._git_settings.added():
            events.add("write", path, Actor(process), self.name, detail=f"set {key} in")
        if self._sensitive.dropped:
            events.cuts["files below a sensitive path"] += self._sensitive.dropped
        changes = [each for each in self._tree.changes() if not self._is_ours(each[0])]
        self._overwrites.finish(changes, self._tree.rewritten)
        for path, _ in changes:
            if startup_hooks.may_be_hook(path):
                self._check_startup_hook(path)
        self._record.files = [
            FileChange(path, change, count, writers.beside(path if count == 1 else f"{path}/"))
            for (path, change), count in sorted(fold(changes).items())
        ]

    def opened_for_writing(self, path: str, process: Process | None, thread: int) -> None:
        """By the kernel's word, before the open happens."""
        if not self._sensitive:
            return
        record = self._record
        record.writers.opened(path, process)
        self._git_settings.opened_for_writing(path, process)
        self._overwrites.opened_for_writing(path, process)
        if len(self._tree.touched) < _MAX_PENDING:
            self._tree.touched.add(path.rpartition("/")[0])
        if (target := self._sensitive.name_of(path)) and not os.path.isdir(path):
            actor = Actor(process, record.notes.take(process, ("write", path), thread))
            record.writers.claim(target, actor)
            record.events.add("write", target, actor, "kernel", detail=_TRIED)

    def _sensitive_changed(self, path: str, change: str) -> None:
        actor = self._record.writers.named(path)
        if actor or len(self._unclaimed) == _MAX_PENDING:
            self._add_write(path, change, actor or Actor())
        else:
            # Its author may yet show: one that removes a file often writes it anew.
            self._unclaimed[path, change] = None

    def _add_write(self, path: str, change: str, actor: Actor) -> None:
        event = self._record.events.add("write", path, actor, self.name, count=0)
        if event.detail in ("", _TRIED):
            event.detail = change
        elif (event.detail, change) == ("created", "removed"):
            event.detail = "created and removed"

    def _is_ours(self, path: str) -> bool:
        return path in self._ours or (path.endswith(f"/{PTH_NAME}") and is_intact(path))

    def _check_startup_hook(self, path: str) -> None:
        code = startup_hooks.code_in(path)
        if code and self._hook_code.get(path) != hash(code):
            self._record.events.add("startup-hook", path, self._record.writers.likeliest(path), self.name, detail=code)
        self._hook_code[path] = hash(code)


def fold(changes: Iterable[Change]) -> Counter[Change]:
    """Count changes by folder where one holds many, and then cut paths shorter until the rows are few."""
    by_folder: dict[Change, list[str]] = {}
    for path, change in changes:
        by_folder.setdefault((path.rpartition("/")[0], change), []).append(path)
    rows: Counter[Change] = Counter()
    for (folder, change), files in by_folder.items():
        rows.update(
            {(folder, change): len(files)} if len(files) > _MAX_IN_FOLDER else [(path, change) for path in files]
        )
    depth = min(max((path.count("/") for path, _ in rows), default=0), 12)
    while len(rows) > MAX_ROWS:
        depth -= 1
        longer, rows = rows, Counter()
        for (path, change), count in longer.items():
            rows["/".join(path.split("/", depth + 1)[: depth + 1]), change] += count
    return rows
