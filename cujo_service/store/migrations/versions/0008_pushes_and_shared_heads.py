"""Who pushed to a pull request, and whose run decides the check of a commit that two pull requests share."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.create_table(
        "pushes",
        sa.Column("repository_id", sa.BigInteger, primary_key=True),
        sa.Column("pull_number", sa.Integer, primary_key=True),
        sa.Column("pusher_id", sa.String, primary_key=True),
        sa.Column("pushed_at", sa.DateTime, nullable=False),
    )
    op.add_column("runs", sa.Column("by_member", sa.Boolean))
    op.add_column("runs", sa.Column("gave_way", sa.Boolean, nullable=False, server_default=sa.false()))
