"""Notifications and the metrics' totals."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "notices",
        sa.Column("run_id", sa.String, sa.ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("recipient", sa.String, primary_key=True),
        sa.Column("sent", sa.String, nullable=False),
        sa.Column("message_id", sa.BigInteger),
        sa.Column("pinged", sa.Boolean, nullable=False),
    )
    op.create_table(
        "watches",
        sa.Column("channel_id", sa.BigInteger, primary_key=True),
        sa.Column("repository", sa.String, primary_key=True),
        sa.Column("server_id", sa.BigInteger, nullable=False),
        sa.Column("only_trouble", sa.Boolean, nullable=False),
    )
    op.create_table(
        "totals",
        sa.Column("metric", sa.String, primary_key=True),
        sa.Column("label", sa.String, primary_key=True),
        sa.Column("value", sa.Double, nullable=False),
    )
