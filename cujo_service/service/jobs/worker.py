"""Runs the queue's jobs in this process."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from threading import Timer

import structlog
from dbos import DBOS, DBOSConfig, DBOSPortableJSONSerializer, StepOptions
from dbos import error as dbos_error
from sqlalchemy.exc import OperationalError

from cujo_service.errors import CujoError
from cujo_service.github.api import UnavailableError
from cujo_service.github.mirrors import FetchError
from cujo_service.redact import hiding
from cujo_service.service.commands import dispatch
from cujo_service.service.context import Service
from cujo_service.service.intake import events, redelivery
from cujo_service.service.jobs import scans
from cujo_service.service.jobs.heartbeat import Heartbeat
from cujo_service.service.jobs.upkeep import expire, keeping_up
from cujo_service.service.publishing import checks, notifications, progress, reviews
from cujo_service.service.queue import APPLICATION, VERSION, WORKFLOW, Job, Lane, LaterError, Order

JOBS: list[Job[Service, ...]] = [
    events.handle_delivery,
    redelivery.ask_for_missed,
    expire,
    scans.scan,
    checks.sync_check,
    progress.show_progress,
    reviews.write_review,
    reviews.post_review,
    dispatch.question,
    dispatch.reply,
    notifications.tell,
    notifications.count_run,
]

MAX_PAUSE_SECONDS = 300
MAX_TRIES = 3 * 86_400 // MAX_PAUSE_SECONDS  # three days
MAX_CRASHES = 5
STOP_SECONDS = 5
_THREADS = 4  # in each lane but that of scans
_HOLD_SECONDS = 0.5
_POLL_SECONDS = 0.5

log = structlog.get_logger()


@contextmanager
def working(service: Service) -> Iterator[None]:
    """A process holds at most one worker, since DBOS is global."""
    log.info("worker starting", sandbox=service.scanner.sandbox.kind)
    if service.settings.model.api_key:  # a wrong set-up should stop the worker now, and not a review later
        log.info("model reviewer ready", model=service.reviewer.name)
    with closing(Heartbeat(service)) as heartbeat:
        in_hand: set[str] = set()
        _launch(service, heartbeat.id, in_hand)
        try:
            with keeping_up(service, heartbeat, in_hand):
                yield
        finally:
            DBOS.destroy(workflow_completion_timeout_sec=STOP_SECONDS)


def _launch(service: Service, worker_id: str, in_hand: set[str]) -> None:
    """Starts DBOS. `in_hand` is kept to the ids of the jobs that this process is busy with."""

    @DBOS.workflow(name=WORKFLOW, max_recovery_attempts=2 * MAX_CRASHES)
    def workflow(order: Order, partition: str, tries: int) -> None:
        in_hand.add(job_id := str(DBOS.workflow_id))
        try:
            # DBOS gives up a job whose step it cannot record, as on a full disk, so that error must not reach it.
            pause: float | None = _HOLD_SECONDS
            with suppress(OperationalError):
                pause = DBOS.run_step(StepOptions(name="attempt"), attempt, service, order, tries)
            if pause is not None:
                # A job that waited in its place would hold up the others in its lane.
                DBOS.run_step(StepOptions(name="requeue"), requeue, order, partition, tries + 1, pause)
        finally:
            in_hand.discard(job_id)
        # This job's place is free only once the workflow has returned.
        Timer(0.03, _wake, [order["lane"]]).start()

    def requeue(order: Order, partition: str, tries: int, pause: float) -> None:
        """Queues the job's next try, and waits for as long as the database takes no writes."""
        key = f"try-{tries}/{str(DBOS.workflow_id).rpartition('/')[2]}"
        while True:
            with suppress(OperationalError):
                with service.db.begin() as session:
                    service.queue.add(session, order, partition, key=key, delay=pause, tries=tries)
                return
            time.sleep(_HOLD_SECONDS)

    limits = service.settings.queue
    config = DBOSConfig(
        name=APPLICATION,
        system_database_url=service.queue.url,
        application_version=VERSION,
        executor_id=worker_id,
        serializer=DBOSPortableJSONSerializer(),
        log_level="WARNING",
        sys_db_pool_size=8,
        # One for each job, and a lane's worth for DBOS itself. With no bound, the pool keeps adding idle threads.
        max_executor_threads=limits.scans_per_worker + _THREADS * len(Lane),
        run_migrations=False,
    )
    DBOS(config=config)
    DBOS.launch()
    for lane in Lane:
        DBOS.register_queue(
            lane.value,
            worker_concurrency=limits.scans_per_worker if lane is Lane.SCANS else _THREADS,
            partition_concurrency=limits.scans_per_repository if lane is Lane.SCANS else 1,
            polling_interval_sec=_POLL_SECONDS,
            on_conflict="always_update",
        )
    service.queue.wake = _wake


def _wake(lane: str) -> None:
    with suppress(dbos_error.DBOSException):  # the worker has stopped
        DBOS.wake_queue(lane)


def attempt(service: Service, order: Order, tries: int) -> float | None:
    """Run a job. Returns the seconds to wait before another try, if there is to be one."""
    pause = min(2 ** min(tries, 10), MAX_PAUSE_SECONDS)
    job = next((job for job in JOBS if job.name == order["job"]), None)
    service.inbox.await_lull()
    about = {"run_id": run_id} if (run_id := order["arguments"].get("run_id")) else {}
    with structlog.contextvars.bound_contextvars(job=order["job"], **about), hiding(service.settings.secret_values):
        try:
            if job is None:
                raise LaterError("only a newer Cujo knows this job")
            job.run(service, **order["arguments"])
        except (LaterError, UnavailableError, OperationalError) as error:
            wait, reason = max(pause, getattr(error, "wait", 0)), str(getattr(error, "orig", error))
            if tries >= MAX_TRIES:
                log.error("job dropped", reason=reason)
                return None
            log.warning("job postponed", reason=reason, seconds=wait)
            # In an outage every job fails at once. Keeping its thread for a moment bounds how fast they come round.
            service.stopping.wait(_HOLD_SECONDS)
            return wait - _HOLD_SECONDS
        except CujoError as error:
            log.error("job failed", reason=str(error))
            # A review that is written on another machine than its scan has to fetch the code again.
            return pause if isinstance(error, FetchError) and tries < MAX_CRASHES else None
        except Exception:  # DBOS would store the error's text, unredacted, and not try again
            log.exception("job crashed")
            return pause if tries < MAX_CRASHES else None
    return None
