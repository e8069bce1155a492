"""Who has pushed to a pull request. A commit can name anyone as its author, but GitHub vouches for who pushed it."""

from datetime import datetime

from sqlalchemy import BigInteger, select
from sqlalchemy.orm import Mapped, Session, mapped_column

from cujo_service.store.database import Base, now


class Push(Base):
    """One person's latest."""

    __tablename__ = "pushes"

    repository_id: Mapped[int] = mapped_column(BigInteger, primary_key=True)
    pull_number: Mapped[int] = mapped_column(primary_key=True)
    pusher_id: Mapped[str] = mapped_column(primary_key=True)
    pushed_at: Mapped[datetime]


def record_push(session: Session, repository_id: int, pull_number: int, pusher_id: str) -> None:
    session.merge(Push(repository_id=repository_id, pull_number=pull_number, pusher_id=pusher_id, pushed_at=now()))


def pusher_ids(session: Session, repository_id: int, pull_number: int) -> set[str]:
    return set(session.scalars(select(Push.pusher_id).filter_by(repository_id=repository_id, pull_number=pull_number)))
