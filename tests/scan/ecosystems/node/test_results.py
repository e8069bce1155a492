import json
from types import SimpleNamespace

from cujo_service.scan.ecosystems.node.failures import explain
from cujo_service.scan.ecosystems.node.tests.results import RESULTS, read_results


def test_a_failure_in_a_member_has_its_line():
    stack = "Error\n at check (lib/test/a.ts:9:1)\n at Context.<anonymous> (test/a.ts:4:8)"
    row = {"kind": "test", "file": "/home/builder/project/packages/a/test/a.ts", "stack": stack}
    report = SimpleNamespace(collected={f"{RESULTS}1": json.dumps(row)}, ok=False, exit_code=1, output="")
    assert [(each.path, each.line) for each in read_results(report, "").cases] == [("packages/a/test/a.ts", 4)]


def test_a_failure_is_shown_in_place_of_the_totals_and_coverage_after_it():
    output = "not ok 1 adds\n" + "ok 2 empties\n" * 30 + "# fail 1\n" + " index.js | 96 | 95 | 100 | 98 | 92\n" * 30
    lines = explain(SimpleNamespace(output=output)).splitlines()
    assert (lines[0], lines[-1]) == ("not ok 1 adds", "# fail 1")


BUN_XML = """<testsuites><testsuite name="a.test.ts"><testcase name="adds" file="a.test.ts" line="2"/>
<testsuite name="cart"><testcase name="empty" file="a.test.ts" line="4"><failure type="AssertionError"/></testcase>
<testcase name="ships" file="a.test.ts" line="7"><skipped/></testcase></testsuite></testsuite></testsuites>"""
BUN_OUTPUT = """\
b.test.ts:

# Unhandled error between tests
-------------------------------
error: Cannot find module './gone'
-------------------------------

a.test.ts:
(pass) adds [15.52ms]
5 |   expect(1).toBe(0);
                ^
error: expect(received).toBe(expected)
      at <anonymous> (/home/builder/project/web/a.test.ts:5:13)
(fail) cart > empty [0.42ms]

 1 pass
"""


def bun_run(**files):
    collected = {
        f"{RESULTS}1.{ending}": text for ending, text in (files | {"cwd": "/home/builder/project/web\n"}).items()
    }
    return read_results(SimpleNamespace(collected=collected, ok=False, exit_code=1, output=""), "")


def test_bun_gives_each_test_with_what_its_failure_said():
    run = bun_run(xml=BUN_XML, log=BUN_OUTPUT)
    assert run.complete
    assert [(case.id, case.status, case.line, case.message) for case in (*run.cases, *run.collection_errors)] == [
        ("web/a.test.ts::adds", "passed", 2, ""),
        ("web/a.test.ts::cart::empty", "failed", 5, "error: expect(received).toBe(expected)"),
        ("web/a.test.ts::cart::ships", "skipped", 7, ""),
        ("web/b.test.ts", "failed", None, "error: Cannot find module './gone'"),
    ]


def test_a_bun_that_left_early_is_incomplete():
    assert not bun_run(log="a.test.ts:\n(pass) adds\n").complete
