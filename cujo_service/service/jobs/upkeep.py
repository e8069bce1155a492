"""What a worker does between jobs: beat, take over from the dead, and clear away what is old."""

import time
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import partial
from threading import Thread

import structlog
from dbos import DBOS
from sqlalchemy import delete, select
from sqlalchemy.exc import OperationalError

from cujo_sandbox.scratch import sweep_scratch
from cujo_service.service.context import Service
from cujo_service.service.intake.redelivery import ask_for_missed
from cujo_service.service.jobs.heartbeat import Heartbeat
from cujo_service.service.memory import give_back
from cujo_service.service.queue import Lane, job
from cujo_service.store.database import now
from cujo_service.store.pushes import Push
from cujo_service.store.runs import ACTIVE, Run, RunKind, RunState, fell_silent

REDELIVERY_WINDOW = timedelta(days=3)
# A job's key is what keeps a delivery from being handled twice, so it has to outlast that window.
KEEP_JOBS = timedelta(days=7)
MISSED_EVERY = timedelta(minutes=5)
EXPIRE_EVERY = timedelta(hours=1)
TRIM_EVERY = timedelta(seconds=30)
_BATCH = 500

type Chores = dict[Callable[[], None], float]  # the seconds from each to its next turn

log = structlog.get_logger()


@contextmanager
def keeping_up(service: Service, heartbeat: Heartbeat, in_hand: Container[str]) -> Iterator[None]:
    """Does the chores in threads. `in_hand` has the ids of the jobs under way here. Leaving it stops the service."""
    pulse = min(service.settings.queue.worker_timeout / 6, 5)
    chores: Chores = {
        partial(_take_over, service, heartbeat): pulse,
        StrandedJobs(heartbeat.id, in_hand, service.settings.queue.worker_timeout).resume: pulse,
        partial(_sweep, service, heartbeat): EXPIRE_EVERY.total_seconds(),
        give_back: TRIM_EVERY.total_seconds(),
        partial(_catch_up, service): float("inf"),
        partial(_schedule, service): MISSED_EVERY.total_seconds() / 2,
    }
    # The beat has a thread to itself, so that a slow engine cannot make this worker seem dead.
    threads = [
        Thread(target=_repeat, args=(service, each, pulse), name="upkeep", daemon=True)
        for each in ({heartbeat.beat: pulse}, chores)
    ]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        service.stopping.set()
        for thread in threads:
            thread.join(pulse)


def _repeat(service: Service, chores: Chores, pulse: float) -> None:
    due = dict.fromkeys(chores, 0.0)
    while not service.stopping.is_set():
        for chore, every in chores.items():
            try:
                if time.monotonic() >= due[chore]:
                    chore()
                    due[chore] = time.monotonic() + every
            except OperationalError as error:
                log.error("upkeep waits for the database", reason=str(error.orig))
            except Exception:  # the next turn may work, and nobody else would do it
                log.exception("upkeep failed")
        service.stopping.wait(pulse)


def _take_over(service: Service, heartbeat: Heartbeat) -> None:
    # A worker is on the list before it takes a job, so the jobs have to be read first.
    running = DBOS.list_workflows(status="PENDING", load_input=False, load_output=False)
    living = heartbeat.living()
    if dead := sorted({job.executor_id for job in running if job.executor_id} - living):
        log.warning("taking over from dead workers", workers=dead)
        _sweep(service, heartbeat)
        DBOS.recover_workflows(dead)


class StrandedJobs:
    """Jobs that the queue counts as under way here, and that no thread has in hand.

    DBOS leaves one so if it cannot record its start or its end, as on a full disk. It then blocks its partition.
    """

    def __init__(self, worker_id: str, in_hand: Container[str], patience: float) -> None:
        self._worker_id, self._in_hand = worker_id, in_hand
        self._patience = patience  # seconds; every job looks stranded for a moment at its start and its end
        self._first_seen: dict[str, float] = {}

    def resume(self) -> None:
        ours = DBOS.list_workflows(status="PENDING", executor_id=self._worker_id, load_input=False, load_output=False)
        moment = time.monotonic()
        idle = [job.workflow_id for job in ours if job.workflow_id not in self._in_hand]
        self._first_seen = {job_id: self._first_seen.get(job_id, moment) for job_id in idle}
        if stranded := [job_id for job_id in idle if moment - self._first_seen[job_id] > self._patience]:
            DBOS.resume_workflows(stranded)
            self._first_seen = {}
            log.warning("resumed stranded jobs", jobs=stranded)


def _sweep(service: Service, heartbeat: Heartbeat) -> None:
    """Removes the files and boxes of scans that nobody is busy with. A `cujo scan` is unknown in its first moments."""

    def is_live(run_id: str) -> bool:
        running = DBOS.list_workflows(status="PENDING", executor_id=list(heartbeat.living()), load_output=False)
        if any(job.input and job.input["args"][0]["arguments"].get("run_id") == run_id for job in running):
            return True
        with service.db.read() as session:
            run = session.get(Run, run_id)
        return run is None or (run.kind is RunKind.LOCAL and run.outcome is RunState.RUNNING)

    sweep_scratch()
    service.scanner.sandbox.sweep(is_live)


def _catch_up(service: Service) -> None:
    with service.db.begin() as session:
        service.queue.add(session, ask_for_missed(since=(now() - REDELIVERY_WINDOW).isoformat()), "upkeep")
        service.queue.add(session, expire(), "upkeep")


def _schedule(service: Service) -> None:
    """All workers name the same job for the same stretch of time, so one of them runs it, at the stretch's end."""
    missed = ask_for_missed(since=(now() - 2 * MISSED_EVERY).isoformat())
    with service.db.begin() as session:
        for order, every in ((missed, MISSED_EVERY), (expire(), EXPIRE_EVERY)):
            stretch, passed = divmod(time.time(), every.total_seconds())
            key = f"{order['job']}-{stretch:.0f}"
            service.queue.add(session, order, "upkeep", key=key, delay=every.total_seconds() - passed)


@job("expire", Lane.DELIVERIES)
def expire(service: Service) -> None:
    """Removes old runs, pushes and jobs. The audit log keeps its rows."""
    days = service.settings.queue.keep_days
    ended = Run.state.not_in(ACTIVE) | fell_silent()
    old = select(Run.id).where(Run.created_at < now() - timedelta(days=days), ended).limit(_BATCH)
    while days:
        with service.db.begin() as session:
            if not session.scalars(delete(Run).where(Run.id.in_(old)).returning(Run.id)).all():
                break
    if days:
        with service.db.begin() as session:
            session.execute(delete(Push).where(Push.pushed_at < now() - timedelta(days=days)))
    service.queue.forget(now() - KEEP_JOBS)
