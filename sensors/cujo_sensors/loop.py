"""The supervisor's one thread. All sensors share it, so they see acts in the order that they happened.

Being the box's first process, it cannot be killed from inside; a second thread or process could be.
"""

import os
import select
import signal
from collections.abc import Callable

Handler = Callable[[], object]


class Loop:
    def __init__(self) -> None:
        self._epoll = select.epoll()
        self._handlers: dict[int, Handler] = {}
        self._poll = select.poll()
        self._poll.register(self._epoll, select.POLLIN)
        self._calls: tuple[int, Handler] | None = None
        self._on_signal: dict[int, Handler] = {}
        self._signals, wakeup = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        signal.set_wakeup_fd(wakeup, warn_on_full_buffer=False)
        self.watch(self._signals, self._deliver_signals)

    def watch(self, fd: int, handler: Handler, events: int = select.EPOLLIN) -> None:
        (self._epoll.modify if fd in self._handlers else self._epoll.register)(fd, events)
        self._handlers[fd] = handler

    def forget(self, fd: int) -> None:
        if self._handlers.pop(fd, None):
            self._epoll.unregister(fd)

    def on_signal(self, number: int, handler: Handler) -> None:
        self._on_signal[number] = handler
        signal.signal(number, lambda *_: None)

    def watch_calls(self, fd: int, handler: Handler) -> None:
        """Trapped calls are answered last, so that all a process did before its call has been seen by then.

        They also stay out of epoll, which would lose the kernel's hand-over on one CPU.
        """
        self._calls = fd, handler
        self._poll.register(fd, select.POLLIN)

    def forget_calls(self) -> None:
        if self._calls:
            self._poll.unregister(self._calls[0])
            self._calls = None

    def turn(self, timeout: float) -> bool:
        """Handle what is ready within `timeout` seconds, and say whether anything was."""
        ready = dict(self._poll.poll(timeout * 1000))
        if self._epoll.fileno() in ready:
            for fd, _ in self._epoll.poll(0):
                if handler := self._handlers.get(fd):
                    handler()
        if self._calls and (events := ready.get(self._calls[0])):
            if events & select.POLLIN:
                self._calls[1]()
            else:
                self.forget_calls()
        return bool(ready)

    def _deliver_signals(self) -> None:
        for number in set(os.read(self._signals, 4096)):
            self._on_signal[number]()
