"""The board, logs, metrics and traces."""

from cujo_service.settings.section import Section


class BoardSettings(Section):
    pass


class TelemetrySettings(Section):
    pass
