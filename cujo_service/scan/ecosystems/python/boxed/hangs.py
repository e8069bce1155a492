"""Fails the running test when the box's watchdog says that it has hung, so that the tests after it still run."""

from __future__ import annotations

import signal
import threading
from collections.abc import Callable
from typing import Any

_WARNING = signal.SIGURG  # `cujo_sensors.watchdog` sends it; it does nothing where a test has removed our handler
_MESSAGE = "This test hung: it had long done nothing. If it means to wait so long, raise `timeout` in `.cujo.yml`."


class HangListener:
    def __init__(self, failure: Callable[[str], BaseException]) -> None:
        """`failure` makes the exception by which the runner fails a test."""
        self._failure = failure
        self._is_in_test = False

    def begin_test(self) -> None:
        handler = signal.getsignal(_WARNING)
        is_free = handler == signal.SIG_DFL or isinstance(getattr(handler, "__self__", None), HangListener)
        if is_free and threading.current_thread() is threading.main_thread():
            signal.signal(_WARNING, self._fail)
        self._is_in_test = True

    def end_test(self) -> None:
        self._is_in_test = False

    def pytest_runtest_logstart(self) -> None:
        self.begin_test()

    def pytest_runtest_logfinish(self) -> None:
        self.end_test()

    def _fail(self, *_: Any) -> None:
        if self._is_in_test:
            raise self._failure(_MESSAGE)
