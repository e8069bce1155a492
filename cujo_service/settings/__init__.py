"""The operator's settings. They are loaded once and passed down."""

from pathlib import Path
from typing import Literal

from platformdirs import user_data_path
from pydantic import Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from cujo_service.errors import CujoError
from cujo_service.settings.board import BoardSettings, TelemetrySettings
from cujo_service.settings.box import BoxSettings
from cujo_service.settings.github import GitHubSettings
from cujo_service.settings.model import ModelSettings
from cujo_service.settings.notify import DiscordSettings, WebhookSettings
from cujo_service.settings.queue import QueueSettings
from cujo_service.settings.scan import ScanSettings


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="CUJO_", env_nested_delimiter="_", env_nested_max_split=1, frozen=True)

    home: Path = Field(default_factory=lambda: user_data_path("cujo"))
    sandbox: Literal["docker", "bubblewrap"] | None = None
    database_url: SecretStr | None = None

    box: BoxSettings = BoxSettings()
    scan: ScanSettings = ScanSettings()
    github: GitHubSettings = GitHubSettings()
    queue: QueueSettings = QueueSettings()
    discord: DiscordSettings = DiscordSettings()
    webhook: WebhookSettings = WebhookSettings()
    board: BoardSettings = BoardSettings()
    telemetry: TelemetrySettings = TelemetrySettings()
    model: ModelSettings = ModelSettings()


def load_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        raise CujoError("; ".join(f"{problem['loc']}: {problem['msg']}" for problem in error.errors())) from None
