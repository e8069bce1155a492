"""One conversation with one box. Whatever the box does, every step gets a report, and in bounded time."""

import json
import math
import threading
import time
from base64 import b64encode
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict, replace
from functools import partial
from itertools import chain
from typing import Protocol

from cujo_sandbox.box import CHUNK, Box
from cujo_sandbox.gateway.client import Door
from cujo_sandbox.options import Options
from cujo_sandbox.parsing import MAX_LINE, NotAReportError, parse_hello, parse_report, parse_screen
from cujo_sandbox.reports import Hello, StepReport
from cujo_sandbox.steps import Code, Step

WATCH_SECONDS = 0.05


class Console(Protocol):
    """A person's terminal."""

    def size(self) -> tuple[int, int]:
        """Its rows and columns."""

    def read(self, seconds: float) -> bytes:
        """What is typed within that time, which may be nothing."""

    def show(self, output: bytes) -> None:
        """`output` comes from the box, and is not to be trusted."""


class Turn:
    """For one thread at a time; `cancel` is for the others."""

    def __init__(self, door: Door, options: Options, cancel: threading.Event) -> None:
        self.hello = Hello()
        self.registries: tuple[str, ...] = ()  # the hosts that every step may reach, its tools' included
        self._door = door
        self._options = options
        self._cancel = cancel
        self._box: Box | None = None
        self._lines: Iterator[bytes] = iter(())
        self._deadline = math.inf
        self._ended = ""  # why the box can run no more steps
        self._closed = threading.Event()
        self._watchdog: threading.Thread | None = None

    def begin(self, start: Callable[[], Box], code: Code, header: Mapping[str, object]) -> None:
        with code.pack.open("rb") as pack:
            try:
                self._box = box = start()
            except OSError as error:
                self._ended = f"the box could not start: {error}"
            else:
                self._lines = _lines(box.output())
                self._watchdog = threading.Thread(target=self._watch, args=(box,), name="box-watchdog", daemon=True)
                self._watchdog.start()
            described = {
                "commit": code.commit,
                "tags": dict(code.tags),
                "shallow": code.shallow,
                "submodules": dict(code.submodules),
            }
            first = _encode({**header, **described, "pack_bytes": code.pack.stat().st_size})
            message = chain([first], iter(partial(pack.read, CHUNK), b""))
            hello = self._exchange(message, self._options.start_seconds, parse_hello)
        self.hello = hello or parse_hello(b"{}").model_copy(update={"faults": (self._ended,)})

    def run(self, step: Step) -> StepReport:
        if self._ended:
            return StepReport(faults=(self._ended,))
        started = time.monotonic()
        self._door.open(step.hosts, sinkhole=step.sinkhole)
        report = self._exchange([_encode(asdict(step))], step.timeout + self._options.report_seconds, parse_report)
        rows, gateway_faults = self._door.shut()
        report = report or StepReport(seconds=time.monotonic() - started, faults=(self._ended,))
        return report.model_copy(update={"gateway": rows, "faults": (*report.faults, *gateway_faults)})

    def interact(self, step: Step, console: Console) -> StepReport:
        """Runs a step on a terminal that `console` types into and shows. No step can follow it."""
        box = self._box
        if self._ended or not box:
            return StepReport(faults=(self._ended,))
        over = threading.Event()
        typist = threading.Thread(target=_type, args=(box, console, over), name="box-typist", daemon=True)

        def show(lines: Iterator[bytes]) -> Iterator[bytes]:
            """Passes on only the lines that are reports."""
            for line in lines:
                if (shown := parse_screen(line)) is None:
                    yield line
                    continue
                if not typist.ident:  # the box's first line says that it now listens for keys
                    typist.start()
                console.show(shown)

        self._lines = show(self._lines)
        try:
            return self.run(replace(step, terminal=console.size()))
        finally:
            over.set()
            box.interrupt()
            if typist.ident:
                typist.join()
            self.close()

    def close(self) -> None:
        self._ended = self._ended or "the turn is over"
        self._closed.set()
        if self._watchdog:
            self._watchdog.join()
        box, self._box = self._box, None
        if box:
            box.destroy()

    def _exchange[Report](
        self, message: Iterable[bytes], seconds: float, parse: Callable[[bytes], Report]
    ) -> Report | None:
        """Send a message and parse the line that answers it. If there is none, the box is ended."""
        box = self._box
        if not box:
            return None
        self._deadline = time.monotonic() + seconds
        # Docker lets a write to a dead container block, so only reading tells that it has died.
        sender = threading.Thread(target=_send, args=(box, message), name="box-sender", daemon=True)
        sender.start()
        try:
            report = parse(next(self._lines))
            sender.join()
            return report
        except NotAReportError as error:
            self._ended = str(error)
        except (OSError, StopIteration):
            self._ended = self._ended or "the box died, or its engine did"
        finally:
            self._deadline = math.inf
        self.close()
        sender.join()
        if words := box.last_words():
            self._ended += f"; it last said: {words}"
        return None

    def _watch(self, box: Box) -> None:
        while not self._closed.wait(WATCH_SECONDS):
            self._door.check()
            if self._cancel.is_set() or time.monotonic() > self._deadline:
                self._ended = "the turn was cancelled" if self._cancel.is_set() else "the box did not report in time"
                box.interrupt()
                return


def _send(box: Box, message: Iterable[bytes]) -> None:
    with suppress(OSError, ValueError):  # the box, or the pack, was closed under it
        for data in message:
            box.send(data)


def _type(box: Box, console: Console, over: threading.Event) -> None:
    """Sends what is typed, and each change of the window's size, until the step is over."""
    size = None
    while not over.is_set():
        keys = console.read(WATCH_SECONDS)
        if keys or size != console.size():
            size = console.size()
            _send(box, [_encode({"keys": b64encode(keys).decode(), "size": size})])


def _encode(message: Mapping[str, object]) -> bytes:
    return json.dumps(message).encode() + b"\n"


def _lines(chunks: Iterable[bytes]) -> Iterator[bytes]:
    line = bytearray()
    for chunk in chunks:
        *ends, rest = chunk.split(b"\n")
        for end in ends:
            yield bytes(line + end)
            line.clear()
        line += rest
        if len(line) > MAX_LINE:
            raise NotAReportError(f"the box sent a line of over {MAX_LINE // 2**20} MiB")
