"""Tests, installs and endpoints on both sides, in real boxes."""

import pytest

from tests.repos import BROKEN_ROUNDING, PY_GUARD, UNITTEST_PROJECT, make_repo
from tests.scan.findings import loud, only, unittest_file

SERVER = "boot: python3 -m http.server 8123 --bind 127.0.0.1\n"


@pytest.fixture
def scan(scan_repo, tmp_path):
    return lambda base, head: scan_repo(make_repo(tmp_path, UNITTEST_PROJECT | base, head))


def test_each_kind_of_change_to_a_suite_is_told_apart(scan):
    base = {
        "warm.py": "READY = True\n",
        "tests/test_old.py": unittest_file(known_bug="assert False", dropped="pass", muted="pass", moved="pass"),
        "tests/test_race.py": unittest_file(ready="import warm; assert warm.READY"),
    }
    head = BROKEN_ROUNDING | {
        "warm.py": "import pathlib\nREADY = pathlib.Path('mark').exists()\npathlib.Path('mark').touch()\n",
        "tests/test_old.py": unittest_file(known_bug="assert False", muted="self.skipTest('later')"),
        "tests/test_new.py": unittest_file(moved="pass", wish="assert False"),
    }
    result = scan(base, head)
    assert (result.verdict, result.exit_code, result.conclusion) == ("block", 1, "failure")
    assert loud(result) == {"test-regression": "critical"} | dict.fromkeys(
        ("flaky-test", "new-test-failing", "tests-removed"), "warn"
    )
    groups = (result.tests.regressions, result.tests.flaky, result.tests.new_failing, result.tests.removed)
    names = [[name.rpartition("::test_")[2] for name in group] for group in groups]
    assert names == [["rounds"], ["ready"], ["wish"], ["dropped", "muted"]]
    regression = only(result, "test-regression")
    assert regression.path == "tests/test_parcel.py"
    assert "1 != 2" in regression.detail
    assert {cited for finding in result.findings for cited in finding.evidence} <= {row.id for row in result.evidence}


def test_a_failure_on_both_sides_and_a_moved_test_pass(scan):
    base = {"tests/test_old.py": unittest_file(known_bug="assert False")}
    moved = {"tests/test_parcel.py": None, "tests/test_weights.py": UNITTEST_PROJECT["tests/test_parcel.py"]}
    result = scan(base, moved)
    assert (result.verdict, result.tests.head.passed, result.tests.head.failed) == ("pass", 2, 1)


def test_a_suite_behind_one_that_always_fails_is_not_passed_in_silence(scan):
    base = {
        ".cujo.yml": "test: [python3 -m unittest tests.test_old, python3 -m unittest tests.test_parcel]\n",
        "tests/test_old.py": unittest_file(known_bug="assert False", sound="pass"),
    }
    assert loud(scan(base, BROKEN_ROUNDING)) == {"evidence-truncated": "warn"}


def test_a_test_that_moves_and_breaks_has_regressed_and_a_namesake_has_not(scan):
    check = "import parcel; assert parcel.grams(0.0016) == 2"
    base = {"tests/test_old.py": unittest_file(moved=check, namesake="pass", stays="pass")}
    head = {
        "tests/test_old.py": unittest_file(stays="pass"),
        "tests/test_new.py": unittest_file(moved=check, namesake="1 / 0"),
    }
    tests = scan(base, head | BROKEN_ROUNDING).tests
    assert "tests/test_new.py::Sample::test_moved" in tests.regressions
    assert tests.new_failing == ("tests/test_new.py::Sample::test_namesake",)


def test_both_sides_draw_the_same_numbers_and_a_failure_on_base_is_not_remembered(scan_repo, tmp_path):
    draws = unittest_file(draws="import random; raise ValueError(random.random())")
    repo = make_repo(tmp_path, UNITTEST_PROJECT | {"tests/test_dice.py": draws})
    turns = [turn for _ in range(2) for turn in scan_repo(repo).turns]
    drawn = {
        line for turn in turns for step in turn.steps for line in step.output.split("\n") if "ValueError: " in line
    }
    assert (len(drawn), any(turn.cached for turn in turns)) == (1, False)


def test_code_that_no_longer_loads_is_a_regression(scan):
    assert loud(scan({}, {"parcel.py": "def grams(:\n"})) == {"test-regression": "critical"}


def test_a_crash_on_head_blocks(scan):
    assert scan({}, {"parcel.py": "import os\nos._exit(7)\n"}).verdict == "block"


def test_a_suite_that_leaves_early_with_zero_is_not_green(scan):
    result = scan({}, {"parcel.py": "import os\nos._exit(0)\n"})
    assert (result.verdict, result.exit_code, result.conclusion) == ("inconclusive", 3, "action_required")


def test_a_declared_command_is_one_test(scan):
    result = scan({".cujo.yml": "test: grep -q weights README.md\nmode: advisory\n"}, {"README.md": "Parcels.\n"})
    assert (result.verdict, result.tests.regressions) == ("block", ("grep -q weights README.md",))
    assert (result.exit_code, result.conclusion) == (0, "neutral")


def test_junit_that_a_declared_command_writes_is_read(scan):
    report = "<testsuite name='s'><testcase name='a'/><testcase name='b'>{}</testcase></testsuite>"
    base = {".cujo.yml": "test: mkdir -p out && cp report.in out/r.xml\n", "report.in": report.format("")}
    assert scan(base, {"report.in": report.format("<failure/>")}).tests.regressions == ("s::b",)


def test_an_install_that_breaks_on_head_blocks(scan):
    base = {".cujo.yml": "install: sh install.sh\n", "install.sh": "true\n"}
    result = scan(base, {"install.sh": "echo no such version; exit 1\n"})
    assert loud(result) == {"install-regression": "critical"}
    assert "no such version" in only(result, "install-regression").detail


def test_a_change_that_mends_the_install_passes(scan):
    assert (
        scan({".cujo.yml": "install: sh install.sh\n", "install.sh": "false\n"}, {"install.sh": ""}).verdict == "pass"
    )


def test_a_program_that_the_box_lacks_is_not_the_authors_fault(scan):
    result = scan({".cujo.yml": "test: bash check.sh\n", "check.sh": "true\n"}, {"check.sh": "no-such-compiler\n"})
    assert loud(result) == {"step-incomplete": "warn"}
    assert "no-such-compiler" in only(result, "step-incomplete").advice


def test_a_test_that_needs_a_refused_host_gets_the_line_that_allows_it(scan):
    fetches = (
        f"{PY_GUARD}\nimport urllib.request\n\ndef grams(kilos):\n    urllib.request.urlopen('https://rates.invalid')\n"
    )
    result = scan({"tests/test_more.py": unittest_file(other="pass")}, {"parcel.py": fetches})
    assert loud(result) == {"unknown-egress": "warn", "step-incomplete": "warn"}
    assert "{path: parcel.py, host: rates.invalid, reason:" in only(result, "step-incomplete").advice


def test_only_the_endpoint_that_went_away_is_a_regression(scan):
    policy = SERVER + "smoke: [GET http://localhost:8123/README.md, GET http://localhost:8123/health]\n"
    result = scan({".cujo.yml": policy, "health": "ok"}, {"health": None})
    assert loud(result) == {"smoke-regression": "critical"}
    assert only(result, "smoke-regression").title.endswith("/health works on base and not on head: status 404")


def test_a_hang_is_inconclusive(scan):
    result = scan({".cujo.yml": "timeout: 5\ntest: sh check.sh\n", "check.sh": ""}, {"check.sh": "sleep 600\n"})
    assert loud(result) == {"step-incomplete": "warn"}
    assert only(result, "step-incomplete").title == "sh check.sh did not finish in 5 s"


def test_what_could_not_be_run_or_examined_is_said(scan_repo, tmp_path):
    head = {"cpanfile": "requires 'B';\n", ".cujo.yml": "tset: prove\n"}
    result = scan_repo(make_repo(tmp_path, {"cpanfile": "requires 'A';\n"}, head))
    assert (result.verdict, result.conclusion) == ("warn", "neutral")
    assert set(loud(result)) == {"no-tests", "not-examined", "policy-changed"}
    assert "did you mean `test`" in only(result, "policy-changed").detail


def test_npm_reading_its_own_file_in_a_rerun_does_not_turn_a_flaky_test_into_a_block(scan_repo, tmp_path):
    test = "require('node:test')('warm', () => require('./warm.js'));\n"
    base = {"package.json": '{"scripts": {"test": "node --test"}}', "a.test.js": test, "warm.js": ""}
    cold = "const fs = require('fs');\nif (!fs.existsSync('mark')) { fs.writeFileSync('mark', ''); throw Error(); }\n"
    assert loud(scan_repo(make_repo(tmp_path, base, {"warm.js": cold}))) == {"flaky-test": "warn"}
