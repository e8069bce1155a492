"""Tries every recipient at once, outside the queue, for `cujo notify test`. It pings nobody."""

import asyncio
import secrets
from collections.abc import Callable, Iterator
from functools import partial

from sqlalchemy import select

from cujo_service.notify.errors import DeliveryError
from cujo_service.notify.post import post_event, post_trace
from cujo_service.notify.recipients import COLLECTOR, WEBHOOK, Listener
from cujo_service.settings import Settings
from cujo_service.settings.notify import DiscordSettings, WebhookAddress
from cujo_service.store.database import Database, now
from cujo_service.store.notifications import Watch

Check = Callable[[], None]  # raises DeliveryError


def checks(db: Database, settings: Settings) -> Iterator[tuple[str, Check]]:
    discord = settings.discord
    for server in discord.servers:
        yield f"discord bot in server {server.id}", partial(_find_server, discord, server.id)
    with db.read() as session:
        served = Watch.server_id.in_([server.id for server in discord.servers])
        watching = session.scalars(select(Watch.channel_id).distinct().where(served)).all()
    webhooks = [Listener(WebhookAddress.parse(channel.webhook_url)) for channel in discord.all_channels]
    for listener in (*webhooks, *map(Listener, watching)):
        yield listener.name, partial(_post_and_edit, discord, listener.address)
    if settings.webhook.url:
        yield WEBHOOK, partial(post_event, settings.webhook, "test", secrets.token_hex(6), {})
    if settings.telemetry.otlp_url:
        from cujo_service.telemetry.traces import Trace

        trace = Trace(secrets.token_hex(6), now()).encode(0, {"outcome": "test"}, ())
        yield COLLECTOR, partial(post_trace, settings.telemetry, trace)


def _find_server(settings: DiscordSettings, server_id: int) -> None:
    from cujo_service.notify.channels import logged_in

    async def find() -> None:
        async with logged_in(settings) as bot:
            if server_id not in [server.id async for server in bot.fetch_guilds(limit=None)]:
                raise DeliveryError("The bot is not in this server. Invite it, or correct the id.")

    asyncio.run(find())


def _post_and_edit(settings: DiscordSettings, address: WebhookAddress | int) -> None:
    from cujo_service.notify.channels import open_channel

    async def send() -> None:
        nonce, card = secrets.token_hex(12), {"title": "A test from Cujo"}
        async with open_channel(settings, address) as channel:
            posted = await channel.show(card, None, nonce)
            await channel.show(card | {"description": "Cards can be posted and edited here."}, posted, nonce)

    asyncio.run(send())
