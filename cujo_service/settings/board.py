"""The board, logs, metrics and traces."""

from ipaddress import ip_address
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import BeforeValidator, Field, SecretStr, model_validator

from cujo_service.settings.section import Section, Words

MIN_TOKEN = 16  # characters; nothing slows a guesser down but the length


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def check_private_url(url: str, key: str) -> str:
    """Return the host of an address that nobody on the way can read. The error leaves out what may be a secret."""
    parts = urlsplit(url)
    host = parts.hostname or ""
    if not (host and (parts.scheme == "https" or (parts.scheme == "http" and is_loopback(host)))):
        raise ValueError(f"{key} must start with https://, or with http:// for a loopback address")
    return host


class BoardSettings(Section):
    enabled: bool = Field(default=True, description="Whether `cujo serve` also serves the board and the metrics.")
    host: str = Field(default="127.0.0.1", description="The address that the board listens on.")
    port: int = Field(default=8377, ge=0, le=65535, description="The board's port; 0 takes any free one.")
    expose: bool = Field(default=False, description="Permits a `host` or `url` outside loopback. Needs `token`.")
    token: SecretStr | None = Field(default=None, description="What a visitor or a scraper must present.")
    url: str | None = Field(
        default=None, description="The board's address as people reach it. Cards link to it, and `Host` may name it."
    )

    @model_validator(mode="after")
    def _is_not_exposed_by_accident(self) -> Self:
        link = urlsplit(self.url or "http://localhost")
        if link.scheme not in ("http", "https") or not link.hostname or link.path.strip("/"):
            raise ValueError("url must be an address with no path, such as https://cujo.example.com")
        if not (is_loopback(self.host) and is_loopback(link.hostname)) and not (self.expose and self.token):
            raise ValueError("the board shows private code: outside loopback it needs expose = true and a token")
        if self.token is not None and len(self.token.get_secret_value()) < MIN_TOKEN:
            raise ValueError(f"token needs {MIN_TOKEN} characters or more; make one with `openssl rand -hex 32`")
        return self

    def link(self, run_id: str) -> str | None:
        return self.url and f"{self.url.rstrip('/')}/runs/{run_id}"


class TelemetrySettings(Section):
    log_level: Annotated[
        Literal["debug", "info", "warning", "error"], BeforeValidator(lambda level: str(level).lower())
    ] = Field(default="info", description="The least severe log line that is written.")
    log_format: Literal["auto", "json", "text"] = Field(
        default="auto", description="`auto` is text on a terminal and JSON Lines elsewhere."
    )
    otlp_url: str | None = Field(
        default=None, description="An OTLP/HTTP collector that gets a trace of each run. Needs the `otlp` extra."
    )
    otlp_hosts: Words = Field(default=(), description="The hosts outside loopback that `otlp_url` may name.")
    otlp_token: SecretStr | None = Field(default=None, description="A bearer token for the collector.")

    @model_validator(mode="after")
    def _exports_only_where_allowed(self) -> Self:
        if self.otlp_url is not None:
            host = check_private_url(self.otlp_url, "otlp_url")
            if not is_loopback(host) and host not in map(str.lower, self.otlp_hosts):
                raise ValueError(f"otlp_url names {host}; add it to otlp_hosts to send traces there")
            from importlib.metadata import distributions

            if not any(distributions(name="opentelemetry-exporter-otlp-proto-common")):
                raise ValueError("otlp_url needs the otlp extra; in Cujo's folder, run `pip install '.[otlp]'`")
        return self
