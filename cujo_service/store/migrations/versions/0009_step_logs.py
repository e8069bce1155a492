"""Keeps the whole output of a run's steps, for `cujo logs`."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.add_column("runs", sa.Column("logs_zlib", sa.LargeBinary))
