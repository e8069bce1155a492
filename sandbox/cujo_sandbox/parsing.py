"""Turns a line from a box into a report. What is malformed becomes a fault, and the rest is kept."""

import json
import re
from base64 import b64decode
from collections import defaultdict
from typing import Any

from pydantic import ValidationError

from cujo_sandbox.reports import MAX_COLLECTED, MAX_ROWS, SENSORS, Health, Hello, StepReport

MAX_LINE = 64 * 2**20  # bytes: the collected files with their escapes, and every row at an ordinary length
_SCREEN = re.compile(rb'\{"screen":"((?:[A-Za-z0-9+/]{4})*+(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?)"\}')
_OURS = ("gateway", "faults")


class NotAReportError(ValueError):
    """Nothing in the line can be used, and so nothing that follows it can be matched to a step."""


def parse_hello(line: bytes) -> Hello:
    hello, faults = _salvage(Hello, _load(line))
    # Of two words on one sensor, the worse stands.
    heard = {health.sensor: health for health in sorted(hello.health, key=lambda health: not health.armed)}
    health = (heard.get(sensor, Health(sensor=sensor, armed=False, reason="it did not report")) for sensor in SENSORS)
    return Hello(health=tuple(health), faults=tuple(faults))


def parse_report(line: bytes) -> StepReport:
    report, faults = _salvage(StepReport, _load(line))
    if report.exit_code is None and not report.timed_out:
        faults.append("the report does not say how the step ended")
    if sum(map(len, report.collected.values())) > MAX_COLLECTED:
        faults.append(f"the collected files hold over {MAX_COLLECTED:,} characters")
        report = report.model_copy(update={"collected": {}})
    return report.model_copy(update={"faults": tuple(faults)})


def parse_screen(line: bytes) -> bytes | None:
    """What an interactive step showed on its terminal. None for any other line."""
    found = _SCREEN.fullmatch(line)
    return b64decode(found[1]) if found else None


def _load(line: bytes) -> dict[str, Any]:
    try:
        data = json.loads(line.decode(errors="replace"))
        if b"\\ud" in line or b"\\uD" in line:
            # JSON can spell a lone surrogate, which UTF-8 cannot hold.
            data = json.loads(json.dumps(data, ensure_ascii=False).encode(errors="replace"))
    except (ValueError, RecursionError):
        data = None
    if not isinstance(data, dict):
        raise NotAReportError(f"the box sent a line that is not a report: {line[:80]!r}")
    return {name: value for name, value in data.items() if name not in _OURS}


def _salvage[Report: (Hello, StepReport)](model: type[Report], data: dict[str, Any]) -> tuple[Report, list[str]]:
    faults = []
    for name in model.model_fields:
        if isinstance(data.get(name), list) and len(data[name]) > MAX_ROWS:
            faults.append(f"the report's `{name}` has over {MAX_ROWS:,} rows")
            del data[name][MAX_ROWS:]
    # Each round drops the bad rows of a part, or else the part, and every part has a default.
    while True:
        try:
            return model.model_validate(data), faults
        except ValidationError as error:
            faults += _drop_malformed(data, error)


def _drop_malformed(data: dict[str, Any], error: ValidationError) -> list[str]:
    rows: dict[str, set[int | str]] = defaultdict(set)
    faults: dict[str, str] = {}
    for problem in error.errors(include_url=False, include_input=False, include_context=False):
        part, *within = problem["loc"]
        rows[str(part)].update(within[:1])
        faults.setdefault(str(part), f"the report's `{part}` is malformed: {problem['msg']}")
    for name, bad in rows.items():
        value = data.pop(name)
        if bad and isinstance(value, list):
            data[name] = [row for at, row in enumerate(value) if at not in bad]
        elif isinstance(value, dict) and bad & value.keys():
            data[name] = {key: text for key, text in value.items() if key not in bad}
    return list(faults.values())
