"""Fails a test that waits for ever, so that the tests after it still run, and ends a failed run that cannot exit.

A test has hung when it has taken long, and nothing in the box is working any more. The clock is a timer of the
kernel's: tests use the alarm themselves, and Python warns of a fork beside a thread.
"""

from __future__ import annotations

import ctypes
import os
import signal
import threading
from contextlib import suppress
from typing import Any

import pytest

_IDLE_SHARE = 0.05  # of one core; a server that waits still uses a little
_SIGNAL = signal.SIGURG  # it does nothing where a test has removed our handler
_MONOTONIC = 1
_TESTS_FAILED = 1  # pytest's exit code


def _seconds_worked() -> float:
    ticks = 0
    for name in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError), open(f"/proc/{name}/stat", "rb") as file:
            ticks += sum(map(int, file.read().rpartition(b")")[2].split()[11:15]))
    return ticks / os.sysconf("SC_CLK_TCK")


class Watchdog:
    def __init__(self, patience: int) -> None:
        self._patience, self._window = patience, max(1, patience // 5)
        self._library, self._timer = ctypes.CDLL("librt.so.1"), ctypes.c_void_p()
        self._worked: float | None = None
        self._is_over = False
        event = (ctypes.c_int * 16)(0, 0, _SIGNAL)  # `struct sigevent`
        self._has_timer = self._library.timer_create(_MONOTONIC, event, ctypes.byref(self._timer)) == 0

    def pytest_runtest_logstart(self) -> None:
        is_free = signal.getsignal(_SIGNAL) in (signal.SIG_DFL, self._look)
        if is_free and threading.current_thread() is threading.main_thread():
            signal.signal(_SIGNAL, self._look)
            self._worked = None
            self._look_in(self._patience - self._window)

    def pytest_runtest_logfinish(self) -> None:
        self._look_in(0)

    def pytest_sessionfinish(self, exitstatus: int) -> None:
        """A test that fails may never stop the process or thread that it started, and Python waits for those."""
        if exitstatus == _TESTS_FAILED and signal.getsignal(_SIGNAL) == self._look:
            self._is_over, self._worked = True, _seconds_worked()
            self._look_in(self._window)

    def _look_in(self, seconds: int) -> None:
        """Never, for 0."""
        if self._has_timer:
            self._library.timer_settime(self._timer, 0, (ctypes.c_long * 4)(0, 0, seconds, 0), None)

    def _look(self, *_: Any) -> None:
        before, self._worked = self._worked, _seconds_worked()
        self._look_in(self._window)
        if before is None or abs(self._worked - before) >= _IDLE_SHARE * self._window:
            return
        if not self._is_over:
            advice = "If it means to wait so long, raise `timeout` in `.cujo.yml`."
            pytest.fail(f"This test hung: after {self._patience} s it was doing nothing. {advice}")
        if not threading.main_thread().is_alive():  # else a script that called pytest is going on
            os._exit(_TESTS_FAILED)
