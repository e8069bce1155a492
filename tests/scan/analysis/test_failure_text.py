"""A test that fails on both sides."""

import pytest

from cujo_service.scan.model import testing
from cujo_service.scan.model.changes import Change
from tests.scan.analysis.recorded import judged
from tests.scan.findings import only

TRACEBACK = "Traceback (most recent call last):\n  File \"/a/shop.py\", line {}, in {}\n    {}\nKeyError: 'LICENCE'"


def judged_with(on_base, on_head, lines=(None, None), changes=()):
    def run(message, line):
        failing = testing.TestCase("t.py::a", "failed", message, "t.py", line)
        return testing.TestRun(False, True, (failing, *(testing.TestCase(f"t.py::{n}", "passed") for n in "bc")))

    return judged({"tests": run(on_base, lines[0])}, {"changes": changes}, tests=run(on_head, lines[1]))


@pytest.mark.parametrize(
    ("on_base", "on_head"),
    [
        ("No such file: '/tmp/pytest-0/tmpab_cdefg/x'", "No such file: '/tmp/pytest-1/tmpzyxwvuts/x'"),
        ("ENOENT: open 'out/build-aBcDeF'", "ENOENT: open 'out/build-Zq4yXw'"),
        ("assert <Cart at 0x7f3a9c10> is None", "assert <Cart at 0x7fbe0d48> is None"),
        ("connect ECONNREFUSED 127.0.0.1:43121", "connect ECONNREFUSED 127.0.0.1:39007"),
        ("expired at 2026-12-29T23:59:59.120Z", "expired at 2026-12-30T00:00:04.977Z"),
        ("Tue Dec 29 23:59:59 2026 is past", "Wed Dec 30 00:00:04 2026 is past"),
        ("gave up after 12 ms (pid 57)", "gave up after 340 ms (pid 61)"),
        ("assert 0.52 < 0.5", "assert 0.61 < 0.5"),
        ("no order 6f1c2a9e-aaaa-4bbb-8ccc-abcdefabcdef", "no order deadbeef-1111-4222-9333-0123456789ab"),
        ("assert {'a', 'b'} == set()", "assert {'b', 'a'} == set()"),
        (TRACEBACK.format(4, "total", "env[name]"), TRACEBACK.format(19, "_sum", "os.environ[key]")),
        ("cart_test.go:12: got 3, want 4", "cart_test.go:31: got 3, want 4"),
        ("thread 'a' (71) panicked at src/lib.rs:9:5:\nno key", "thread 'a' (88) panicked at src/lib.rs:14:9:\nno key"),
        ("Error: no key\n    at total (/a/price.js:3:9)", "Error: no key\n    at sum (/a/sum.js:8:1)\n    at b"),
    ],
)
def test_the_same_failure_is_listed_whatever_names_times_and_lines_it_holds(on_base, on_head):
    result = judged_with(on_base, on_head, (7, 12), [Change("t.py", "t.py")])
    assert (result.verdict, [row.what for row in result.not_checked]) == ("pass", ["t.py::a"])


@pytest.mark.parametrize(
    ("on_base", "on_head", "lines"),
    [
        ("KeyError: 'LICENCE'", "AssertionError: assert '0.20' == '0.10'", (None, None)),
        ("cart_test.go:12: got 3, want 4", "cart_test.go:12: got 0, want 4", (None, None)),
        (">   assert is_paid\nAssertionError", ">   assert is_open\nAssertionError", (None, None)),
        ("assertion failed", "assertion failed", (12, 7)),
    ],
)
def test_another_failure_warns(on_base, on_head, lines):
    finding = only(judged_with(on_base, on_head, lines), "tests-failing", "t.py::a fails on base too, but in another")
    assert on_base in finding.detail
    assert on_head in finding.detail
