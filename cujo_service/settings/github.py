"""The GitHub App."""

from cujo_service.settings.section import Section


class GitHubSettings(Section):
    pass
