import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cujo_sandbox.reports import StepReport
from cujo_sensors.layout import CHECKOUT
from cujo_service.scan.ecosystems.ruby.results import read_results
from cujo_service.scan.ecosystems.ruby.scripts import RESULTS
from tests.scan.shapes import fields, soup

FILE = f"{CHECKOUT}/shop/test/a_test.rb"
END = '{"kind": "end"}'


def row(name, status="passed", file=FILE, kind="test"):
    return json.dumps({"kind": kind, "file": file, "name": name, "status": status, "line": 3})


def read(*runs, exit_code=1):
    collected = {f"{RESULTS}/{number}": "\n".join(rows) for number, rows in enumerate(runs)}
    return read_results(StepReport(exit_code=exit_code, collected=collected), "shop")


def test_a_test_keeps_its_id_whatever_the_order_and_the_version_of_a_gem():
    rows = [row("A::same", "failed"), row("A::same"), row("Lint::works", "skipped", "/gems/lint-1.2/lint.rb")]
    run = read([*rows, END])
    assert [(case.id, case.status, case.path, case.line) for case in run.cases] == [
        ("lint.rb::Lint::works", "skipped", None, None),
        ("test/a_test.rb::A::same", "passed", "shop/test/a_test.rb", 3),
        ("test/a_test.rb::A::same[2]", "failed", "shop/test/a_test.rb", 3),
    ]
    assert run.complete
    assert read([*reversed(rows), END]) == run


@pytest.mark.parametrize(("second", "exit_code"), [([row("B::b"), '{"kind": "te'], 0), ([], 0), ([END], None)])
def test_a_run_is_complete_only_if_every_runner_came_to_its_end(second, exit_code):
    assert not read([row("A::a"), END], second, exit_code=exit_code).complete


def test_a_file_that_does_not_load_is_told_once():
    run = read(*[[row("", "failed", kind="unloadable"), END]] * 2)
    assert ([error.id for error in run.collection_errors], run.cases) == (["test/a_test.rb"], ())


def test_with_no_known_runner_there_is_no_run():
    assert read() is None


ROWS = st.builds(row, st.text(), file=soup("/", "..", "a").map(f"{CHECKOUT}/".__add__))


@given(st.lists(ROWS | fields("kind", "file", "name", "line", "test", "end").map(json.dumps) | st.text(), max_size=3))
def test_any_rows_can_be_read_and_point_into_the_repository(lines):
    assert not any({"", ".."}.intersection(case.path.split("/")) for case in read(lines).cases if case.path)
