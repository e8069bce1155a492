"""Pull requests that share a head.

GitHub keeps checks by commit and goes by the newest. So a second pull request, against a base that lacks the broken
test, would turn the first one green. So would accepting a second one, which the author of the first is free to do.
So among equals, none passes until all do. But anyone can open a pull request, so a stranger's gives way to a member's:
its check takes another name, and a review holds it instead.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from cujo_service.authority.rights import WRITERS
from cujo_service.scan.model.result import ScanResult
from cujo_service.service.context import Service
from cujo_service.service.queue import LaterError
from cujo_service.store.grants import Acceptance
from cujo_service.store.runs import ACTIVE, Run, RunKind, runs_like


@dataclass(frozen=True)
class Standing:
    """How a run stands among its twins: the latest runs of other pull requests with the same head."""

    gives_way_to: Run | None = None  # a member's, which decides the required check
    held_by: Run | None = None  # one that does not pass, so that this run may not either
    overruled: Sequence[Run] = ()  # strangers' that have yet to give way to this run


def lets_through(result: ScanResult | None, acceptance: Acceptance | None) -> bool:
    return acceptance is not None or (result is not None and result.exit_code == 0)


def of(session: Session, run: Run) -> Iterator[Run]:
    """Yields the run's twins."""
    if run.kind is not RunKind.PULL_REQUEST:
        return
    same_head = select(Run).filter_by(repository=run.repository, kind=run.kind, head_sha=run.head_sha)
    for twin in session.scalars(same_head.where(Run.pull_number != run.pull_number)):
        if session.scalar(runs_like(twin).limit(1)) is twin:
            yield twin


def standing(service: Service, run: Run, result: ScanResult | None, acceptance: Acceptance | None) -> Standing:
    """Raises `LaterError` if the run would pass, but a twin that can hold it back has no verdict yet."""
    with service.db.read() as session:
        twins = list(of(session, run))
    if not twins:
        return Standing()
    members = [twin for twin in twins if _is_by_member(service, twin)]
    rivals, overruled = twins, []
    if not _is_by_member(service, run):
        if member := next((twin for twin in members if is_open(service, twin)), None):
            return Standing(gives_way_to=member)
    elif len(members) < len(twins) and is_open(service, run):
        rivals, overruled = members, [twin for twin in twins if twin not in members and not twin.gave_way]
    if not lets_through(result, acceptance):
        return Standing(overruled=overruled)
    # A pass against the same base is as good as a rescan of the twin.
    rivals = [twin for twin in rivals if acceptance or twin.base_branch != run.base_branch]
    return Standing(held_by=_first_failing(service, rivals), overruled=overruled)


def is_open(service: Service, run: Run) -> bool:
    assert run.pull_number
    return service.remote(run).pull(run.pull_number).state == "open"


def _first_failing(service: Service, twins: Sequence[Run]) -> Run | None:
    for twin in twins:
        with service.db.read() as session:
            if lets_through(session.get_one(Run, twin.id).result, session.get(Acceptance, twin.id)):
                continue
        if twin.state in ACTIVE:
            raise LaterError(f"{twin.target} has the same head, and is still being scanned")
        if is_open(service, twin):
            return twin
    return None


def _is_by_member(service: Service, run: Run) -> bool:
    """Whether the author may push to the repository. A delivery calls private members outsiders, so this asks, once."""
    if run.by_member is not None:
        return run.by_member
    if run.author.endswith("[bot]"):  # an App has no role, but only an installed one has a branch here
        by_member = run.trusted
    else:
        by_member = bool(run.author) and service.remote(run).role(run.author) in WRITERS
    with service.db.begin() as session:
        session.get_one(Run, run.id).by_member = by_member
    return by_member
