"""The board."""

from typing import Self
from urllib.parse import urlsplit

from pydantic import Field, SecretStr, model_validator

from cujo_service.settings.section import Section
from cujo_service.settings.urls import is_loopback

MIN_TOKEN = 16  # characters; nothing slows a guesser down but the length


class BoardSettings(Section):
    enabled: bool = Field(default=True, description="Whether `cujo serve` also serves the board and the metrics.")
    host: str = Field(default="127.0.0.1", description="The address that the board listens on.")
    port: int = Field(default=8377, ge=0, le=65535, description="The board's port; 0 takes any free one.")
    expose: bool = Field(default=False, description="Permits a `host` or `url` outside loopback.")
    token: SecretStr | None = Field(
        default=None, description="What a visitor or a scraper must present. Without it, Cujo makes one."
    )
    url: str | None = Field(
        default=None, description="The board's address as people reach it. Cards link to it, and `Host` may name it."
    )

    @model_validator(mode="after")
    def _is_not_exposed_by_accident(self) -> Self:
        link = urlsplit(self.url or "http://localhost")
        if link.scheme not in ("http", "https") or not link.hostname or link.path.strip("/"):
            raise ValueError("url must be an address with no path, such as https://cujo.example.com")
        if not (is_loopback(self.host) and is_loopback(link.hostname)) and not self.expose:
            raise ValueError("the board shows private code: outside loopback it needs expose = true")
        if self.token is not None and len(self.token.get_secret_value()) < MIN_TOKEN:
            raise ValueError(f"token needs {MIN_TOKEN} characters or more; make one with `openssl rand -hex 32`")
        return self

    def address(self, port: int) -> str:
        """Returns the URL of a listener on `host`, as it is reached with no proxy between."""
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"http://{host}:{port}"

    def link(self, run_id: str) -> str | None:
        return self.url and f"{self.url.rstrip('/')}/runs/{run_id}"
