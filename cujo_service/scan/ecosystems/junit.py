"""Reads JUnit XML, which most test runners can write."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from cujo_sandbox.reports import StepReport
from cujo_service.scan.model.testing import TestCase, TestRun
from cujo_service.text import excerpt

MAX_MESSAGE = 2_000
MESSAGE_LINES = 20  # that are kept of one failure


def other_runner(report: StepReport, name: str, output: str) -> TestRun:
    """The JUnit XML that a command wrote; failing that, the command is the one test."""
    texts = (text for path, text in sorted(report.collected.items()) if path.endswith(".xml"))
    cases = _final_results([read_junit(text) or [] for text in texts], report.ok)
    finished = report.exit_code is not None
    if cases or not finished:
        return TestRun(report.ok, finished, cases, output=output)
    case = TestCase(name, "passed") if report.ok else TestCase(name, "failed", output)
    return TestRun(report.ok, finished, (case,), output=output, by_exit_code=True)


def _final_results(files: Sequence[Sequence[TestCase]], exit_ok: bool) -> tuple[TestCase, ...]:
    """Return one result for each test, where a runner that retries has listed each attempt.

    Tests may also merely share a name, so a failure stands if nothing else explains why the command failed. Files have
    no order: a failure in one is taken for an earlier attempt only if the command succeeded.
    """
    listed = [case for cases in files for case in cases]
    last = [case for cases in files for case in _last_attempts(cases)]
    is_explained = exit_ok or any(case.status == "failed" for case in last)
    by_weight = ("skipped", "failed", "passed") if exit_ok else ("skipped", "passed", "failed")
    weighed = sorted(last if is_explained else listed, key=lambda case: by_weight.index(case.status))
    results = {case.id: case for case in (*listed, *weighed)}
    failed = {case.id for case in listed if case.status == "failed"}
    return tuple(replace(case, retried=case.status == "passed" and case.id in failed) for case in results.values())


def _last_attempts(cases: Sequence[TestCase]) -> list[TestCase]:
    """Return each test's last entry in one file. A skipped entry is no attempt."""
    skipped_first = sorted(cases, key=lambda case: case.status != "skipped")
    return list({case.id: case for case in skipped_first}.values())


def parse_junit(text: str) -> Element | None:
    """None if the text is not a JUnit report, or declares entities as an XML bomb does."""
    try:
        root = ElementTree.fromstring(text.lstrip("\ufeff \t\r\n"))
    except (ParseError, DefusedXmlException, ValueError):
        return None
    return root if root.tag in ("testsuites", "testsuite") else None


def read_junit(text: str) -> list[TestCase] | None:
    if (root := parse_junit(text)) is None:
        return None
    suites = {case: suite.get("name", "") for suite in root.iter("testsuite") for case in suite.findall("testcase")}
    return [_case(case, suites.get(case, "")) for case in root.iter("testcase")]


def status_of(case: Element) -> Literal["passed", "failed", "skipped"]:
    if _problems(case):
        return "failed"
    return "passed" if case.find("skipped") is None else "skipped"


def _problems(case: Element) -> list[Element]:
    return [*case.findall("failure"), *case.findall("error")]


def _case(case: Element, suite: str) -> TestCase:
    name = "::".join(filter(None, (case.get("classname") or suite, case.get("name"))))
    message = next((each.get("message") or each.text or "" for each in _problems(case)), "")
    return TestCase(name, status_of(case), excerpt(message, MESSAGE_LINES))
