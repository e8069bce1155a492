"""Finds runs for the board: by a repository's name, by outcome, and a page at a time in either direction."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from sqlalchemy import ColumnElement, Select, func, select
from sqlalchemy.orm import Session

from cujo_service.scan.model.result import Verdict
from cujo_service.store.grants import Acceptance
from cujo_service.store.runs import ACTIVE, Run, RunState, fell_silent

Outcome = Literal["block", "inconclusive", "warn", "pass", "accepted", "running", "failed", "interrupted", "superseded"]


@dataclass(frozen=True)
class Page:
    runs: Sequence[Run]  # the newest first
    accepted: set[str]  # their ids
    has_newer: bool
    has_older: bool


def search(
    session: Session, name: str, outcome: Outcome | None, before: datetime | None, after: datetime | None, size: int
) -> Page:
    matching = select(Run)
    if name:
        matching = matching.where(_named(session, name))
    if outcome:
        matching = matching.where(_has(outcome))
    if after:
        runs = session.scalars(matching.where(Run.created_at > after).order_by(Run.created_at).limit(size)).all()[::-1]
    else:
        older = matching.where(Run.created_at < before) if before else matching
        runs = session.scalars(older.order_by(Run.created_at.desc()).limit(size)).all()
    if not runs:
        return Page((), set(), has_newer=False, has_older=False)
    accepted = select(Acceptance.run_id).where(Acceptance.run_id.in_([run.id for run in runs]))
    return Page(
        runs,
        set(session.scalars(accepted)),
        has_newer=_any(session, matching.where(Run.created_at > runs[0].created_at)),
        has_older=_any(session, matching.where(Run.created_at < runs[-1].created_at)),
    )


def _named(session: Session, name: str) -> ColumnElement[bool]:
    """Matches the repository of that name if there is one, and otherwise each whose name holds it."""
    whole = func.lower(Run.repository) == func.lower(name)
    return whole if _any(session, select(Run).where(whole)) else Run.repository.icontains(name, autoescape=True)


def _any(session: Session, query: Select[Run]) -> bool:
    return bool(session.scalar(select(query.exists())))


def _has(outcome: Outcome) -> ColumnElement[bool]:
    match outcome:
        case "accepted":
            return Run.id.in_(select(Acceptance.run_id))
        case "running":
            return Run.state.in_(ACTIVE) & ~fell_silent()
        case "interrupted":
            return (Run.state == RunState.INTERRUPTED) | fell_silent()
        case "failed" | "superseded":
            return Run.state == RunState(outcome)
    return Run.verdict == Verdict(outcome)
