"""Who hears of a run."""

from cujo_service.settings.section import Section


class DiscordSettings(Section):
    pass


class WebhookSettings(Section):
    pass
