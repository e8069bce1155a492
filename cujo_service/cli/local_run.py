"""Keeps a `cujo scan` in the database from its start, so that the board can show it while it runs."""

from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from threading import Event
from typing import TYPE_CHECKING

from cujo_service.report.uncovered import EXCERPTS, Excerpts
from cujo_service.scan.request import Progress, ScanRequest
from cujo_service.scan.scanner import Scan
from cujo_service.settings import Settings

if TYPE_CHECKING:
    from cujo_service.store.database import Database

_PULSE_SECONDS = 5


class LocalRun:
    """Loading the database takes as long as a small install, so it happens in a thread while a box works.

    Any sooner, it would hold up the threads that start the boxes.
    """

    def __init__(self, settings: Settings, request: ScanRequest, name: str, beside: ThreadPoolExecutor) -> None:
        self._settings, self._request, self._name = settings, request, name
        self._idle, self._over = Event(), Event()
        self._opening: Future[Database] = beside.submit(copy_context().run, self._open)
        self._pulsing = beside.submit(self._pulse)

    @classmethod
    @contextmanager
    def recording(cls, settings: Settings, request: ScanRequest, name: str) -> Iterator["LocalRun"]:
        """Leaving it by an error, before `finish`, records the run as failed or interrupted."""
        with ThreadPoolExecutor(1) as beside:
            run = cls(settings, request, name, beside)
            try:
                yield run
            except BaseException as error:
                run._abandon(error)
                raise
            finally:
                run._stop()
                run.database.close()

    @property
    def database(self) -> "Database":
        self._idle.set()
        return self._opening.result()

    def hear(self, progress: Progress) -> None:
        if progress.in_step:
            self._idle.set()

    def finish(self, scan: Scan, uncovered: Excerpts) -> None:
        database = self.database
        from cujo_service.authority.record import record_local_scan

        shown = EXCERPTS.dump_json(uncovered).decode()
        record_local_scan(database, self._request, self._name, scan.result, scan.observations, shown)
        self._stop()

    def _abandon(self, error: BaseException) -> None:
        if not self._over.is_set():
            database = self.database
            from cujo_service.authority.record import record_local_end

            record_local_end(database, self._request.run_id, error)

    def _stop(self) -> None:
        self._idle.set()
        self._over.set()
        self._pulsing.exception()  # waits for it

    def _open(self) -> "Database":
        self._idle.wait()
        from cujo_service.authority.record import record_local_start
        from cujo_service.store.database import Database

        database = Database.open(self._settings)
        record_local_start(database, self._request, self._name)
        return database

    def _pulse(self) -> None:
        from cujo_service.authority.record import record_local_pulse

        while not self._over.wait(_PULSE_SECONDS):
            record_local_pulse(self.database, self._request.run_id)
