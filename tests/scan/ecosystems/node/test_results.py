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
