"""Queues what follows from a change in a run's state. It has a lane of its own, and so delays no review."""

from sqlalchemy.orm import Session

from cujo_service.errors import CujoError
from cujo_service.notify.delivery import deliver
from cujo_service.notify.errors import DeliveryError
from cujo_service.notify.recipients import recipients
from cujo_service.service.context import Service
from cujo_service.service.queue import Lane, LaterError, job
from cujo_service.store.notifications import Notification
from cujo_service.store.runs import ACTIVE, Run
from cujo_service.store.totals import add_totals
from cujo_service.telemetry.metrics import run_amounts

METRICS = "metrics"


def announce(service: Service, session: Session, run: Run) -> None:
    """Call it in the transaction that changes the run. Calling it again does no harm."""
    for recipient in recipients(session, service.settings, run):
        service.queue.add(session, tell(run.id, recipient), partition=recipient)
    if run.state not in ACTIVE:
        service.queue.add(session, count_run(run.id), partition=METRICS)


@job("tell", Lane.NOTICES)
def tell(service: Service, run_id: str, recipient: str) -> None:
    try:
        if deliver(service.db, service.settings, run_id, recipient):
            _count_notification(service, "sent")
    except DeliveryError as error:
        _count_notification(service, "dropped" if error.is_final else "retried")
        if error.is_final:
            raise CujoError(f"{recipient}: {error} (`cujo notify test` checks the set-up)") from error
        raise LaterError(f"{recipient}: {error}", error.wait) from error


def _count_notification(service: Service, outcome: str) -> None:
    with service.db.begin() as session:
        add_totals(session, {("cujo_notifications", outcome): 1})


@job("count-run", Lane.NOTICES)
def count_run(service: Service, run_id: str) -> None:
    with service.db.read() as session:
        if (run := session.get(Run, run_id)) is None:
            return
        waited = (run.started_at - run.created_at).total_seconds() if run.started_at else None
        ran = (run.finished_at - run.started_at).total_seconds() if run.started_at and run.finished_at else 0
        amounts = run_amounts(run.verdict or run.state, waited, ran, run.result)
    with service.db.begin() as session:
        # A job may run twice. The notice and the totals are written together, so the run counts once.
        if session.get(Notification, (run_id, METRICS)) is None:
            session.add(Notification(run_id=run_id, recipient=METRICS))
            add_totals(session, amounts)
