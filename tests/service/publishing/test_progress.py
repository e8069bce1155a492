import pytest

from cujo_service.service.context import Service
from cujo_service.service.publishing import progress
from cujo_service.settings import Settings
from cujo_service.store.runs import Run
from tests.service.harness import installed_app
from tests.service.samples import SlowTest


@pytest.mark.sandbox
def test_the_check_shows_the_step_that_a_long_scan_is_at(tmp_path):
    with installed_app(tmp_path, CUJO_GITHUB_PROGRESS_SECONDS="1") as app:
        app.serve()
        pull = app.repository(SlowTest(900).files).open_pull()
        [check] = app.wait(lambda: pull.checks)
        app.wait(lambda: "- `head: unittest" in check["output"]["summary"])
        assert (check["status"], check["output"]["title"][:9]) == ("in_progress", "Running (")
        pull.send("closed")
        app.settle()
        assert (check["conclusion"], check["output"]["title"]) == ("cancelled", "Not scanned")


def test_an_installation_gets_one_update_an_interval_from_all_workers(tmp_path):
    def offer(service, run_id, installation_id):
        run = Run(id=run_id, repository=f"octo/{run_id}", installation_id=installation_id)
        return progress._offer(service, run, ["head: waking 41 of 200"], interval=10**12)

    with Service.open(Settings(home=tmp_path)) as one, Service.open(Settings(home=tmp_path)) as two:
        assert [offer(one, "a", 1), offer(two, "b", 1), offer(two, "c", 2)] == [True, False, True]
