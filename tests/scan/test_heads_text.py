"""Text that head prints never turns a verdict that holds a merge into one that does not."""

import json
from dataclasses import replace

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from cujo_sandbox.reports import StepReport
from cujo_sensors.layout import CHECKOUT
from cujo_service.scan.ecosystems.go import tests as go
from cujo_service.scan.ecosystems.node.descriptor import NODE
from cujo_service.scan.ecosystems.node.tests.results import RESULTS
from cujo_service.scan.ecosystems.node.tests.results import read_results as read_node
from cujo_service.scan.ecosystems.rust import tests as rust
from cujo_service.scan.model import testing
from cujo_service.scan.model.policy import Policy
from tests.scan.analysis.recorded import FAILING, PASSING, judged
from tests.scan.findings import loud
from tests.scan.scripted import WORKS, ScriptedRunner, fails

NO_BROWSER = "browserType.launch: Executable doesn't exist at /nowhere"
# What Cujo looks for in output, to excuse a failure or to read a result.
EXCUSES = [
    NO_BROWSER,
    "No binary for ChromeHeadless browser",
    "sh: 1: deno: not found",
    "bash: cc: command not found",
    "SyntaxError: Node.js version 99 or later",
    "required: { node: '>=99' }",
    "getaddrinfo ENOTFOUND api.example.com",
    "Connection refused: postgres:5432",
    "No space left on device",
    "No matching distribution found for pad==1",
    "KeyError: 'SHOP_LICENCE'",
    "Cannot connect to the Docker daemon",
    "No module named 'pad'",
    "test adds ... ok",
    "---- adds stdout ----",
    "failures:",
    "successes:",
    "     Running tests/other.rs (t/other-1)",
    "   Doc-tests other",
    "--- PASS: TestAdds",
    "PASS",
    "other.test.js:",
    " 1 pass",
    "(pass) adds",
]
TEXT = st.lists(st.sampled_from(EXCUSES) | st.text(max_size=20), max_size=5).map("\n".join)


def holds_merge(result):
    return result.exit_code != 0


def with_text(run, text):
    cases = tuple(replace(case, message=text) if case.status == "failed" else case for case in run.cases)
    return replace(run, cases=cases, output=text)


@pytest.fixture(scope="module")
def npm_test(tree_with):
    tree = tree_with({"package.json": '{"scripts": {"test": "node check.js"}, "engines": {"node": ">=99"}}'})
    return lambda report: NODE.projects.find(tree, "").test(ScriptedRunner({"npm test": report}))


@given(TEXT, st.sampled_from([PASSING, FAILING, None]), st.sampled_from(["tests", "crash", "install"]), st.booleans())
def test_no_text_in_a_failure_lifts_it(text, on_base, failure, only_warns):
    def verdict(text):
        head = {
            "tests": {"tests": with_text(FAILING, text)},
            "crash": {"tests": testing.TestRun(False, False, output=text)},
            "install": {"installed": testing.Readiness(False, text)},
        }[failure]
        policy = Policy(regressions="warn" if only_warns else "block")
        return judged({"tests": on_base}, {"policy": policy}, exit_code=1, output=text, **head)

    assert holds_merge(verdict(text)) or not holds_merge(verdict(""))


@given(text=TEXT, on_base=st.sampled_from([WORKS, fails(), fails(NO_BROWSER), None]))
@example(text=NO_BROWSER, on_base=WORKS)
def test_no_output_of_a_node_script_lifts_its_failure(npm_test, text, on_base):
    base = {"tests": on_base and npm_test(on_base)}
    silent, loquacious = (judged(base, tests=npm_test(fails(said)), exit_code=1) for said in ("", text))
    assert holds_merge(loquacious) or not holds_merge(silent)


def test_a_suite_that_lacks_a_browser_on_base_only_warns(npm_test):
    run = npm_test(fails(NO_BROWSER))
    result = judged({"tests": run}, tests=run, exit_code=1)
    assert (result.verdict, loud(result)) == ("warn", {"not-examined": "warn"})
    assert "browser" in result.not_checked[0].reason


def cargo(adds, before="", after=""):
    log = (
        f"     Running tests/cart.rs (t/cart-1)\nrunning 3 tests\n{before}\ntest adds ... {adds}\ntest fine ... ok\n"
        f"test known ... FAILED\nfailures:\n---- known stdout ----\n{after}\ntest result: FAILED\nerror: test failed\n"
    )
    return rust.read_results(StepReport(exit_code=101, collected={f"{rust.RECORDER.results}/a": log}), "")


def go_test(adds, before="", after=""):
    rows = [
        *(("output", "TestAdds", f"{line}\n") for line in before.split("\n")),
        ("pass" if adds == "ok" else "fail", "TestAdds", ""),
        *(("output", "TestKnown", f"{line}\n") for line in after.split("\n")),
        *(("pass", "TestFine", ""), ("fail", "TestKnown", ""), ("fail", "", "")),
    ]
    log = "\n".join(json.dumps({"Package": "shop", "Action": a, "Test": t, "Output": o}) for a, t, o in rows)
    return go.read_results(StepReport(exit_code=1, collected={f"{go.RECORDER.results}/a": log}), "shop", "")


def bun_test(adds, before="", after=""):
    """Where `adds` does not pass, its file cannot be loaded."""
    files = {"known.test.js": "<testcase name='known'><failure/></testcase><testcase name='fine'/>"}
    files |= {"cart.test.js": "<testcase name='adds'/>"} if adds == "ok" else {}
    xml = "".join(f"<testsuite name='{name}'>{cases}</testsuite>" for name, cases in files.items())
    log = f"cart.test.js:\n{before}\n{'' if adds == 'ok' else '# Unhandled error between tests'}\n{after}\n 1 pass"
    written = {"cwd": CHECKOUT, "xml": f"<testsuites>{xml}</testsuites>", "log": log}
    return read_node(
        StepReport(exit_code=1, collected={f"{RESULTS}1.{end}": text for end, text in written.items()}), ""
    )


@given(st.sampled_from([cargo, go_test, bun_test]), TEXT, TEXT)
@example(cargo, "", "failures:\ntest adds ... ok")
@example(cargo, "   Doc-tests other", "")
@example(bun_test, " 1 pass", "")
def test_no_output_hides_a_regression_beside_a_known_failure(runner, before, after):
    assert judged({"tests": runner("ok")}, tests=runner("FAILED"), exit_code=1).verdict == "block"
    assert holds_merge(judged({"tests": runner("ok")}, tests=runner("FAILED", before, after), exit_code=1))


def test_an_allowed_failure_does_not_excuse_a_run_that_ends_early():
    policy = Policy(allow=[{"test": "a::b", "reason": "It is flaky"}])
    assert (
        judged(others={"policy": policy}, tests=replace(FAILING, exit_ok=True, complete=False)).verdict
        == "inconclusive"
    )
