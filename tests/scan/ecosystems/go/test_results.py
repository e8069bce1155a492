import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cujo_sandbox.reports import StepReport
from cujo_service.scan.ecosystems.go.install import RECORDER
from cujo_service.scan.ecosystems.go.tests import read_results
from tests.scan.shapes import fields, quickly

SHOP = "code.invalid/shop/v2"
CART = f"{SHOP}/cart"


def event(action, test="", output="", package=CART):
    return json.dumps({"Action": action, "Package": package, "Test": test, "Output": output})


def read(*lines, exit_code=1):
    report = StepReport(exit_code=exit_code, collected={f"{RECORDER.results}/a": "\n".join(lines)})
    return read_results(report, SHOP, "api")


def told(cases):
    return [(each.id, each.status, each.path, each.line) for each in cases]


def test_each_test_and_subtest_has_a_result():
    run = read(
        event("pass", "TestMain2", package=SHOP),
        event("skip", "TestSlow"),
        event("output", "TestAdd/two", "    cart_test.go:12: got 3\n"),
        event("output", "TestAdd/two", "    --- FAIL: TestAdd/two (0.00s)\n"),
        event("fail", "TestAdd/two"),
        event("pass", "TestAdd/two"),
        event("fail"),
    )
    assert told(run.cases) == [
        ("shop::TestMain2", "passed", None, None),
        ("cart::TestSlow", "skipped", None, None),
        ("cart::TestAdd/two", "failed", "api/cart/cart_test.go", 12),
    ]
    assert (run.cases[2].message, run.collection_errors, run.complete) == ("cart_test.go:12: got 3", (), True)


@pytest.mark.parametrize("order", [list, reversed])
def test_a_second_run_that_skips_takes_nothing_from_the_first(order):
    first = [event("pass", "TestAdd"), event("run", "TestInner"), event("pass")]
    second = [event("skip", "TestAdd"), event("skip")]
    run = read(*(line for log in order([first, second]) for line in log))
    assert told(run.cases) == [("cart::TestAdd", "passed", None, None)]


def test_a_benchmark_fails_only_by_itself():
    crash = [event("run", "BenchmarkPay"), event("output", "BenchmarkPay", "panic: boom\n")]
    run = read(event("run", "BenchmarkAdd"), *crash, event("fail"))
    assert told(run.cases) == [("cart::BenchmarkPay", "failed", None, None)]


def test_a_test_that_never_ends_took_its_package_down():
    run = read(event("run", "TestAdd"), event("output", output="panic: boom\n"), event("fail"))
    assert (told(run.cases), run.stops_early) == ([("cart::TestAdd", "failed", None, None)], True)


def test_a_crash_fails_no_test_that_was_waiting_for_its_turn():
    started = [event("run", name) for name in ("TestAdd", "TestSum", "TestSum/two")]
    paused = [event("pause", name) for name in ("TestAdd", "TestSum/two")]
    run = read(*started, *paused, event("cont", "TestAdd"), event("output", output="panic: boom\n"), event("fail"))
    assert told(run.cases) == [("cart::TestAdd", "failed", None, None)]
    assert told(read(*started, *paused, event("fail")).collection_errors) == [("cart", "failed", None, None)]


COMPILER = [f"# {CART} [{CART}.test]", "cart/a.go:3:9: undefined: a", f"# {SHOP}", "./main.go:7:2: undefined: b"]


@pytest.mark.parametrize(
    "lines",
    [
        [*COMPILER, f"FAIL\t{CART} [build failed]", f"FAIL\t{SHOP} [build failed]"],
        [*(event("build-output", output=f"{each}\n") for each in COMPILER), event("fail"), event("fail", package=SHOP)],
    ],
    ids=["text", "events"],
)
def test_a_package_that_does_not_build_has_its_own_error(lines):
    errors = read(*lines).collection_errors
    assert told(errors) == [("cart", "failed", "api/cart/a.go", 3), ("shop", "failed", "api/main.go", 7)]
    assert "undefined: b" not in errors[0].message


def test_a_package_that_imports_a_broken_one_has_that_ones_error():
    assert told(read(*COMPILER[:2], event("fail", package=SHOP)).collection_errors) == [
        ("shop", "failed", "api/cart/a.go", 3)
    ]


def test_a_failure_that_another_test_brings_about_on_purpose_is_none():
    run = read(event("fail", "TestPanics/inner"), event("pass", "TestPanics"), event("pass"), exit_code=0)
    assert told(run.cases) == [("cart::TestPanics", "passed", None, None)]
    hidden_by_main = read(event("fail", "TestAdd"), event("output", output="FAIL\n"), event("pass"), exit_code=0)
    assert told(hidden_by_main.cases) == [("cart::TestAdd", "failed", None, None)]


def test_a_run_with_no_results_is_not_complete():
    assert not read("go: no such module").complete
    assert not read(event("pass", "TestAdd"), exit_code=None).complete
    assert read_results(StepReport(exit_code=0), SHOP, "") is None


def test_many_broken_packages_cost_little():
    with quickly():
        read("#" * 2_000_000, *(f"FAIL\tp{number} [" for number in range(5_000)))


@given(
    st.lists(fields("Action", "Package", "Test", "Output", "fail", "output").map(json.dumps) | st.text(), max_size=3)
)
def test_any_log_can_be_read(lines):
    assert not read(*lines).exit_ok
