"""Each repository's playbook: its numbered versions, and the edits that were proposed to it."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Mapped, Session, mapped_column

from cujo_service.store.database import Base, now

PENDING = "pending"


class PlaybookVersion(Base):
    """Never changed once written: a rollback is a new version with an old text."""

    __tablename__ = "playbook_versions"

    repository: Mapped[str] = mapped_column(primary_key=True)
    number: Mapped[int] = mapped_column(primary_key=True)
    review_notes: Mapped[str]
    probe_hints: Mapped[str]
    author: Mapped[str]  # a principal
    reason: Mapped[str]
    created_at: Mapped[datetime] = mapped_column(default=now)

    @property
    def sections(self) -> dict[str, str]:
        return {"review_notes": self.review_notes, "probe_hints": self.probe_hints}


class PlaybookEdit(Base):
    __tablename__ = "playbook_edits"

    id: Mapped[int] = mapped_column(primary_key=True)
    repository: Mapped[str] = mapped_column(index=True)
    run_id: Mapped[str]
    section: Mapped[str]
    replaces: Mapped[str]  # empty to append
    text: Mapped[str]
    state: Mapped[str] = mapped_column(default=PENDING)  # then "approved" or "rejected"
    created_at: Mapped[datetime] = mapped_column(default=now)


def versions(session: Session, repository: str, limit: int) -> Sequence[PlaybookVersion]:
    """The newest first."""
    query = select(PlaybookVersion).where(PlaybookVersion.repository == repository)
    return session.scalars(query.order_by(PlaybookVersion.number.desc()).limit(limit)).all()


def pending_edits(session: Session, repository: str) -> Sequence[PlaybookEdit]:
    query = select(PlaybookEdit).where(PlaybookEdit.repository == repository, PlaybookEdit.state == PENDING)
    return session.scalars(query.order_by(PlaybookEdit.id)).all()


def count_edits(session: Session, repository: str, condition: ColumnElement[bool]) -> int:
    return session.scalar(select(func.count()).where(PlaybookEdit.repository == repository, condition)) or 0
