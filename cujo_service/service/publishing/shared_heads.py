"""Pull requests that share a head.

GitHub keeps checks by commit and goes by the newest. So a second pull request, against a base that lacks the broken
test, would turn the first one green. So would accepting a second one, which the author of the first is free to do.
"""

from collections.abc import Iterator

from sqlalchemy import select
from sqlalchemy.orm import Session

from cujo_service.scan.model.result import ScanResult
from cujo_service.service.context import Service
from cujo_service.service.queue import LaterError
from cujo_service.store.grants import Acceptance
from cujo_service.store.runs import ACTIVE, Run, RunKind, runs_like


def lets_through(result: ScanResult | None, acceptance: Acceptance | None) -> bool:
    return acceptance is not None or (result is not None and result.exit_code == 0)


def of(session: Session, run: Run) -> Iterator[Run]:
    """The latest run of each such pull request."""
    if run.kind is not RunKind.PULL_REQUEST:
        return
    same_head = select(Run).filter_by(repository=run.repository, kind=run.kind, head_sha=run.head_sha)
    for twin in session.scalars(same_head.where(Run.pull_number != run.pull_number)):
        if session.scalar(runs_like(twin).limit(1)) is twin:
            yield twin


def holding_back(service: Service, run: Run, *, accepted: bool) -> Run | None:
    """An open twin that does not pass. Waits for one that has no verdict yet."""
    with service.db.read() as session:
        # A pass against the same base is as good as a rescan of the twin.
        others = (twin for twin in of(session, run) if accepted or twin.base_branch != run.base_branch)
        failing = [twin for twin in others if not lets_through(twin.result, session.get(Acceptance, twin.id))]
    for twin in failing:
        if twin.state in ACTIVE:
            raise LaterError(f"{twin.target} has the same head, and is still being scanned")
        assert twin.pull_number
        if service.remote(run).pull(twin.pull_number).state == "open":
            return twin
    return None
