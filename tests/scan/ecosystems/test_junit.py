from xml.sax.saxutils import quoteattr

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cujo_service.scan.ecosystems.junit import read_junit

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
