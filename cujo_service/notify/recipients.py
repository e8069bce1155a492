"""Who hears of a run. The run chooses nothing but by its repository's name and its outcome.

The queue holds only a recipient's name. It is looked up again at delivery, so one that the operator has since removed
hears nothing more.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from cujo_service.scan.model.result import Verdict
from cujo_service.settings import Settings
from cujo_service.settings.notify import DiscordSettings, WebhookAddress, covers
from cujo_service.store.notifications import Watch
from cujo_service.store.runs import ACTIVE, Run, RunState

WEBHOOK = "webhook"
COLLECTOR = "otlp"


@dataclass(frozen=True)
class Listener:
    """A Discord channel: a webhook's, or by its id one that the bot writes to."""

    address: WebhookAddress | int
    ping_role: int | None = None
    only_trouble: bool = False

    @property
    def name(self) -> str:
        if isinstance(self.address, int):
            return f"discord channel {self.address}"
        return f"discord webhook {self.address.id}" + (f" thread {self.address.thread}" if self.address.thread else "")


def recipients(session: Session, settings: Settings, run: Run) -> list[str]:
    ended = run.state not in ACTIVE
    others = {WEBHOOK: settings.webhook.url, COLLECTOR: settings.telemetry.otlp_url}
    return [*listeners(session, settings.discord, run), *(name for name, url in others.items() if url and ended)]


def listeners(session: Session, settings: DiscordSettings, run: Run) -> dict[str, Listener]:
    """By name, so that a channel that hears of a repository twice over still gets one card, and its ping."""
    trouble = run.state is RunState.FAILED or run.verdict not in (None, Verdict.PASS)
    found = sorted(_of_repository(session, settings, run.repository), key=lambda listener: bool(listener.ping_role))
    return {listener.name: listener for listener in found if trouble or not listener.only_trouble}


def _of_repository(session: Session, settings: DiscordSettings, repository: str) -> Iterator[Listener]:
    for channel in settings.all_channels:
        if covers(channel.repositories, repository):
            yield Listener(WebhookAddress.parse(channel.webhook_url), channel.ping_role, channel.only_trouble)
    for server in settings.servers:
        if covers(server.repositories, repository):
            for watch in session.scalars(select(Watch).where(Watch.server_id == server.id)):
                if covers((watch.repository,), repository):
                    yield Listener(watch.channel_id, server.ping_role, watch.only_trouble)
