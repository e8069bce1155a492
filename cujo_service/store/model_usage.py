"""What the model has cost: tokens by day, and the questions that it was asked."""

from datetime import datetime, timedelta

from sqlalchemy import BigInteger, delete, func, select, update
from sqlalchemy.orm import Mapped, Session, mapped_column

from cujo_service.store.database import Base, lock, now
from cujo_service.store.runs import Run


class ModelDay(Base):
    __tablename__ = "model_days"

    day: Mapped[str] = mapped_column(primary_key=True)  # in UTC, as in 2026-01-31
    tokens: Mapped[int] = mapped_column(BigInteger)


class ModelQuestion(Base):
    __tablename__ = "model_questions"

    id: Mapped[int] = mapped_column(primary_key=True)
    repository: Mapped[str]
    asked_at: Mapped[datetime] = mapped_column(default=now)


def charge(session: Session, day: str, run_id: str, tokens: int, cap: int | None = None) -> bool:
    """Add tokens to a day and a run, or give some back. False, with nothing added, if the day would pass `cap`."""
    lock(session, "model usage")
    row = session.get(ModelDay, day) or ModelDay(day=day, tokens=0)
    if cap is not None and row.tokens + tokens > cap:
        return False
    row.tokens += tokens
    session.add(row)
    session.execute(update(Run).where(Run.id == run_id).values(tokens=Run.tokens + tokens))
    return True


def admit_question(session: Session, repository: str, per_hour: int) -> bool:
    lock(session, "model questions")
    session.execute(delete(ModelQuestion).where(ModelQuestion.asked_at < now() - timedelta(hours=1)))
    if (session.scalar(select(func.count()).where(ModelQuestion.repository == repository)) or 0) >= per_hour:
        return False
    session.add(ModelQuestion(repository=repository))
    return True
