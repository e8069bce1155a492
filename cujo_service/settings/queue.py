"""The queue and its workers."""

from cujo_service.settings.section import Section


class QueueSettings(Section):
    pass
