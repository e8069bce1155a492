"""What a box is made of, and its caps."""

from cujo_service.settings.section import Section


class BoxSettings(Section):
    pass
