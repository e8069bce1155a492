"""The operator's settings. They are loaded once and passed down."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from pydantic import Field, SecretStr

from cujo_service.redact import remember
from cujo_service.settings import secrets
from cujo_service.settings.board import BoardSettings
from cujo_service.settings.box import BoxSettings
from cujo_service.settings.github import GitHubSettings
from cujo_service.settings.loader import Loader, default_home
from cujo_service.settings.model import ModelSettings
from cujo_service.settings.notify import DiscordSettings, WebhookSettings
from cujo_service.settings.queue import QueueSettings
from cujo_service.settings.scan import ScanSettings
from cujo_service.settings.section import Section
from cujo_service.settings.telemetry import TelemetrySettings


class Settings(Section):
    home: Path = Field(default_factory=default_home, description="Where Cujo keeps its state.")
    sandbox: Literal["docker", "bubblewrap"] | None = Field(
        default=None, description="`docker` or `bubblewrap`. `cujo serve` uses bubblewrap only when this says so."
    )
    database_url: SecretStr | None = Field(
        default=None, description="A PostgreSQL or SQLite URL. Without one, SQLite in `home`."
    )
    audit_key: SecretStr | None = Field(
        default=None,
        min_length=32,
        description="Seals the audit log. 32 characters or more.",
    )

    box: BoxSettings = Field(default_factory=BoxSettings)
    scan: ScanSettings = Field(default_factory=ScanSettings)
    github: GitHubSettings = Field(default_factory=GitHubSettings)
    queue: QueueSettings = Field(default_factory=QueueSettings)
    discord: DiscordSettings = Field(default_factory=DiscordSettings)
    webhook: WebhookSettings = Field(default_factory=WebhookSettings)
    board: BoardSettings = Field(default_factory=BoardSettings)
    telemetry: TelemetrySettings = Field(default_factory=TelemetrySettings)
    model: ModelSettings = Field(default_factory=ModelSettings)

    @property
    def secret_values(self) -> list[str]:
        return [secret.get_secret_value() for _, secret in secrets.find(self)]

    def model_post_init(self, _context: object, /) -> None:
        remember(self.secret_values)


def load_settings(environ: Mapping[str, str] | None = None) -> Settings:
    """Without `environ`, call it once: the secrets are taken out of this process's environment."""
    if environ is not None:
        return Loader(Settings, environ).load()
    settings = Loader(Settings, os.environ).load()
    secrets.withdraw(settings, os.environ)
    return settings
