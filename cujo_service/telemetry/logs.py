"""One log for Cujo and its libraries: structured, redacted, on standard error.

Log with `structlog.get_logger()`. Inside `structlog.contextvars.bound_contextvars(run_id=...)`, every line carries
the run's id, those of libraries too.
"""

import logging
import sys
from collections.abc import Mapping, Sequence
from functools import partial

import structlog
from structlog.typing import EventDict, Processor

from cujo_service.redact import hiding, redact
from cujo_service.settings.telemetry import TelemetrySettings
from cujo_service.text import clip, visible

MAX_VALUE = 16_000  # characters: room for a chained traceback


def configure_logging(settings: TelemetrySettings, secrets: Sequence[str] = ()) -> None:
    """`secrets` are hidden whichever thread logs."""
    context: list[Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.stdlib.add_log_level,
        structlog.stdlib.add_logger_name,
        structlog.processors.TimeStamper(fmt="iso"),
    ]
    structlog.configure(
        processors=[structlog.stdlib.filter_by_level, *context, structlog.stdlib.ProcessorFormatter.wrap_for_formatter],
        logger_factory=structlog.stdlib.LoggerFactory(),
        wrapper_class=structlog.stdlib.BoundLogger,
    )
    handler = logging.StreamHandler(sys.stderr)
    handler.setLevel(settings.log_level.upper())
    handler.addFilter(_is_ours_or_trouble)
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            foreign_pre_chain=context,
            processors=[
                structlog.stdlib.ProcessorFormatter.remove_processors_meta,
                structlog.processors.format_exc_info,
                partial(_clean_event, secrets),
                _renderer(settings),
            ],
        )
    )
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("cujo_service").setLevel(settings.log_level.upper())
    logging.captureWarnings(True)
    # DBOS writes its own, unredacted, lines unless its logger already has a handler.
    logging.getLogger("dbos").handlers = [logging.NullHandler()]
    logging.getLogger("dbos").propagate = True


def _is_ours_or_trouble(record: logging.LogRecord) -> bool:
    """Below a warning, HTTP clients log whole addresses, and a Discord webhook's address is its secret."""
    return record.name.startswith("cujo_") or record.levelno >= logging.WARNING


def _renderer(settings: TelemetrySettings) -> Processor:
    if settings.log_format == "json" or (settings.log_format == "auto" and not sys.stderr.isatty()):
        return structlog.processors.JSONRenderer()
    # Quoting values keeps a line break in a pull request's title from forging a line.
    return structlog.dev.ConsoleRenderer(
        colors=sys.stderr.isatty(), repr_native_str=True, exception_formatter=structlog.dev.plain_traceback
    )


def _clean_event(secrets: Sequence[str], _logger: object, _method: str, event: EventDict) -> EventDict:
    with hiding(secrets):
        return {key: _clean(value) for key, value in event.items()}


def _clean(value: object) -> object:
    """Redact before rendering: once escaped, a secret no longer looks like itself."""
    if value is None or isinstance(value, int | float):
        return value
    if isinstance(value, Mapping):
        return {_clean(key): _clean(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_clean(item) for item in value]
    return clip(redact(visible(str(value))), MAX_VALUE)
