import pytest

from tests.repos import UNITTEST_PROJECT
from tests.service.harness import installed_app
from tests.service.samples import DOCS_ONLY, SlowTest, conclusions

pytestmark = pytest.mark.sandbox


def test_a_scan_that_cannot_be_made_concludes_its_check_and_is_never_green(served):
    bad_policy = served.repository(DOCS_ONLY, base=UNITTEST_PROJECT | {".cujo.yml": "image: ubuntu\n"})
    unfetchable, shaky = served.repository(DOCS_ONLY), served.repository(DOCS_ONLY)
    served.github.fail(f"{unfetchable.name}.git", times=100)
    served.github.fail(f"{shaky.name}.git")
    pulls = [repository.open_pull() for repository in (bad_policy, unfetchable, shaky)]
    served.settle()
    assert [conclusions(pull.checks) for pull in pulls] == [["action_required"], ["action_required"], ["success"]]
    assert "image" in pulls[0].checks[0]["output"]["summary"]
    assert "Could not fetch" in pulls[1].checks[0]["output"]["summary"]


def test_a_backlog_in_one_repository_does_not_starve_another(tmp_path):
    with installed_app(tmp_path, CUJO_QUEUE_SCANS_PER_WORKER="2", CUJO_QUEUE_SCANS_PER_REPOSITORY="1") as app:
        server = app.serve()
        busy, slow_tests = app.repository(), [SlowTest(900) for _ in range(3)]
        for number, slow in enumerate(slow_tests):
            busy.commit(f"slow-{number}", slow.files)
            busy.open_pull(f"slow-{number}")
        app.wait(lambda: any(slow.is_running() for slow in slow_tests))
        assert app.concluded(app.repository(DOCS_ONLY).open_pull())["conclusion"] == "success"
        assert sum(slow.is_running() for slow in slow_tests) == 1

        # Stopping removes the boxes, concludes nothing, and leaves the scans to the next process.
        assert server.stop() == 0
        assert not any(slow.is_running() for slow in slow_tests)
        assert conclusions(busy.checks) == [None] * 3
        app.serve(CUJO_QUEUE_SCANS_PER_REPOSITORY="3")
        app.wait(lambda: sum(slow.is_running() for slow in slow_tests) == 2)
        assert len(app.processes[-1].logged("scan started")) == 2
