"""A finished run as one OTLP trace, with a span for each turn and step. Importing this needs the `otlp` extra.

A trace holds names, times and counts: no command, output or title. It is built from the stored result, so it is the
same whichever worker sends it, and however often.
"""

import hashlib
from collections.abc import Iterator, Mapping
from datetime import datetime

from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import ReadableSpan
from opentelemetry.trace import SpanContext

from cujo_service.redact import redact
from cujo_service.scan.model.result import TurnRecord
from cujo_service.text import one_line

Attributes = Mapping[str, str | int]
_RESOURCE = Resource({"service.name": "cujo"})


class Trace:
    def __init__(self, run_id: str, started: datetime) -> None:
        self._run_id = run_id
        self._started = started.timestamp()

    def encode(self, seconds: float, attributes: Attributes, turns: tuple[TurnRecord, ...]) -> bytes:
        spans = [self._span((), "run", 0, seconds, attributes)]
        for number, turn in enumerate(turns):
            # A cached turn ran in another run.
            if turn.steps and not turn.cached:
                spans += self._turn(number, turn)
        return bytes(encode_spans(spans).SerializeToString())

    def _turn(self, number: int, turn: TurnRecord) -> Iterator[ReadableSpan]:
        start, end = turn.steps[0].started, turn.steps[-1].started + turn.steps[-1].seconds
        unarmed = sum(not sensor.armed for sensor in turn.sensors)
        yield self._span((number,), turn.name, start, end, {"side": turn.side, "unarmed_sensors": unarmed})
        for index, step in enumerate(turn.steps):
            outcome: Attributes = {"timed_out": step.timed_out} if step.exit_code is None else {"exit": step.exit_code}
            attributes = {"phase": step.phase, **outcome}
            yield self._span((number, index), step.name, step.started, step.started + step.seconds, attributes)

    def _span(
        self, place: tuple[int, ...], name: str, start: float, end: float, attributes: Attributes
    ) -> ReadableSpan:
        return ReadableSpan(
            one_line(redact(name), 100),
            context=self._context(place),
            parent=self._context(place[:-1]) if place else None,
            resource=_RESOURCE,
            attributes={f"cujo.{key}": value for key, value in attributes.items()},
            start_time=int((self._started + start) * 1e9),
            end_time=int((self._started + end) * 1e9),
        )

    def _context(self, place: tuple[int, ...]) -> SpanContext:
        return SpanContext(_number(self._run_id, 16), _number(f"{self._run_id}{place}", 8), is_remote=False)


def _number(text: str, size: int) -> int:
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:size])
