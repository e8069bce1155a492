"""Reads JUnit XML, which most test runners can write."""

from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from cujo_service.scan.ecosystems.interface import TestCase
from cujo_service.text import clip

MAX_MESSAGE = 2_000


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
