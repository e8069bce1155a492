"""Scans under way when the disk fills, or the database restarts."""

import httpx
import pytest

from tests.databases import running_postgres
from tests.disks import fill, seen_by, with_small_disk
from tests.service.harness import installed_app
from tests.service.samples import DOCS_ONLY, SlowTest, conclusions, run_of

pytestmark = pytest.mark.sandbox

MEGABYTES = 32


def test_a_full_disk_fails_the_health_check_and_scans_go_on_once_there_is_room(tmp_path):
    limits = {"CUJO_QUEUE_SCANS_PER_REPOSITORY": "1", "CUJO_QUEUE_WORKER_TIMEOUT": "3"}
    with installed_app(tmp_path, **limits) as app:
        server = app.serve(within=with_small_disk(app.home, MEGABYTES))
        disk, slow = seen_by(server.popen.pid, app.home), SlowTest(1)
        repository = app.repository(slow.files)
        repository.commit("next", DOCS_ONLY)
        running, waiting = repository.open_pull(), repository.open_pull("next")
        app.wait(slow.is_running)

        def is_postponed_on_a_full_disk():
            fill(disk, MEGABYTES)  # again and again, since Cujo frees a little
            return server.logged("scan interrupted")

        app.wait(is_postponed_on_a_full_disk)
        assert httpx.get(f"{app.url}/healthz").json() == {"status": "the disk is full"}

        (disk / "filler").unlink()
        assert [app.concluded(pull)["conclusion"] for pull in (running, waiting)] == ["success"] * 2, app.logs()
        assert httpx.get(f"{app.url}/healthz").status_code == 200


def test_a_restart_of_the_database_does_not_use_up_a_start(tmp_path):
    with running_postgres() as postgres, installed_app(tmp_path, CUJO_DATABASE_URL=postgres.new_database()) as app:
        server, slow = app.serve(), SlowTest(1)
        pull = app.repository(slow.files).open_pull()
        app.wait(slow.is_running)
        postgres.stop()
        app.wait(lambda: server.logged("scan interrupted"))
        postgres.start()
        check = app.concluded(pull)
        assert (conclusions(pull.checks), run_of(app, check).starts) == (["success"], 1)
