"""Shortens the waits of woken code, and moves its clock on by what they skip."""

from __future__ import annotations

import queue
import selectors
import sys
import threading
import time
from typing import Any

from ...boxed.wake_meter import FOR_EVER
from ...boxed.wake_task import Task
from ...boxed.wake_worlds import LATER, LATER_SECONDS

WAIT_SECONDS = 0.3  # a timer, or a wait for something that may still happen
BUSY_SECONDS = 2  # that an event loop's timer gives way to requests that are under way
LOOK_SECONDS = 0.1  # between an idle thread's looks at the others
MAX_WAITS = 1_000  # in one call; past that it is a loop that never ends


class WaitsForEver(BaseException):
    """Not an `Exception`, so that a loop which retries on errors ends too."""


def shorten_waits(task: Task) -> None:
    Clock(task).install()
    _shorten_async_waits(task)


class Clock:
    """Shortens waits, and moves the time on by what they skip."""

    def __init__(self, task: Task) -> None:
        self._task = task
        self._ahead = float(LATER_SECONDS if task.world == LATER else 0)
        self._counts = threading.local()
        self._time, self._monotonic, self._sleep = time.time, time.monotonic, time.sleep

    def install(self) -> None:
        # Bound methods, which stay plain functions when a class takes one as an attribute, as the originals do.
        time.time, time.monotonic, time.sleep = self.time, self.monotonic, self.sleep  # type: ignore[assignment]
        wait = threading.Event.wait

        def short_wait(event: threading.Event, timeout: float | None = None) -> bool:
            if not timeout:
                return wait(event, timeout)
            if not (is_set := wait(event, self._shortened(timeout, WAIT_SECONDS))):
                self._ahead += timeout
            return is_set

        threading.Event.wait = short_wait  # type: ignore[method-assign,assignment]
        self._shorten_waits_on_conditions()
        if self._task.world == LATER:
            self._move_the_calendar()

    def time(self) -> float:
        return self._time() + self._ahead

    def monotonic(self) -> float:
        return self._monotonic() + self._ahead

    def sleep(self, seconds: float) -> None:
        self._sleep(self._shortened(float(seconds), 0.02))
        self._ahead += float(seconds)

    def _shortened(self, seconds: float, longest: float) -> float:
        """Return how long to wait in fact. A loop's waits get shorter and shorter, and at last it is stopped."""
        counts = vars(self._counts)
        count = counts[self._task.label] = counts.get(self._task.label, 0) + 1
        if count > MAX_WAITS:
            self._task.cut_off(FOR_EVER)
            raise WaitsForEver
        return min(seconds, longest / count**2)

    def _shorten_waits_on_conditions(self) -> None:
        """Have a wait for a queue, a future or a semaphore time out soon, once no other thread is at work to end it."""
        wait, notify = threading.Condition.wait, threading.Condition.notify
        idle: set[threading.Thread] = set()

        def counted_notify(condition: threading.Condition, n: int = 1) -> None:
            vars(condition)["notices"] = vars(condition).get("notices", 0) + 1
            notify(condition, n)

        def is_notified_in(condition: threading.Condition, seconds: float) -> bool:
            # A notice that comes just as the time is up would be lost between two waits.
            before = vars(condition).get("notices")
            return wait(condition, seconds) or vars(condition).get("notices") != before

        def timed_wait(condition: threading.Condition, timeout: float) -> bool:
            deadline = self._monotonic() + timeout
            while len(set(threading.enumerate()) - idle) > self._task.has_returned:
                if (left := deadline - self._monotonic()) <= 0:
                    return False
                if is_notified_in(condition, min(left, LOOK_SECONDS)):
                    return True
            if not (is_notified := is_notified_in(condition, self._shortened(timeout, WAIT_SECONDS))):
                self._ahead += timeout
            return is_notified

        def idle_wait(condition: threading.Condition, timeout: float | None = None) -> bool:
            idle.add(threading.current_thread())
            try:
                return timed_wait(condition, timeout) if timeout and timeout > 0 else wait(condition, timeout)
            finally:
                idle.discard(threading.current_thread())

        threading.Condition.wait = idle_wait  # type: ignore[method-assign,assignment]
        threading.Condition.notify = counted_notify  # type: ignore[method-assign,assignment]
        # These two work out what is left of a timeout, by a clock that they took when they were imported.
        vars(queue)["time"] = vars(threading)["_time"] = self.monotonic

    def _move_the_calendar(self) -> None:
        import datetime

        real_date, real_datetime, now = datetime.date, datetime.datetime, self.time

        class StandsForItsBase(type):
            def __instancecheck__(cls, instance: object) -> bool:
                kind: Any = cls
                return type.__instancecheck__(kind.__base__ if kind in (Date, DateTime) else kind, instance)

        class Date(real_date, metaclass=StandsForItsBase):  # type: ignore[misc,valid-type]
            today = classmethod(lambda cls: cls.fromtimestamp(now()))

        class DateTime(real_datetime, metaclass=StandsForItsBase):  # type: ignore[misc,valid-type]
            today = classmethod(lambda cls: cls.fromtimestamp(now()))
            utcnow = classmethod(lambda cls: cls.now(datetime.timezone.utc).replace(tzinfo=None))

        DateTime.now = classmethod(lambda cls, tz=None: cls.fromtimestamp(now(), tz))
        vars(datetime).update(date=Date, datetime=DateTime)
        localtime, gmtime, strftime = time.localtime, time.gmtime, time.strftime
        vars(time).update(
            time_ns=lambda: int(now() * 1e9),
            localtime=lambda seconds=None: localtime(now() if seconds is None else seconds),
            gmtime=lambda seconds=None: gmtime(now() if seconds is None else seconds),
            strftime=lambda pattern, moment=None: strftime(pattern, moment or localtime(now())),
        )


def _shorten_async_waits(task: Task) -> None:
    """Have an event loop skip ahead when it has only timers to wait for, and stop when it has nothing at all."""
    select = selectors.DefaultSelector.select

    def select_or_skip(selector: Any, timeout: float | None = None) -> Any:
        if timeout == 0 or sys._getframe(1).f_code.co_name != "_run_once":
            return select(selector, timeout)
        # A loop always watches one descriptor of its own. Any other, or a thread, may be work that a timer would abort.
        watches_others = len(selector.get_map()) > 1
        if timeout is None:
            return select(selector, None) if watches_others else wait_for_threads(selector)
        is_busy = watches_others or threading.active_count() > 1
        if not (ready := select(selector, min(timeout, BUSY_SECONDS) if is_busy else 0)):
            time.sleep(timeout)
        return ready

    def wait_for_threads(selector: Any) -> Any:
        """Wait while another thread could give the loop work. The one that made the call cannot, once that returned."""
        while threading.active_count() > 1 + task.has_returned:
            if ready := select(selector, LOOK_SECONDS):
                return ready
        if ready := select(selector, 0):
            return ready
        if not task.has_returned:
            task.cut_off(FOR_EVER)
        raise WaitsForEver

    selectors.DefaultSelector.select = select_or_skip  # type: ignore[method-assign,assignment]
