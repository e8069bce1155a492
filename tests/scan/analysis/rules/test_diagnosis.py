"""The advice for a project that works on neither side."""

from dataclasses import replace

import pytest

from cujo_sandbox.reports import Event, Frame, Process
from cujo_sensors.layout import CHECKOUT
from cujo_service.scan.model import testing
from tests.scan.analysis.recorded import FAILING, PASSING, judged
from tests.scan.findings import only

FRAMES = 'Traceback (most recent call last):\n  File "/a/b.py", line 3, in c\n    raise ValueError(key) from None\n'


def failing(message):
    return replace(FAILING, cases=(replace(FAILING.cases[0], message=message),))


@pytest.mark.parametrize(
    ("line", "mends_it"),
    [
        ("KeyError: 'SHOP_LICENCE'", "`env: {SHOP_LICENCE: VALUE}`"),
        ("ImproperlyConfigured: Set the SECRET_KEY environment variable", "`env: {SECRET_KEY: VALUE}`"),
        ("Error: Missing environment variable: REGION", "`env: {REGION: VALUE}`"),
        ("check.sh: line 3: API_URL: unbound variable", "`env: {API_URL: VALUE}`"),
        ("cart_test.go:9: DATABASE_URL is not set", "`env: {DATABASE_URL: VALUE}`"),
        ("sqlite3.OperationalError: no such table: orders", "`setup`"),
        ("FileNotFoundError: [Errno 2] No such file or directory: 'build/rates.json'", "`setup`"),
        ("Error: Cannot find module '../dist/index.js'", "`setup`"),
        ("ModuleNotFoundError: No module named 'yaml'", "`install`"),
        ("error: No interpreter found for Python 3.14 in search path", '`tools: {python: "3.14"}`'),
        ("/bin/sh: 1: protoc: not found", "no `protoc`. Name it under `tools`"),
        ("FileNotFoundError: [Errno 2] No such file or directory: 'docker'", "no Docker. Name the servers"),
        ("Error: Could not find a working container runtime strategy", "under `services`"),
        ("KeyError: 'total'", "with `env`, `setup` or `services`"),
    ],
)
def test_the_cause_is_the_errors_own_line_and_the_remedy_names_its_key(line, mends_it):
    tests = failing(FRAMES + line)
    # A host that is refused meanwhile is not the cause, where the error names another.
    refused = [] if "'total'" in line else [Event(kind="lookup", target="stats.example.com")]
    cause = judged({"tests": tests}, tests=tests, events=refused).cause
    assert cause.text == f"`{line}`."
    assert mends_it in cause.remedy
    assert "wrong commands" not in cause.remedy


@pytest.mark.parametrize(
    ("line", "remedy"),
    [
        ("Because acme-core was not found in the package registry and you require it", "The registry lacks it"),
        ("404 Not Found - GET https://mirror.invalid/@acme%2fcore - Not found", "The registry lacks it"),
        ("error: no matching package named 'acme' found", "The registry lacks it"),
        ("error: the lock file is damaged", "wrong commands"),
    ],
)
def test_a_failed_install_is_told_alike(line, remedy):
    failed = testing.Readiness(False, f"Resolving\n{line}\nDone in 2 s")
    cause = judged({"installed": failed}, installed=failed).cause
    assert (cause.text, remedy in cause.remedy) == (f"`{line}`.", True)


@pytest.mark.parametrize("message", ["URLError: Name or service not known", "lookup rates.example.com: no such host"])
def test_a_new_test_that_fails_for_a_refused_host_says_so(message):
    new = testing.TestCase("a::new", "failed", message)
    python = Process(id=1, program="/usr/bin/python3", argv=("python3", "-m", "pytest"), cwd=CHECKOUT)
    call = Event(kind="lookup", target="rates.example.com", process=1, stack=[Frame(file=f"{CHECKOUT}/a.py", line=1)])
    result = judged(tests=replace(FAILING, cases=(*PASSING.cases, new)), processes=[python], events=[call])
    assert only(result, "new-test-failing").title.endswith("fails because the box refused rates.example.com")


def suite(failing_tests, message=""):
    cases = (testing.TestCase(f"a::t{n}", "failed" if n < failing_tests else "passed", message) for n in range(60))
    return testing.TestRun(not failing_tests, True, tuple(cases))


def test_many_tests_that_fail_on_both_sides_get_the_remedy_for_their_cause_alone():
    tests = suite(8, "KeyError: 'SHOP_LICENCE'")
    finding = only(judged({"tests": tests}, tests=tests), "tests-failing")
    assert finding.advice.endswith("`env: {SHOP_LICENCE: VALUE}` in `.cujo.yml` on the default branch.")
    assert finding.allow == ()


def test_no_entries_are_offered_for_only_some_of_a_findings_tests():
    *named, rest = judged({"tests": suite(0)}, tests=suite(30)).notable
    assert [len(finding.allow) for finding in named] == [1] * 10
    assert (rest.allow, "allow:" in rest.advice) == ((), False)
