from tests.repos import make_repo
from tests.scan.findings import only

TESTS = """\
import multiprocessing, threading, time
def test_waits(): {}
def test_works_for_long():
    end = time.monotonic() + 2.5
    while time.monotonic() < end: pass
"""


def test_a_test_that_waits_for_ever_fails_and_its_child_does_not_hold_up_the_run(scan_repo, tmp_path):
    policy = "install: uv pip install pytest\ntest: CI_TEST_PATIENCE=2 pytest\n"
    base = {".cujo.yml": policy, "test_a.py": TESTS.format("pass")}
    waits = "multiprocessing.Process(target=time.sleep, args=[3600]).start(); threading.Event().wait()"
    result = scan_repo(make_repo(tmp_path, base, {"test_a.py": TESTS.format(waits)}))
    assert (result.tests.regressions, result.tests.head.passed) == (("test_a.py::test_waits",), 1)
    assert "This test hung" in only(result, "test-regression").detail
