from contextlib import closing
from datetime import timedelta

import docker
import pytest
from structlog.testing import CapturingLogger

from cujo_sandbox.container import RUN_LABEL
from cujo_service.authority import audit
from cujo_service.authority.principal import CUJO
from cujo_service.github.api import UnavailableError
from cujo_service.github.mirrors import FetchError
from cujo_service.service.context import Service
from cujo_service.service.jobs import worker
from cujo_service.service.jobs.scans import MAX_STARTS, scan
from cujo_service.service.jobs.upkeep import expire
from cujo_service.service.jobs.worker import attempt
from cujo_service.service.queue import Lane, Order, job
from cujo_service.settings import Settings
from cujo_service.store.database import now
from cujo_service.store.runs import Run, RunState, list_runs
from tests.service.harness import installed_app
from tests.service.samples import DOCS_ONLY, SlowTest, conclusions


@pytest.fixture
def service(database_url, tmp_path):
    with Service.open(Settings(home=tmp_path, database_url=database_url, queue={"keep_days": 30})) as opened:
        yield opened


def add_run(service, run_id, **fields):
    with service.db.begin() as session:
        session.add(Run(id=run_id, repository="octo/parcel", pull_number=1, head_sha="0" * 40, **fields))
        audit.append(session, "scan", CUJO, cause="test", run_id=run_id)


def test_old_runs_expire_and_their_audit_rows_stay(service):
    add_run(service, "old", state=RunState.FINISHED, created_at=now() - timedelta(days=31))
    add_run(service, "waiting", state=RunState.QUEUED, created_at=now() - timedelta(days=32))
    add_run(service, "recent", state=RunState.FINISHED, created_at=now() - timedelta(days=29))
    expire.run(service)
    with service.db.read() as session:
        assert [run.id for run in list_runs(session)] == ["recent", "waiting"]
    assert audit.verify(service.db).rows == 3


def test_a_scan_that_keeps_killing_its_worker_is_given_up(service):
    add_run(service, "heavy", state=RunState.RUNNING, starts=MAX_STARTS)
    scan.run(service, "heavy")
    assert service.run("heavy").state is RunState.FAILED


def test_a_job_from_a_newer_release_waits_for_a_worker_that_knows_it(service):
    assert attempt(service, Order(job="not-invented-yet", lane="posts", arguments={}), tries=20) == pytest.approx(
        300, abs=1
    )


STRANDING = """
from dbos._sys_db import SystemDatabase

record, failures = SystemDatabase.update_workflow_outcome, ["the disk is full"]


def record_but_for_once(self, job_id, *arguments, **options):
    if job_id.startswith("delivery-") and failures:
        raise OSError(failures.pop())
    return record(self, job_id, *arguments, **options)


SystemDatabase.update_workflow_outcome = record_but_for_once
"""


@pytest.mark.sandbox
def test_a_job_whose_end_could_not_be_recorded_does_not_block_those_behind_it(tmp_path):
    """A real disk cannot be made to fill just between a job's last step and its end."""
    (tmp_path / "sitecustomize.py").write_text(f"import sys\nif 'serve' in sys.orig_argv: exec({STRANDING!r})")
    with installed_app(tmp_path, PYTHONPATH=str(tmp_path), CUJO_QUEUE_WORKER_TIMEOUT="2") as app:
        server = app.serve()
        pull = app.repository(DOCS_ONLY).open_pull()
        pull.push({"README.md": "The next delivery of the same pull request.\n"})
        assert app.concluded(pull)["conclusion"] == "success"
        assert server.logged("resumed stranded jobs")


def test_a_failed_fetch_is_tried_again_and_a_dropped_job_is_logged(tmp_path, monkeypatch):
    errors = [FetchError("a hiccup"), UnavailableError("still down")]

    @job("failing", Lane.POSTS)
    def failing(_service):
        raise errors.pop(0)

    monkeypatch.setattr(worker, "JOBS", [failing])
    monkeypatch.setattr(worker, "log", log := CapturingLogger())
    with Service.open(Settings(home=tmp_path)) as service:
        assert attempt(service, failing(), tries=0)
        assert attempt(service, failing(), tries=worker.MAX_TRIES) is None
    assert log.calls[-1].args == ("job dropped",)


@pytest.mark.sandbox
def test_neither_cujos_outage_nor_githubs_loses_a_delivery(tmp_path):
    with installed_app(tmp_path) as app:
        missed = app.repository(DOCS_ONLY).open_pull()
        assert app.github.attempts[0]["status_code"] == 0
        app.github.down = True
        server = app.serve()
        accepted = app.repository(DOCS_ONLY).open_pull()
        assert app.github.attempts[1]["status_code"] == 202
        app.wait(lambda: {"scan", "check"} <= {line["job"] for line in server.logged("job postponed")})

        app.github.down = False
        app.concluded(missed)
        app.settle()
        assert conclusions(missed.checks) == conclusions(accepted.checks) == ["success"]
        assert len(app.github.seen("POST .*attempts")) == 1

        with Service.open(app.settings()) as service:
            key = f"delivery-{app.github.attempts[1]['guid']}"
            service.queue.forget(now() - timedelta(days=1))
            assert service.queue.has(key)
            service.queue.forget(now())
            assert not service.queue.has(key)


@pytest.mark.sandbox
@pytest.mark.usefixtures("docker_sandbox")
def test_a_dead_workers_boxes_are_swept(tmp_path):
    with installed_app(tmp_path, CUJO_SANDBOX="docker") as app, closing(docker.from_env()) as engine:
        first, slow = app.serve(), SlowTest(900)
        pull = app.repository(slow.files).open_pull()
        run_id = app.wait(lambda: pull.checks)[0]["external_id"]

        def boxes():
            return engine.containers.list(all=True, filters={"label": f"{RUN_LABEL}={run_id}"}, ignore_removed=True)

        app.wait(lambda: slow.is_running() and len(boxes()) == 1)
        [leftover] = boxes()
        leftover.pause()  # or it would end by itself, with its input
        first.kill()
        app.worker()
        app.wait(lambda: boxes() and leftover not in boxes())
