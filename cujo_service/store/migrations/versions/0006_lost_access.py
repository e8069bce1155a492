"""Marks the runs that were stopped because the App lost its access. Until now, only their message told."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("runs", sa.Column("lost_access", sa.Boolean, nullable=False, server_default=sa.false()))
    op.execute("UPDATE runs SET lost_access = true WHERE error = 'The App lost its access to the repository.'")
