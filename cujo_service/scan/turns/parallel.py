"""Runs the turns of one scan in threads, and stops them all together."""

from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import copy_context
from dataclasses import dataclass, field
from threading import Event
from typing import Any, Protocol

from cujo_service.errors import CancelledError

MAX_TURNS = 8  # at once in one scan


class Start(Protocol):
    def __call__[T](self, turn: Callable[[], T]) -> Future[T]: ...


@dataclass(frozen=True)
class Threads:
    cancel: Event  # the caller's
    stop: Event = field(default_factory=Event)  # kills every box of this scan

    @contextmanager
    def side_by_side(self) -> Iterator[Start]:
        """Start turns in threads, and wait for all on leaving. An error, a cancel or Ctrl-C stops every box."""
        futures: list[Future[Any]] = []

        def start[T](turn: Callable[[], T]) -> Future[T]:
            futures.append(pool.submit(copy_context().run, turn))
            return futures[-1]

        with ThreadPoolExecutor(MAX_TURNS, thread_name_prefix="turn") as pool:
            try:
                yield start
                while futures:
                    if self.cancel.is_set():
                        raise CancelledError
                    for future in wait(futures, timeout=0.1, return_when=FIRST_EXCEPTION).done:
                        future.result()
                        futures.remove(future)
            except BaseException:
                self.stop.set()
                raise
