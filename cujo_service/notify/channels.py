"""Sends and edits messages in a Discord channel, by webhook or as the bot. Importing this imports discord.py."""

from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

import aiohttp
import discord
from discord.utils import MISSING

from cujo_service.notify.card import Card
from cujo_service.notify.errors import DeliveryError
from cujo_service.settings.notify import DiscordSettings, WebhookAddress

REQUEST_SECONDS = 30
UNKNOWN_MESSAGE = 10008
# Discord parses an edit afresh, so this goes on every edit as well as every send.
NOBODY = discord.AllowedMentions.none()

discord.VoiceClient.warn_nacl = discord.VoiceClient.warn_dave = False


def use_api(settings: DiscordSettings) -> None:
    """discord.py keeps one address for the whole process."""
    discord.http.Route.BASE = settings.api_url.rstrip("/")


def new_client() -> discord.Client:
    """The `guilds` intent brings the servers' roles. The bot never receives a message."""
    return discord.Client(intents=discord.Intents(guilds=True), allowed_mentions=NOBODY, max_messages=None)


class Channel(ABC):
    """Discord drops a bot's message whose `nonce` it has just seen. Webhooks have no such guard."""

    async def show(self, card: Card, message_id: int | None, nonce: str) -> int:
        """Edit the card in place. If there is none yet, or someone deleted it, post one."""
        embed = discord.Embed.from_dict(card)
        if message_id:
            try:
                await self._edit(message_id, embed)
            except discord.NotFound as error:
                if error.code != UNKNOWN_MESSAGE:
                    raise
            else:
                return message_id
        return await self._send("", [embed], NOBODY, nonce)

    async def ping(self, role: int, text: str, nonce: str) -> None:
        """A message of its own, because an edit notifies nobody."""
        only_the_role = NOBODY.merge(discord.AllowedMentions(roles=[discord.Object(role)]))
        await self._send(f"<@&{role}> {text}", [], only_the_role, nonce)

    @abstractmethod
    async def _send(self, text: str, embeds: list[discord.Embed], mentions: discord.AllowedMentions, nonce: str) -> int:
        """Returns the message's id."""

    @abstractmethod
    async def _edit(self, message_id: int, embed: discord.Embed) -> None: ...


class _WebhookChannel(Channel):
    def __init__(self, address: WebhookAddress, session: aiohttp.ClientSession) -> None:
        self._webhook = discord.Webhook.partial(address.id, address.token, session=session)
        self._thread = discord.Object(address.thread) if address.thread else MISSING

    async def _send(self, text: str, embeds: list[discord.Embed], mentions: discord.AllowedMentions, nonce: str) -> int:
        sent = await self._webhook.send(text, embeds=embeds, allowed_mentions=mentions, thread=self._thread, wait=True)
        return sent.id

    async def _edit(self, message_id: int, embed: discord.Embed) -> None:
        await self._webhook.edit_message(message_id, embed=embed, allowed_mentions=NOBODY, thread=self._thread)


class _BotChannel(Channel):
    def __init__(self, channel: discord.PartialMessageable) -> None:
        self._channel = channel

    async def _send(self, text: str, embeds: list[discord.Embed], mentions: discord.AllowedMentions, nonce: str) -> int:
        sent = await self._channel.send(text, embeds=embeds, allowed_mentions=mentions, nonce=nonce)
        # For a repeated nonce Discord returns the first message, and the run may have moved on since.
        if embeds and sent.embeds and sent.embeds[0].title != embeds[0].title:
            await self._edit(sent.id, embeds[0])
        return sent.id

    async def _edit(self, message_id: int, embed: discord.Embed) -> None:
        await self._channel.get_partial_message(message_id).edit(embed=embed, allowed_mentions=NOBODY)


@asynccontextmanager
async def open_channel(settings: DiscordSettings, address: WebhookAddress | int) -> AsyncIterator[Channel]:
    """A webhook's channel, or one that the bot can write to, by its id."""
    if isinstance(address, int):
        async with logged_in(settings) as client:
            yield _BotChannel(client.get_partial_messageable(address))
        return
    use_api(settings)
    with _delivery_errors():
        async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(REQUEST_SECONDS)) as session:
            yield _WebhookChannel(address, session)


@asynccontextmanager
async def logged_in(settings: DiscordSettings) -> AsyncIterator[discord.Client]:
    assert settings.bot_token
    use_api(settings)
    with _delivery_errors():
        async with new_client() as client:
            await client.login(settings.bot_token.get_secret_value())
            yield client


@contextmanager
def _delivery_errors() -> Iterator[None]:
    try:
        yield
    except discord.LoginFailure:
        raise DeliveryError("Discord does not know the bot's token. Reset it in the developer portal.", 401) from None
    except discord.HTTPException as error:
        problem = f"Discord answered {error.status}: {error.text[:200]}"
        raise DeliveryError(problem, error.status, error.response.headers.get("Retry-After", "")) from None
    except (aiohttp.ClientError, OSError) as error:
        raise DeliveryError(f"Discord cannot be reached ({type(error).__name__}).") from None
