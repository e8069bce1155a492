"""The model reviewer."""

from cujo_service.settings.section import Section


class ModelSettings(Section):
    pass
