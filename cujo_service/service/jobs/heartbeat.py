"""Tells which workers are alive. DBOS leaves a dead worker's jobs where they are until someone says that it is dead."""

import fcntl
import secrets
import socket
import time
from contextlib import suppress

from sqlalchemy import delete, select
from sqlalchemy.exc import DBAPIError

from cujo_service.service.context import Service
from cujo_service.store.workers import WorkerRow


class Heartbeat:
    """A worker is dead when its count has stood still for the timeout or, on this machine, when its lock is free."""

    def __init__(self, service: Service) -> None:
        self.id = f"{socket.gethostname()}-{secrets.token_hex(4)}"
        self._db = service.db
        self._timeout = service.settings.queue.worker_timeout
        self._folder = service.settings.home / "workers"
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._lock = (self._folder / self.id).open("w")
        fcntl.flock(self._lock, fcntl.LOCK_EX)
        self._beats = 0
        self._last_look = time.monotonic()
        self._seen: dict[str, tuple[int, float]] = {}  # each worker's count, and when it was first seen
        self.beat()

    def beat(self) -> None:
        self._beats += 1
        with self._db.begin() as session:
            session.merge(WorkerRow(id=self.id, beats=self._beats))

    def living(self) -> set[str]:
        """Also strikes off the dead."""
        with self._db.read() as session:
            counts = {row.id: row.beats for row in session.scalars(select(WorkerRow))}
        moment = time.monotonic()
        # Whatever kept this worker from looking, such as an outage of the database, may have kept the others silent.
        if moment - self._last_look > self._timeout / 2:
            self._seen = {}
        self._last_look = moment
        unchanged = {worker: seen for worker, seen in self._seen.items() if counts.get(worker) == seen[0]}
        self._seen = {worker: (count, moment) for worker, count in counts.items()} | unchanged
        silent = {worker for worker, (_, since) in self._seen.items() if moment - since > self._timeout}
        dead = {worker for worker in counts.keys() - {self.id} if worker in silent or self._has_exited(worker)}
        for worker in dead:
            self._strike(worker)
        return counts.keys() - dead | {self.id}

    def close(self) -> None:
        with self._lock, suppress(DBAPIError):  # the others will notice the silence
            self._strike(self.id)

    def _has_exited(self, worker: str) -> bool:
        try:
            with (self._folder / worker).open() as file:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except (FileNotFoundError, BlockingIOError):
            return False
        return True

    def _strike(self, worker: str) -> None:
        with self._db.begin() as session:
            session.execute(delete(WorkerRow).filter_by(id=worker))
        (self._folder / worker).unlink(missing_ok=True)
