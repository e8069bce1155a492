from tests.notify.support import add_run
from tests.web import results


def test_a_terminal_without_unicode_gets_the_report_with_escapes_for_what_it_lacks(cujo, database):
    finding = {"rule": "test-regression", "severity": "critical", "title": "test_caf\xe9 expected \u2713"}
    run = add_run(database, results.result("block", findings=[finding]))
    done = cujo("show", run.id, PYTHONIOENCODING="ascii")
    assert (done.returncode, done.stderr) == (0, "")
    assert r"test_caf\xe9 expected \u2713" in done.stdout
