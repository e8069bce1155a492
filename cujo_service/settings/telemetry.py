"""Logs and traces."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, SecretStr, model_validator

from cujo_service.settings.section import Section, Words
from cujo_service.settings.urls import confidential_host, is_loopback


class TelemetrySettings(Section):
    log_level: Annotated[
        Literal["debug", "info", "warning", "error"], BeforeValidator(lambda level: str(level).lower())
    ] = Field(default="info", description="The least severe log line that is written.")
    log_format: Literal["auto", "json", "text"] = Field(
        default="auto", description="`auto` is text on a terminal and JSON Lines elsewhere."
    )
    otlp_url: str | None = Field(default=None, description="An OTLP/HTTP collector that gets a trace of each run.")
    otlp_hosts: Words = Field(default=(), description="The hosts outside loopback that `otlp_url` may name.")
    otlp_token: SecretStr | None = Field(default=None, description="A bearer token for the collector.")

    @model_validator(mode="after")
    def _exports_only_where_allowed(self) -> Self:
        if self.otlp_url is not None:
            host = confidential_host(self.otlp_url, "otlp_url")
            if not is_loopback(host) and host not in map(str.lower, self.otlp_hosts):
                raise ValueError(f"otlp_url names {host}; add it to otlp_hosts to send traces there")
            from importlib.metadata import distributions

            if not any(distributions(name="opentelemetry-exporter-otlp-proto-common")):
                raise ValueError("otlp_url needs the otlp extra; in Cujo's folder, run `pip install '.[otlp]'`")
        return self
