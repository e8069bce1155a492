"""Receives the slash commands over Discord's gateway. Importing this imports discord.py."""

import asyncio
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import copy_context

import discord
import structlog
from discord import app_commands
from discord.gateway import DiscordWebSocket
from yarl import URL

from cujo_service.authority.principal import Principal
from cujo_service.notify.channels import NOBODY, new_client, use_api
from cujo_service.notify.commands import Caller, Commands
from cujo_service.settings.notify import DiscordSettings

FIRST_RETRY_SECONDS = 1
LAST_RETRY_SECONDS = 300
STOP_SECONDS = 5

Name = app_commands.Range[str, 1, 255]
Number = app_commands.Range[int, 1, 2**31 - 1]

log = structlog.get_logger()


@app_commands.guild_only()
class Cujo(app_commands.Group, description="Reviews of pull requests."):
    def __init__(self, commands: Commands) -> None:
        super().__init__()
        self._do = commands

    @app_commands.command(description="Show the latest runs.")
    @app_commands.describe(repository="owner/name", pr="A pull request's number.")
    async def status(self, call: discord.Interaction, repository: Name | None = None, pr: Number | None = None) -> None:
        await _reply(call, self._do.status, repository, pr)

    @app_commands.command(description="Scan a pull request or a branch again.")
    @app_commands.describe(
        repository="owner/name", pr="A pull request's number.", branch="Or a branch; else the default."
    )
    async def rescan(
        self, call: discord.Interaction, repository: Name, pr: Number | None = None, branch: Name | None = None
    ) -> None:
        await _reply(call, self._do.rescan, repository, pr, branch)

    @app_commands.command(description="Post a repository's runs in this channel.")
    @app_commands.describe(repository="owner/name or owner/*", only_trouble="Leave out the runs that pass.")
    async def watch(self, call: discord.Interaction, repository: Name, only_trouble: bool = False) -> None:
        await _reply(call, self._do.watch, repository, only_trouble)

    @app_commands.command(description="Stop posting a repository's runs in this channel.")
    @app_commands.describe(repository="As it was given to watch.")
    async def unwatch(self, call: discord.Interaction, repository: Name) -> None:
        await _reply(call, self._do.unwatch, repository)


async def _reply(call: discord.Interaction, command: Callable[..., str], *options: object) -> None:
    # Discord wants a first answer within 3 seconds. Only the caller sees it: the channel may have other readers.
    await call.response.defer(ephemeral=True)
    try:
        reply = await asyncio.to_thread(command, _caller(call), *options)
    except Exception:  # without an answer, Discord shows "thinking" for 15 minutes
        log.exception("discord command failed")
        reply = "That did not work. Cujo's log has the cause."
    await call.edit_original_response(content=reply, allowed_mentions=NOBODY)


def _caller(call: discord.Interaction) -> Caller:
    roles = call.user.roles if isinstance(call.user, discord.Member) else []
    may = call.app_permissions
    may_send = may.send_messages_in_threads if isinstance(call.channel, discord.Thread) else may.send_messages
    return Caller(
        Principal.discord(call.user.name, call.user.id),
        frozenset(role.id for role in roles),
        call.guild_id,
        call.channel_id or 0,
        may.view_channel and may_send and may.embed_links,
        f"interaction {call.id}",
    )


async def _connect(settings: DiscordSettings, commands: Commands) -> None:
    assert settings.bot_token
    async with new_client() as bot:
        await bot.login(settings.bot_token.get_secret_value())
        tree = app_commands.CommandTree(bot)
        tree.add_command(Cujo(commands))
        for server in settings.servers:
            tree.copy_global_to(guild=discord.Object(server.id))
            try:
                await tree.sync(guild=discord.Object(server.id))
            except discord.Forbidden:
                log.warning("discord commands not registered: invite the bot to this server", server=server.id)
        _, gateway, _ = await bot.http.get_bot_gateway()
        DiscordWebSocket.DEFAULT_GATEWAY = URL(gateway)
        log.info("discord bot connecting")
        await bot.connect()


async def _stay_connected(settings: DiscordSettings, commands: Commands) -> None:
    """discord.py reconnects by itself only once it has logged in."""
    wait = FIRST_RETRY_SECONDS
    while True:
        try:
            await _connect(settings, commands)
        except discord.LoginFailure:
            log.error("discord bot stopped: Discord does not know its token")
            return
        except Exception as error:  # noqa: BLE001 (whatever Discord does, the App goes on)
            # Closing a broken connection can fail, and that error takes the place of the cancellation.
            if (task := asyncio.current_task()) and task.cancelling():
                return
            log.warning("discord bot will try again", cause=repr(error), seconds=wait)
        await asyncio.sleep(wait)
        wait = min(wait * 2, LAST_RETRY_SECONDS)


@contextmanager
def running_bot(settings: DiscordSettings, commands: Commands) -> Iterator[None]:
    use_api(settings)
    stop = threading.Event()

    async def run() -> None:
        bot = asyncio.create_task(_stay_connected(settings, commands))
        await asyncio.to_thread(stop.wait)
        bot.cancel()
        with suppress(asyncio.CancelledError):
            await bot

    thread = threading.Thread(target=copy_context().run, args=(asyncio.run, run()), name="discord", daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join(STOP_SECONDS)
