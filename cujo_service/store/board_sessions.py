"""The browsers that are signed in to the board."""

from datetime import datetime

from sqlalchemy.orm import Mapped, mapped_column

from cujo_service.store.database import Base


class BoardSession(Base):
    __tablename__ = "board_sessions"

    # The cookie, signed with the board's token. So the table gives no cookie away, and a new token ends every session.
    signature: Mapped[str] = mapped_column(primary_key=True)
    expires_at: Mapped[datetime]
