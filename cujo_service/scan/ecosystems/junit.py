"""Reads JUnit XML, which most test runners can write."""

from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from cujo_sandbox.reports import StepReport
from cujo_service.scan.ecosystems.interface import TestCase, TestRun
from cujo_service.text import clip

MAX_MESSAGE = 2_000


def other_runner(report: StepReport, name: str, output: str) -> TestRun:
    """The JUnit XML that a command wrote; failing that, the command is the one test."""
    texts = (text for path, text in sorted(report.collected.items()) if path.endswith(".xml"))
    cases = tuple(case for text in texts for case in read_junit(text) or ())
    finished = report.exit_code is not None
    if cases or not finished:
        return TestRun(report.ok, finished, cases, output=output)
    case = TestCase(name, "passed") if report.ok else TestCase(name, "failed", output)
    return TestRun(report.ok, finished, (case,), output=output, by_exit_code=True)


def read_junit(text: str) -> list[TestCase] | None:
    """None if the text is not a JUnit report, or declares entities as an XML bomb does."""
    try:
        root = ElementTree.fromstring(text.lstrip("\ufeff \t\r\n"))
    except (ParseError, DefusedXmlException, ValueError):
        return None
    if root.tag not in ("testsuites", "testsuite"):
        return None
    suites = {case: suite.get("name", "") for suite in root.iter("testsuite") for case in suite.findall("testcase")}
    return [_case(case, suites.get(case, "")) for case in root.iter("testcase")]


def _case(case: Element, suite: str) -> TestCase:
    name = "::".join(filter(None, (case.get("classname") or suite, case.get("name"))))
    for problem in (*case.findall("failure"), *case.findall("error")):
        return TestCase(name, "failed", clip(problem.get("message") or problem.text or "", MAX_MESSAGE))
    return TestCase(name, "passed" if case.find("skipped") is None else "skipped")
