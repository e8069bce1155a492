import pytest

from cujo_service.scan.turns import projects
from tests.repos import make_repo
from tests.scan.findings import only, unittest_file

PYTEST = "install: uv pip install pytest\ntest: pytest\nwake: false\n"
WAITS = "import threading; threading.Event().wait()"
LEAVES_A_THREAD = "import threading; threading.Thread(target=threading.Event().wait).start()"


@pytest.fixture(autouse=True)
def _little_patience(monkeypatch):
    monkeypatch.setattr(projects, "MIN_PATIENCE", 1)
    monkeypatch.setattr(projects, "PATIENCE_SHARE", 0)


@pytest.mark.parametrize("policy", [PYTEST, "wake: false\n"], ids=["pytest", "unittest"])
def test_a_test_that_waits_for_ever_fails_and_the_rest_still_run(scan_repo, tmp_path, policy):
    base = {".cujo.yml": policy, "test_a.py": unittest_file(awaits="pass", follows="pass")}
    result = scan_repo(make_repo(tmp_path, base, {"test_a.py": unittest_file(awaits=WAITS, follows="pass")}))
    assert (result.tests.regressions, result.tests.head.passed) == (("test_a.py::Sample::test_awaits",), 1)
    assert "This test hung" in only(result, "test-regression").detail


def test_a_hang_at_exit_on_head_is_not_hidden_by_a_test_that_fails_on_both_sides(scan_repo, tmp_path):
    base = {".cujo.yml": PYTEST, "test_a.py": unittest_file(known_bug="1 / 0", starts="pass", other="pass")}
    head = {"test_a.py": unittest_file(known_bug="1 / 0", starts=LEAVES_A_THREAD, other="pass")}
    result = scan_repo(make_repo(tmp_path, base, head))
    assert "which had hung" in only(result, "test-regression", "the test command").advice


def test_a_runner_that_hears_no_warning_loses_only_the_file_that_hangs(scan_repo, tmp_path):
    test = "require('node:test')('{}', () => {});"
    base = {name: test.format("works", "{}") for name in ("a.test.js", "b.test.js")}
    base |= {"package.json": '{"scripts": {"test": "node --test"}}', ".cujo.yml": "wake: false"}
    waits = test.format("works", "new Promise(() => setInterval(() => {}, 1e6))")
    result = scan_repo(make_repo(tmp_path, base, {"a.test.js": waits}))
    assert (result.verdict, result.tests.regressions, result.tests.head.passed) == ("block", ("a.test.js",), 1)
    assert "a.test.js`, which had hung" in only(result, "test-regression").advice
