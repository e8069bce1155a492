"""Runs and workers."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "runs",
        sa.Column("id", sa.String, primary_key=True),
        sa.Column("kind", sa.String(20), nullable=False),
        sa.Column("state", sa.String(20), nullable=False, index=True),
        sa.Column("verdict", sa.String(20)),
        sa.Column("error", sa.String, nullable=False),
        sa.Column("repository", sa.String, nullable=False),
        sa.Column("repository_id", sa.BigInteger),
        sa.Column("installation_id", sa.BigInteger),
        sa.Column("pull_number", sa.Integer),
        sa.Column("branch", sa.String, nullable=False),
        sa.Column("base_branch", sa.String, nullable=False),
        sa.Column("default_branch", sa.String, nullable=False),
        sa.Column("title", sa.String, nullable=False),
        sa.Column("author", sa.String, nullable=False),
        sa.Column("head_sha", sa.String, nullable=False),
        sa.Column("base_sha", sa.String, nullable=False),
        sa.Column("policy_sha", sa.String, nullable=False),
        sa.Column("requested_by", sa.String, nullable=False),
        sa.Column("cause", sa.String, nullable=False),
        sa.Column("by_stranger", sa.Boolean, nullable=False),
        sa.Column("use_cache", sa.Boolean, nullable=False),
        sa.Column("starts", sa.Integer, nullable=False),
        sa.Column("audit_hash", sa.String, nullable=False),
        sa.Column("pull_updated_at", sa.DateTime),
        sa.Column("created_at", sa.DateTime, nullable=False, index=True),
        sa.Column("started_at", sa.DateTime),
        sa.Column("finished_at", sa.DateTime),
        sa.Column("url", sa.String, nullable=False),
        sa.Column("check_id", sa.BigInteger),
        sa.Column("check_url", sa.String, nullable=False),
        sa.Column("check_digest", sa.String, nullable=False),
        sa.Column("review_id", sa.BigInteger),
        sa.Column("review_url", sa.String, nullable=False),
        sa.Column("tokens", sa.BigInteger, nullable=False),
        sa.Column("result_json", sa.Text),
        sa.Column("observations_zlib", sa.LargeBinary),
        sa.Index("runs_by_target", "repository", "pull_number"),
    )
    op.create_table(
        "workers",
        sa.Column("id", sa.String, primary_key=True),
        sa.Column("beats", sa.BigInteger, nullable=False),
    )
