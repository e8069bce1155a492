"""Who hears of a run. Only the operator says so, here."""

import re
from typing import Annotated, NamedTuple, Self
from urllib.parse import parse_qs, urlsplit

from pydantic import AfterValidator, Field, SecretStr, model_validator

from cujo_service.settings.section import Section, Words
from cujo_service.settings.urls import confidential_host

_DISCORD_HOST = re.compile(r"(?:(?:canary|ptb)\.)?discord(?:app)?\.com")
_WEBHOOK_PATH = re.compile(r"/api(?:/v\d+)?/webhooks/(\d{1,20})/([\w-]+)/?", re.ASCII)
_REPOSITORY = re.compile(r"\*|[\w.-]{1,100}/(?:\*|[\w.-]{1,100})", re.ASCII)


def check_repository(name: str) -> str:
    if not _REPOSITORY.fullmatch(name):
        raise ValueError("name a repository as owner/name, owner/* or *")
    return name.lower()


def covers(patterns: tuple[str, ...], repository: str) -> bool:
    return not {"*", f"{repository.partition('/')[0]}/*", repository}.isdisjoint(patterns)


Repositories = Annotated[Words, Field(min_length=1), AfterValidator(lambda names: tuple(map(check_repository, names)))]
DiscordId = Annotated[int, Field(gt=0, lt=2**63)]


class WebhookAddress(NamedTuple):
    host: str
    id: int
    token: str
    thread: int | None

    @classmethod
    def parse(cls, url: SecretStr) -> Self:
        parts = urlsplit(url.get_secret_value().strip())
        path = _WEBHOOK_PATH.fullmatch(parts.path)
        thread = parse_qs(parts.query).get("thread_id", ["0"])[0]
        if not (path and parts.hostname and thread.isdecimal()):
            raise ValueError(
                "webhook_url must be what Discord's Copy Webhook URL gives: https://…/api/webhooks/ID/TOKEN"
            )
        return cls(parts.hostname, int(path[1]), path[2], int(thread) or None)


class DiscordChannel(Section):
    webhook_url: SecretStr = Field(description="The channel's webhook.")
    repositories: Repositories = Field(default=("*",), description="Whose runs it hears of.")
    ping_role: DiscordId | None = Field(default=None, description="The role that a block pings.")
    only_trouble: bool = Field(default=False, description="Leave out the runs that pass.")


class DiscordServer(Section):
    id: DiscordId = Field(description="The server's id.")
    repositories: Repositories = Field(description="The repositories that its commands may name.")
    users: tuple[DiscordId, ...] = Field(default=(), description="The users who may use the commands.")
    roles: tuple[DiscordId, ...] = Field(default=(), description="The roles whose members may use the commands.")
    ping_role: DiscordId | None = Field(default=None, description="The role that a block pings in watching channels.")

    @model_validator(mode="after")
    def _lets_someone_in(self) -> Self:
        if not (self.users or self.roles):
            raise ValueError("list the users or the roles that may use the commands")
        return self


class DiscordSettings(Section):
    webhook_url: SecretStr | None = Field(default=None, description="A channel that hears of every repository.")
    ping_role: DiscordId | None = Field(default=None, description="The role that a block pings in that channel.")
    only_trouble: bool = Field(default=False, description="Leave the runs that pass out of that channel.")
    channels: tuple[DiscordChannel, ...] = Field(default=(), description="More channels, each with its repositories.")
    bot_token: SecretStr | None = Field(default=None, description="Adds the slash commands. Needs `servers`.")
    servers: tuple[DiscordServer, ...] = Field(default=(), description="Where the commands work, and for whom.")
    api_url: str = Field(default="https://discord.com/api/v10", description="Discord's API, or a proxy for it.")

    @property
    def all_channels(self) -> tuple[DiscordChannel, ...]:
        if self.webhook_url is None:
            return self.channels
        first = DiscordChannel(webhook_url=self.webhook_url, ping_role=self.ping_role, only_trouble=self.only_trouble)
        return (first, *self.channels)

    def server(self, server_id: int | None) -> DiscordServer | None:
        return next((server for server in self.servers if server.id == server_id), None)

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        api_host = confidential_host(self.api_url, "api_url")
        for channel in self.all_channels:
            # The token is sent to `api_url`, whichever host it came with.
            host = WebhookAddress.parse(channel.webhook_url).host
            if host != api_host and not _DISCORD_HOST.fullmatch(host):
                raise ValueError("webhook_url is not Discord's; for another receiver, set CUJO_WEBHOOK_URL")
        if bool(self.bot_token) != bool(self.servers):
            raise ValueError("the bot needs both bot_token and a [[discord.servers]] table")
        if len({server.id for server in self.servers}) < len(self.servers):
            raise ValueError("two servers have one id; join them")
        return self


class WebhookSettings(Section):
    url: SecretStr | None = Field(default=None, description="Gets each run's JSON when the run ends. Needs `secret`.")
    secret: SecretStr | None = Field(default=None, description="The key that signs what `url` gets.")

    @model_validator(mode="after")
    def _is_signed(self) -> Self:
        if self.url is not None:
            confidential_host(self.url.get_secret_value(), "url")
            if not self.secret:
                raise ValueError("url needs a secret to sign with; make one with `openssl rand -hex 32`")
        return self
