"""The GitHub App."""

import re
from urllib.parse import urlsplit

from pydantic import Field, SecretStr, field_validator

from cujo_service.settings.secrets import conventional
from cujo_service.settings.section import Section, Words
from cujo_service.settings.urls import is_confidential, is_loopback


class GitHubSettings(Section):
    app_id: int | str | None = Field(default=None, description="The App's id, or its client id.")
    private_key: SecretStr | None = Field(default=None, description="The App's private key, in PEM form.")
    webhook_secret: SecretStr | None = Field(default=None, description="The secret that signs deliveries.")
    api_url: str = Field(
        default="https://api.github.com",
        description="For Enterprise Server, `https://HOST/api/v3`. Code is fetched from the same GitHub only.",
    )
    token: SecretStr | None = Field(
        default_factory=lambda: conventional("GITHUB_TOKEN"),
        description="Lets `cujo scan URL` read a private repository. Without it, `GITHUB_TOKEN` is used.",
    )
    accounts: Words = Field(default=(), description="The users and organisations that may use the App. Empty: all.")
    login_repositories: Words = Field(
        default=(),
        description="Which (`OWNER/REPO`, `OWNER/*`) may use your registry logins.",
    )
    stranger_scans_per_hour: int = Field(
        default=30, ge=0, description="Scans that one person from outside a repository can cause in an hour."
    )
    timeout: float = Field(default=30, gt=0, description="Seconds to wait for an answer from the API.")
    progress_seconds: int = Field(
        default=20, ge=0, description="Seconds between an installation's updates of running checks; 0 for none."
    )
    mirrors_gb: float = Field(default=20, gt=0, description="Disk kept for fetched repositories, on each machine.")

    @field_validator("api_url")
    @classmethod
    def _https(cls, value: str) -> str:
        url = urlsplit(value.strip())
        if not is_confidential(value) or "@" in url.netloc or url.query or url.fragment:
            raise ValueError("must look like https://HOST/api/v3; plain http is for loopback only")
        return f"{url.scheme}://{url.netloc.lower()}{url.path.rstrip('/')}"

    @field_validator("login_repositories")
    @classmethod
    def _owned(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        if not all(re.fullmatch(r"[\w-]+/(?:\*|[\w.-]+)", name) for name in names):
            raise ValueError("write each as OWNER/REPO or OWNER/*")
        return tuple(name.lower() for name in names)

    def may_use_logins(self, repository: str) -> bool:
        name = repository.lower()
        return name in self.login_repositories or f"{name.partition('/')[0]}/*" in self.login_repositories

    @property
    def web_url(self) -> str:
        """Where pages and git are. GitHub's own clouds put the API on `api.HOST`, and Enterprise Server below it."""
        url = urlsplit(self.api_url)
        return f"{url.scheme}://{url.netloc if url.path else url.netloc.removeprefix('api.')}"

    @property
    def is_local(self) -> bool:
        return is_loopback(urlsplit(self.api_url).hostname or "")

    def serves(self, repository: str) -> bool:
        owner = repository.partition("/")[0].lower()
        return not self.accounts or owner in (account.lower() for account in self.accounts)
