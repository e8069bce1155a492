"""The two ways through the gate: a lease on a host, and the acceptance of one run."""

import secrets
from datetime import datetime

from sqlalchemy import BigInteger, ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from cujo_service.store.database import Base, now


class Grant(Base):
    __tablename__ = "grants"

    id: Mapped[str] = mapped_column(primary_key=True, default=lambda: secrets.token_hex(4))
    repository: Mapped[str]
    # A name can pass to another repository, so the grant is bound to the id.
    repository_id: Mapped[int] = mapped_column(BigInteger, index=True)
    host: Mapped[str]
    package: Mapped[str | None]
    policy_digest: Mapped[str]
    granter_kind: Mapped[str]
    granter: Mapped[str]
    granter_id: Mapped[str]
    cause: Mapped[str]
    created_at: Mapped[datetime] = mapped_column(default=now)
    expires_at: Mapped[datetime]
    revoked_at: Mapped[datetime | None]

    def __str__(self) -> str:
        scope = f"{self.host} for {self.package or 'its own code'} in {self.repository}"
        return f"{self.id}: {scope} until {self.expires_at:%Y-%m-%d}, by {self.granter_kind}:{self.granter}"

    def terms(self) -> dict[str, str | None]:
        return {
            "id": self.id,
            "repository": self.repository,
            "host": self.host,
            "package": self.package,
            "policy_digest": self.policy_digest,
            "granted_by": f"{self.granter_kind}:{self.granter}",
            "expires": self.expires_at.isoformat(timespec="seconds"),
        }


class Acceptance(Base):
    """A run never changes once it has ended, so its id stands for its commits, findings and policy."""

    __tablename__ = "acceptances"

    run_id: Mapped[str] = mapped_column(ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True)
    accepter: Mapped[str]
    reason: Mapped[str]
    cause: Mapped[str]
    audit_hash: Mapped[str]
