"""The playbook and the model's usage."""

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    pass
