"""Reruns in real boxes, as many as a scan makes."""

from collections import Counter

from cujo_service.scan.analysis.flakiness import BASE_RERUNS, HEAD_RERUNS
from cujo_service.scan.repository.commits import Repository
from cujo_service.scan.request import ScanRequest
from cujo_service.scan.turns.cache import ReportCache
from cujo_service.scan.turns.flaky_memory import FlakyMemory
from cujo_service.scan.turns.reruns import MIN_PATIENCE, rerun_patience
from tests.repos import make_repo
from tests.scan.findings import loud, unittest_file

QUIET = {".cujo.yml": "test: python3 -m unittest\nwake: false\n"}
COUNTS = "import pathlib, rate; tries = pathlib.Path('/tmp/tries'); tries.open('ab', 0).write(b'x')"


def scan(scanner, repo):
    repository = Repository(repo)
    base, head = repository.commit("main"), repository.commit("pr")
    return scanner.scan(ScanRequest(repository, "reruns", base, head, base)).result


def test_a_regression_is_rerun_alone_on_both_sides(scanner, tmp_path):
    tests = unittest_file(rate="import rate; assert rate.RATE == 20", slow="print('the slow test')")
    result = scan(
        scanner, make_repo(tmp_path, QUIET | {"test_a.py": tests, "rate.py": "RATE = 20"}, {"rate.py": "RATE = 2"})
    )
    steps = [(turn.side, step) for turn in result.turns for step in turn.steps]
    assert (result.verdict, result.tests.regressions) == ("block", ("test_a.py::Sample::test_rate",))
    assert Counter(side for side, step in steps if "(rerun)" in step.name) == {"head": HEAD_RERUNS, "base": BASE_RERUNS}
    assert [side for side, step in steps if "the slow test" in step.output] == ["base", "head"]


def test_a_test_that_flakes_on_base_too_is_a_note(scanner, tmp_path):
    tests = unittest_file(slot=f"{COUNTS}; assert tries.stat().st_size % 3 in rate.GOOD", other="pass")
    base = QUIET | {"test_a.py": tests, "rate.py": "GOOD = [1]"}
    result = scan(scanner, make_repo(tmp_path, base, {"rate.py": "GOOD = [0]"}))
    assert (loud(result), result.tests.flaky) == ({}, ("test_a.py::Sample::test_slot",))


def test_what_failed_before_a_suite_ran_out_of_time_is_rerun_too(scanner, tmp_path):
    tests = unittest_file(first=f"{COUNTS}; assert tries.stat().st_size != rate.BAD", last="while True: pass")
    base = {".cujo.yml": f"{QUIET['.cujo.yml']}timeout: 5\n", "test_a.py": tests, "rate.py": "BAD = 0"}
    result = scan(scanner, make_repo(tmp_path, base, {"rate.py": "BAD = 1"}))
    assert (result.tests.regressions, result.tests.flaky) == ((), ("test_a.py::Sample::test_first",))


def test_a_rerun_sits_out_a_wait_that_the_change_adds_and_not_a_hang():
    assert rerun_patience(base_seconds=1, head_seconds=25, timeout=600) > 25
    assert rerun_patience(base_seconds=1, head_seconds=80, timeout=600) == MIN_PATIENCE


def test_a_flake_is_remembered_for_changes_to_other_files_of_the_same_repository(tmp_path):
    def memory(*changed, name="shop"):
        request = ScanRequest(Repository(tmp_path / name), "r", "b", "h", "b")
        return FlakyMemory(ReportCache(tmp_path / "reports", 7), request, changed)

    memory("cart.py").remember(["new", "old"], on_base=["old"])
    assert memory("cart.py", "till.py").known() == ("old",)
    assert memory("till.py").known() == ("new", "old")
    assert memory("till.py", name="other").known() == ()
    memory("till.py").remember(["new"], on_base=[])
    assert memory("cart.py", "till.py").known() == ("old", "new")
