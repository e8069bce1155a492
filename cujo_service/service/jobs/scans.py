"""The job that scans a run. Whatever goes wrong, the run ends, so that its check concludes."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from threading import Event, Thread

import structlog
from sqlalchemy.exc import DBAPIError, OperationalError

from cujo_service.authority.record import record_verdict
from cujo_service.errors import CancelledError, CujoError
from cujo_service.github.api import UnavailableError
from cujo_service.github.mirrors import FetchError, Mirror
from cujo_service.report.uncovered import EXCERPTS, excerpts
from cujo_service.scan.repository.policy import read_policy
from cujo_service.scan.request import ScanRequest
from cujo_service.service.context import Service
from cujo_service.service.disks import full_folder
from cujo_service.service.jobs import lifecycle
from cujo_service.service.jobs.checkout import fetch
from cujo_service.service.jobs.private_code import with_private_code
from cujo_service.service.publishing.progress import showing_progress
from cujo_service.service.queue import Lane, LaterError, job
from cujo_service.store.database import now
from cujo_service.store.runs import ACTIVE, Run, RunState

# A scan that takes its worker down with it must not take them all.
MAX_STARTS = 3
MAX_OUTAGE = timedelta(days=1)
_WATCH_SECONDS = 0.5
_DISK_FULL = "The worker's disk is full."

log = structlog.get_logger()


@job("scan", Lane.SCANS)
def scan(service: Service, run_id: str) -> None:
    if not (run := _start(service, service.run(run_id))):
        return
    try:
        _scan(service, run)
    except CancelledError:
        if service.stopping.is_set():
            raise _postponed(service, run, LaterError("the worker is stopping")) from None
    except OperationalError as error:
        _wait_out(service, run, f"The database could not be written: {error.orig}")
    except UnavailableError as error:
        _wait_out(service, run, str(error), error.wait)
    except CujoError as error:
        if folder := full_folder(service):
            log.error("the disk is full", folder=folder)
            _wait_out(service, run, _DISK_FULL)
        elif isinstance(error, FetchError) and run.starts < MAX_STARTS:
            # Asking for a new token next time also shows whether GitHub as a whole is down.
            service.github.forget(service.remote(run).installed.installation_id)
            raise LaterError(str(error)) from error
        else:
            _fail(service, run, str(error))
    except DBAPIError:
        raise
    except Exception:
        log.exception("the scan crashed")
        _fail(service, run, f"Cujo itself failed. Its operator will find the cause in the log, under run {run.id}.")
    finally:
        service.mirrors.trim()


def _start(service: Service, queued: Run) -> Run | None:
    with service.db.begin() as session:
        if not (run := lifecycle.still_active(session, queued)):
            return None
        if run.starts >= MAX_STARTS:
            reason = f"The scan was cut short {MAX_STARTS} times. It may need more memory than a worker has."
            lifecycle.end(service, session, run, RunState.FAILED, reason)
            return None
        run.starts += 1
        if run.state is RunState.QUEUED:
            run.state, run.started_at = RunState.RUNNING, now()
            lifecycle.republish(service, session, run)
        return run


def _scan(service: Service, run: Run) -> None:
    _require_room(service)
    with service.mirrors.open(run.repository) as mirror, _cancellation(service, run.id) as cancel:
        request = _request(service, run, mirror)
        log.info("scan started", target=run.target, base=request.base, head=request.head)
        with showing_progress(service, run) as hear:
            done = service.scanner.scan(request, progress=hear, cancel=cancel)
        # A signal to the whole process group kills boxes too, and that is no fault of the pull request.
        if service.stopping.is_set():
            raise CancelledError
        if done.result.exit_code:  # nor is a download that found no room
            _require_room(service)
        uncovered = EXCERPTS.dump_json(excerpts(mirror, done.result)).decode()
    with service.db.begin() as session:
        if current := lifecycle.still_active(session, run):
            current.base_sha, current.policy_sha = request.base, request.policy_commit
            current.uncovered_json = uncovered
            current.audit_hash = record_verdict(session, current, done.result, done.observations)
            lifecycle.republish(service, session, current)
    log.info("scan finished", verdict=done.result.verdict, seconds=done.result.seconds)


def _request(service: Service, run: Run, mirror: Mirror) -> ScanRequest:
    base, policy_commit = fetch(service, run, mirror)
    policy = read_policy(mirror.tree(policy_commit), service.settings.scan)
    exceptions = service.leased_hosts(run, policy.digest)
    request = ScanRequest(mirror, run.id, base, run.head_sha, policy_commit, run.use_cache, exceptions)
    return with_private_code(service, run, request)


@contextmanager
def _cancellation(service: Service, run_id: str) -> Iterator[Event]:
    """Set when the run is ended elsewhere, or the worker stops. DBOS's own cancelling leaves a step running."""
    cancel = Event()

    def watch() -> None:
        while not cancel.wait(_WATCH_SECONDS):
            try:
                if service.stopping.is_set() or service.run(run_id).state not in ACTIVE:
                    cancel.set()
            except DBAPIError:
                continue  # the scan itself needs no database

    Thread(target=watch, name=f"watch-{run_id}", daemon=True).start()
    try:
        yield cancel
    finally:
        cancel.set()


def _require_room(service: Service) -> None:
    if full_folder(service):
        raise CujoError(_DISK_FULL)


def _wait_out(service: Service, run: Run, trouble: str, wait: float = 0) -> None:
    """Has the scan tried again after trouble that is not of its making. Fails it once that has lasted too long."""
    log.warning("scan interrupted", reason=trouble)
    if now() - run.created_at < MAX_OUTAGE:
        raise _postponed(service, run, LaterError(trouble, wait))
    _fail(service, run, trouble)


def _postponed(service: Service, run: Run, later: LaterError) -> LaterError:
    """Gives the run back its start, and returns `later`. If the database is down, that waits until it is back."""
    while True:
        try:
            with service.db.begin() as session:
                if current := lifecycle.still_active(session, run):
                    current.starts = run.starts - 1
            return later
        except OperationalError:
            if service.stopping.wait(_WATCH_SECONDS):
                return later


def _fail(service: Service, run: Run, reason: str) -> None:
    log.warning("scan failed", reason=reason)
    with service.db.begin() as session:
        if current := lifecycle.still_active(session, run):
            lifecycle.end(service, session, current, RunState.FAILED, reason)
