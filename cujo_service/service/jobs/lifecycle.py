"""A run's changes of state. All that follows from one is queued in the transaction that makes it."""

from sqlalchemy.orm import Session

from cujo_service.authority.record import record
from cujo_service.redact import redact
from cujo_service.service.context import Service
from cujo_service.service.publishing import shared_heads
from cujo_service.service.publishing.checks import sync_check
from cujo_service.service.publishing.notifications import announce
from cujo_service.store.database import lock, now
from cujo_service.store.runs import ACTIVE, Run, RunState
from cujo_service.text import clip, visible

MAX_REASON = 1500


def hold(session: Session, run: Run) -> None:
    """Until the transaction ends, nobody else changes the state of any run of this run's target."""
    lock(session, f"runs {run.target}")


def still_active(session: Session, run: Run) -> Run | None:
    """The run's row, held, unless it has ended."""
    hold(session, run)
    current = session.get_one(Run, run.id, populate_existing=True)
    return current if current.state in ACTIVE else None


def republish(service: Service, session: Session, run: Run) -> None:
    """Bring the check, the reviews that block, and the notifications in line with the run, once it is logged."""
    service.queue.add(session, sync_check(run.id), run.target)
    announce(service, session, run)


def release_twins(service: Service, session: Session, run: Run) -> None:
    """Updates the checks of other pull requests with the run's head, once it is accepted, closed or replaced."""
    for twin in shared_heads.of(session, run):
        service.queue.add(session, sync_check(twin.id), twin.target)


def end(service: Service, session: Session, run: Run, state: RunState, reason: str) -> None:
    """End a held run that has no verdict. Its scan, if one is under way, notices and removes its boxes."""
    run.state, run.error, run.finished_at = state, clip(redact(visible(reason)), MAX_REASON), now()
    run.audit_hash = record(session, "verdict", run, state=state, reason=reason)
    republish(service, session, run)
