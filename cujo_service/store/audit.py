"""The audit log's tables. They have no key into `runs`, so a row outlives its run."""

from sqlalchemy import BigInteger, Text
from sqlalchemy.orm import Mapped, mapped_column

from cujo_service.store.database import Base


class AuditRow(Base):
    __tablename__ = "audit_log"

    seq: Mapped[int] = mapped_column(BigInteger, primary_key=True, autoincrement=False)
    run_id: Mapped[str | None] = mapped_column(Text, index=True)
    line: Mapped[str] = mapped_column(Text)  # as exported, with its hashes


class AuditHead(Base):
    """One row: where the chain ends. Writers take turns by updating it."""

    __tablename__ = "audit_head"

    id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    seq: Mapped[int] = mapped_column(BigInteger)
    hash: Mapped[str] = mapped_column(Text)
