import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cujo_sandbox.parsing import NotAReportError, parse_hello, parse_report
from cujo_sandbox.reports import MAX_COLLECTED, MAX_ROWS, SENSORS, Event, Process, StepReport

READ = {"kind": "decoy", "target": "/home/builder/.ssh/id_rsa"}
NAMES = st.sampled_from([*StepReport.model_fields, *Event.model_fields, *Process.model_fields, "sensor", "armed"])
TEXT = st.text(st.characters(exclude_categories=()), max_size=8)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | TEXT | st.sampled_from([READ, *SENSORS]),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(NAMES | TEXT, inner, max_size=4),
    max_leaves=12,
)


def parse(**parts):
    return parse_report(json.dumps({"exit_code": 0, **parts}).encode())


def test_a_malformed_part_does_not_erase_the_others():
    report = parse(events=[7, READ, {"kind": "new"}], files="none", collected={"/a": "kept", "/b": 1}, output="said")
    assert (report.events, report.collected, report.output) == ((Event(**READ),), {"/a": "kept"}, "said")
    assert sorted(fault.split("`")[1] for fault in report.faults) == ["collected", "events", "files"]


def test_past_a_cap_the_rest_is_kept_with_a_fault():
    report = parse(events=[READ] * (MAX_ROWS + 1), collected={"/a": "x" * (MAX_COLLECTED + 1)})
    assert (len(report.events), report.collected, len(report.faults)) == (MAX_ROWS, {}, 2)


def test_the_box_cannot_speak_for_the_trusted_side():
    report = parse(gateway=[{"host": "a.invalid", "port": 1, "allowed": True}], faults=["made up"])
    assert report == StepReport(exit_code=0)
    assert parse_hello(b'{"faults": ["made up"]}').faults == ()


@pytest.mark.parametrize("exit_code", [None, False, "0", 0.0, 10**30])
def test_only_a_number_says_how_a_step_ended(exit_code):
    report = parse(exit_code=exit_code)
    assert not report.ok
    assert report.faults


def test_a_sensor_is_armed_only_if_all_that_is_said_of_it_says_so():
    said = [("decoy", True), ("proxy", False), ("proxy", True), ("audit", "maybe")]
    hello = parse_hello(json.dumps({"health": [{"sensor": name, "armed": armed} for name, armed in said]}).encode())
    assert {health.sensor: health.armed for health in hello.health} == dict.fromkeys(SENSORS, False) | {"decoy": True}


def test_a_lone_surrogate_is_replaced_and_a_pair_is_kept():
    assert parse(output="a\udc80🐕").output == "a?🐕"


@pytest.mark.parametrize(
    "line", [b"", b"[]", b"null", b"{", b"[" * 10**6, b'{"seconds": ' + b"9" * 10**5 + b"}"], ids=len
)
def test_a_line_that_is_no_object_is_refused(line):
    with pytest.raises(NotAReportError):
        parse_report(line)


@given(st.dictionaries(NAMES, JSON))
def test_any_object_gives_a_report_that_can_be_stored_and_keeps_its_good_rows(parts):
    parts["events"] = [parts.get("events"), READ]
    line = json.dumps(parts).encode()
    report = parse_report(line)
    assert Event(**READ) in report.events
    stored = report.model_copy(update={"earlier_output": ""})  # that goes to the step's log
    assert StepReport.model_validate_json(report.model_dump_json()) == stored
    assert len(parse_hello(line).health) == len(SENSORS)


@given(st.binary(max_size=20), st.integers(0, 80))
def test_damage_to_a_line_is_refused_or_gives_a_report_that_can_be_stored(noise, at):
    line = json.dumps({"exit_code": 0, "events": [READ]}).encode()
    with suppress(NotAReportError):
        assert parse_report(line[:at] + noise + line[at:]).model_dump_json()
