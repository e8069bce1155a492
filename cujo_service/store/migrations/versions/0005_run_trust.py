"""Whether a run may use private code, when a local scan was last alive, and the changed lines that did not run."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("runs", sa.Column("trusted", sa.Boolean, nullable=False, server_default=sa.false()))
    op.add_column("runs", sa.Column("alive_at", sa.DateTime))
    op.add_column("runs", sa.Column("uncovered_json", sa.Text))
    op.create_index("runs_by_repository_id", "runs", ["repository_id", "repository"])
