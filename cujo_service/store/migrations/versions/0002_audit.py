"""The audit log, grants and acceptances."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "audit_log",
        sa.Column("seq", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("run_id", sa.Text, index=True),
        sa.Column("line", sa.Text, nullable=False),
    )
    head = op.create_table(
        "audit_head",
        sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("seq", sa.BigInteger, nullable=False),
        sa.Column("hash", sa.Text, nullable=False),
    )
    op.bulk_insert(head, [{"id": 1, "seq": 0, "hash": "0" * 64}])
    op.create_table(
        "grants",
        sa.Column("id", sa.String, primary_key=True),
        sa.Column("repository", sa.String, nullable=False),
        sa.Column("repository_id", sa.BigInteger, nullable=False, index=True),
        sa.Column("host", sa.String, nullable=False),
        sa.Column("package", sa.String),
        sa.Column("policy_digest", sa.String, nullable=False),
        sa.Column("granter_kind", sa.String, nullable=False),
        sa.Column("granter", sa.String, nullable=False),
        sa.Column("granter_id", sa.String, nullable=False),
        sa.Column("cause", sa.String, nullable=False),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.Column("expires_at", sa.DateTime, nullable=False),
        sa.Column("revoked_at", sa.DateTime),
    )
    op.create_table(
        "acceptances",
        sa.Column("run_id", sa.String, sa.ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("accepter", sa.String, nullable=False),
        sa.Column("reason", sa.String, nullable=False),
        sa.Column("cause", sa.String, nullable=False),
        sa.Column("audit_hash", sa.String, nullable=False),
    )
