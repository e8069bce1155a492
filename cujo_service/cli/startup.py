"""What a command opens first. Call one of these once: loading the settings takes secrets out of the environment."""

from contextlib import closing
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cujo_service.settings import Settings
    from cujo_service.store.database import Database


def open_database() -> "closing[Database]":
    from cujo_service.settings import load_settings
    from cujo_service.store.database import Database

    return closing(Database.open(load_settings()))


def settings_for(sandbox: str | None) -> "Settings":
    """The settings, with the kind of box that the command line chose."""
    from cujo_service.settings import load_settings

    settings = load_settings()
    return settings.model_copy(update={"sandbox": sandbox}) if sandbox else settings


def settings_with_logging() -> "Settings":
    from cujo_service.settings import load_settings
    from cujo_service.telemetry.logs import configure_logging

    settings = load_settings()
    configure_logging(settings.telemetry, settings.secret_values)
    return settings
