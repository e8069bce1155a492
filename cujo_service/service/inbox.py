"""Records deliveries. GitHub waits ten seconds for each, so a burst must not queue up behind the disk or the worker."""

import time
from concurrent.futures import Future
from queue import SimpleQueue
from threading import Lock

from cujo_service.service.queue import Order, Queue
from cujo_service.store.database import Database

_LULL_SECONDS = 0.05
_MAX_HOLD_SECONDS = 2


class Inbox:
    def __init__(self, db: Database, queue: Queue) -> None:
        self._db, self._queue = db, queue
        self._waiting: SimpleQueue[tuple[Order, str, str, Future[None]]] = SimpleQueue()
        self._writing = Lock()
        self._last_arrival = 0.0

    def record(self, order: Order, partition: str, key: str) -> None:
        """Returns once it is on disk. Those that arrive during one commit share the next."""
        done: Future[None] = Future()
        self._waiting.put((order, partition, key, done))
        with self._writing:
            if not done.done():
                self._commit([self._waiting.get() for _ in range(self._waiting.qsize())])
            self._last_arrival = time.monotonic()
        done.result()

    def await_lull(self) -> None:
        """The worker shares this process's interpreter lock and, on SQLite, the one right to write."""
        deadline = time.monotonic() + _MAX_HOLD_SECONDS
        while time.monotonic() < deadline and self._is_busy():
            time.sleep(_LULL_SECONDS)

    def _is_busy(self) -> bool:
        return self._writing.locked() or time.monotonic() - self._last_arrival < _LULL_SECONDS

    def _commit(self, batch: list[tuple[Order, str, str, Future[None]]]) -> None:
        try:
            with self._db.begin() as session:
                for order, partition, key, _ in batch:
                    self._queue.add(session, order, partition, key=key)
        except Exception as error:  # noqa: BLE001 (each sender raises it)
            for *_, done in batch:
                done.set_exception(error)
        else:
            for *_, done in batch:
                done.set_result(None)
