"""What each recipient has been told of a run, and which Discord channels watch which repositories."""

from sqlalchemy import BigInteger, ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from cujo_service.store.database import Base


class Notification(Base):
    __tablename__ = "notices"

    run_id: Mapped[str] = mapped_column(ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True)
    recipient: Mapped[str] = mapped_column(primary_key=True)  # a name that holds no secret
    sent: Mapped[str] = mapped_column(default="")  # a digest of what it has now
    message_id: Mapped[int | None] = mapped_column(BigInteger)
    pinged: Mapped[bool] = mapped_column(default=False)


class Watch(Base):
    __tablename__ = "watches"

    channel_id: Mapped[int] = mapped_column(BigInteger, primary_key=True)
    repository: Mapped[str] = mapped_column(primary_key=True)  # owner/name, owner/* or *
    server_id: Mapped[int] = mapped_column(BigInteger)
    only_trouble: Mapped[bool]
