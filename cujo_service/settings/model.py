"""The model reviewer."""

from pathlib import Path

from pydantic import Field, HttpUrl, SecretStr, field_validator

from cujo_service.settings.secrets import conventional
from cujo_service.settings.section import Section
from cujo_service.settings.urls import confidential_host


class ModelSettings(Section):
    api_key: SecretStr | None = Field(
        default_factory=lambda: conventional("ANTHROPIC_API_KEY"),
        description="An Anthropic key; else `ANTHROPIC_API_KEY`.",
    )
    name: str = Field(default="claude-sonnet-5-6", min_length=1, description="The model's id.")
    base_url: HttpUrl | None = Field(default=None, description="Where the Messages API is, if not at Anthropic.")
    instructions: Path | None = Field(
        default=None, description="A text file of at most 8,000 characters that is added to the model's instructions."
    )
    max_tokens: int = Field(
        default=400_000, gt=0, description="Tokens for one review or answer: input, cached or not, and output."
    )
    max_reply_tokens: int = Field(
        default=8_000, ge=256, le=64_000, description="Tokens in one reply of the model, its thinking included."
    )
    max_calls: int = Field(default=30, gt=0, description="Tool calls in one review or answer.")
    max_probes: int = Field(default=8, ge=0, description="Probe scripts and trials of a fix in one review.")
    max_seconds: int = Field(default=600, gt=0, description="Time for one review or answer, probes included.")
    daily_tokens: int = Field(default=10_000_000, ge=0, description="Tokens in a UTC day, over all workers.")
    questions_per_hour: int = Field(
        default=10, ge=0, description="`/cujo ask` answers in one repository; 0 turns them off."
    )
    unsafe_auto_approve_playbook: bool = Field(
        default=False,
        description="Apply the model's playbook edits with no approval. A pull request can then steer later reviews.",
    )

    @field_validator("base_url")
    @classmethod
    def _keeps_the_key_private(cls, url: HttpUrl | None) -> HttpUrl | None:
        if url:
            confidential_host(str(url), "base_url")
        return url
