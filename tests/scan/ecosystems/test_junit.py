from xml.sax.saxutils import quoteattr

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cujo_sandbox.reports import StepReport
from cujo_service.scan.ecosystems.junit import other_runner, read_junit
from cujo_service.scan.ecosystems.node.tests.bun import bun_rows

ENTITIES = '<!ENTITY e0 "ha">' + "".join(f'<!ENTITY e{n + 1} "&e{n};&e{n};&e{n};">' for n in range(30))
BODIES = {"passed": "", "failed": "<failure message='no'/>", "skipped": "<skipped/>"}
NAMES = st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1)


@given(st.lists(st.tuples(NAMES, st.sampled_from(list(BODIES)))), st.sampled_from(["", "\ufeff", "\r\n"]))
def test_what_was_written_is_read(cases, lead):
    rows = "".join(f"<testcase name={quoteattr(name)}>{BODIES[status]}</testcase>" for name, status in cases)
    text = f"{lead}<?xml version='1.0'?><testsuites><testsuite name='s'>{rows}</testsuite></testsuites>"
    assert [(case.id, case.status) for case in read_junit(text)] == [(f"s::{name}", status) for name, status in cases]


def test_an_error_is_a_failure():
    [case] = read_junit("<testsuite><testcase classname='c' name='n'><error>boom</error></testcase></testsuite>")
    assert (case.id, case.status, case.message) == ("c::n", "failed", "boom")


@pytest.mark.parametrize(
    "text",
    [
        f"<!DOCTYPE t [{ENTITIES}]><testsuite>&e30;</testsuite>",
        '<!DOCTYPE t [<!ENTITY e SYSTEM "file:///etc/hostname">]><testsuite>&e;</testsuite>',
        "<coverage/>",
        "<testsuite>",
    ],
    ids=["bomb", "external", "other", "cut"],
)
def test_anything_else_is_not_a_report(text):
    assert read_junit(text) is None


@given(st.text())
def test_arbitrary_text_gives_no_results(text):
    assert not read_junit(text)


def attempts(letters, others=""):
    """A file that lists one test once for each letter: Passed, Failed or Skipped."""
    bodies = {status[0].upper(): body for status, body in BODIES.items()}
    rows = "".join(f"<testcase name='a' line='3'>{bodies[letter]}</testcase>" for letter in letters)
    return f"<testsuites><testsuite name='s'>{rows}{others}</testsuite></testsuites>"


@pytest.mark.parametrize(
    ("files", "exit_code", "status"),
    [
        ([attempts("FFP")], 0, "passed"),
        ([attempts("FP", "<testcase name='known'><failure/></testcase>")], 1, "passed"),
        ([attempts("FFF")], 1, "failed"),
        ([attempts("PPF")], 1, "failed"),  # pytest-rerunfailures leaves the earlier attempts empty
        ([attempts("SSP")], 0, "passed"),  # TestNG calls them skipped
        ([attempts("FS")], 0, "failed"),
        ([attempts("FP")], 1, "failed"),  # two tests of one name
        ([attempts("P"), attempts("F")], 0, "passed"),
        ([attempts("F"), attempts("P")], 1, "failed"),
    ],
)
def test_a_test_that_was_retried_has_one_result(files, exit_code, status):
    report = StepReport(exit_code=exit_code, collected={f"/{number}.xml": text for number, text in enumerate(files)})
    assert [case.status for case in other_runner(report, "check", "").cases if case.id == "s::a"] == [status]


@pytest.mark.parametrize(
    ("letters", "results"), [("FFP", ["passed"]), ("FF", ["failed"]), ("PF", ["passed", "failed"])]
)
def test_buns_retries_are_not_taken_for_tests(letters, results):
    assert [row.status for row in bun_rows("/", attempts(letters), "") if row.kind == "test"] == results
