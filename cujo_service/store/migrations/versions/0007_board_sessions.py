"""The browsers that are signed in to the board."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.create_table(
        "board_sessions",
        sa.Column("signature", sa.String, primary_key=True),
        sa.Column("expires_at", sa.DateTime, nullable=False),
    )
