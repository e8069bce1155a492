"""The workers that claim to be alive."""

from sqlalchemy import BigInteger
from sqlalchemy.orm import Mapped, mapped_column

from cujo_service.store.database import Base


class WorkerRow(Base):
    __tablename__ = "workers"

    id: Mapped[str] = mapped_column(primary_key=True)
    beats: Mapped[int] = mapped_column(BigInteger)  # a count, not a time, so that no two clocks have to agree
