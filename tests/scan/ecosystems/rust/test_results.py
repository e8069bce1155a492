import json

import pytest
from hypothesis import given

from cujo_sandbox.reports import StepReport
from cujo_sensors.layout import CHECKOUT
from cujo_service.scan.ecosystems.rust.install import RECORDER
from cujo_service.scan.ecosystems.rust.tests import read_results
from tests.scan.shapes import soup

BUILT = {
    "reason": "compiler-artifact",
    "target": {"src_path": f"{CHECKOUT}/api/cart/src/lib.rs"},
    "executable": "t/a-1",
}
START = json.dumps(BUILT, separators=(",", ":")) + "\n     Running unittests src/lib.rs (t/a-1)\n"
UNIT = """
running 5 tests
test boom - should panic ... ok
test later ... ignored, slow
test loud ... a child's words
ok
test tests::bad ... FAILED

failures:

---- tests::bad stdout ----
test inner ... ok
thread 'tests::bad' (4743) panicked at cart/src/lib.rs:6:20:
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace

failures:
    tests::bad

test result: FAILED. 2 passed; 1 failed; 1 ignored; 0 measured; 0 filtered out; finished in 0.19s

error: test failed, to rerun pass `--lib`
"""
DOCS = """\
   Doc-tests cart
test src/lib.rs - one (line 20) ... FAILED
test src/lib.rs - one (line 9) - compile fail ... ok
test src/lib.rs - (line 1) ... ok
test result: FAILED. 2 passed; 1 failed
"""


def read(log, exit_code=101, output=""):
    return read_results(StepReport(exit_code=exit_code, output=output, collected={f"{RECORDER.results}/a": log}), "api")


def told(cases):
    return [(each.id, each.status, each.path, each.line) for each in cases]


def test_each_test_has_a_result_under_its_members_file():
    run = read(START + UNIT)
    assert told(run.cases) == [
        ("cart/src/lib.rs::boom", "passed", None, None),
        ("cart/src/lib.rs::later", "skipped", None, None),
        ("cart/src/lib.rs::loud", "passed", None, None),
        ("cart/src/lib.rs::tests::bad", "failed", "api/cart/src/lib.rs", 6),
    ]
    assert (run.complete, run.stops_early, run.collection_errors) == (True, False, ())
    assert run.cases[-1].message.endswith("lib.rs:6:20:")


def test_shown_output_of_a_passing_test_is_no_failure():
    shown = "successes:\n\n---- boom stdout ----\ntest inner ... FAILED\n\nsuccesses:\n    boom\n\nfailures:"
    assert told(read(START + UNIT.replace("failures:", shown, 1)).cases) == told(read(START + UNIT).cases)


def test_a_doc_test_keeps_its_name_when_its_line_moves():
    assert told(read(DOCS).cases) == [
        ("src/lib.rs::doc test of the module", "passed", None, None),
        ("src/lib.rs::doc test of one", "passed", None, None),
        ("src/lib.rs::doc test of one (2)", "failed", "api/src/lib.rs", 20),
    ]


@pytest.mark.parametrize("variables", ["", f"CARGO_PKG_DESCRIPTION='{'long ' * 500}' "])
def test_a_verbose_run_names_tests_as_a_plain_one_does(variables):
    built, _, _ = START.partition("\n")
    compiler = "     Running `/bin/rustc --crate-name a src/lib.rs`\n     Running `t/build/a-2/build-script-build`\n"
    docs = DOCS.replace("\n", "\n     Running `/bin/rustdoc --test src/lib.rs`\n", 1)
    verbose = f"{compiler}{built}\n     Running `{variables}/box/t/a-1 --test-threads=1`\n{UNIT}{docs}"
    assert told(read(verbose).cases) == told(read(START + UNIT + DOCS).cases)


def test_padding_is_no_part_of_a_name():
    padded = "test [unit]     a        ... FAILED\ntest            the rest ... ok\ntest [longer] b ... ok\n"
    run = read(f"{START}{padded}\nfailures:\n\n---- a ----\nwrong sum\n\nfailures:\n    a\n")
    assert [(case.id.partition("::")[2], case.status, case.message) for case in run.cases] == [
        ("[unit] a", "failed", "wrong sum"),
        ("the rest", "passed", ""),
        ("[longer] b", "passed", ""),
    ]


def test_a_program_that_dies_is_a_failure_of_its_own():
    run = read("     Running tests/cli.rs (t/cli-1)\ntest a ... ok\nerror: test failed, to rerun pass `--test cli`\n")
    assert (told(run.collection_errors), run.stops_early) == ([("tests/cli.rs", "failed", None, None)], True)


def test_a_build_that_breaks_shows_the_compilers_first_error():
    run = read("", output="   Compiling cart\nerror[E0425]: no `a`\n" + "   |\n" * 40 + "error: could not compile\n")
    assert (run.complete, run.output.split("\n")[0]) == (False, "error[E0425]: no `a`")


@given(soup(START, "test ", " ... ", "ok", "FAILED", "---- ", " stdout ----", "failures:", " - ", "(line 1)"))
def test_any_log_can_be_read(log):
    assert not read(START + log).exit_ok
