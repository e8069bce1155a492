"""The App's own identity: its installations, their tokens, and its webhook's deliveries."""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from threading import Lock
from typing import Literal

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey
from cryptography.hazmat.primitives.serialization import load_pem_private_key
from githubkit import AppAuthStrategy, TokenAuthStrategy
from pydantic import AwareDatetime

from cujo_service.errors import CujoError
from cujo_service.github.api import Api, GitHubError, UnavailableError, unless_missing
from cujo_service.github.payloads import Identified, NamedPayload, Payload
from cujo_service.settings.github import GitHubSettings

# A token lasts an hour, which leaves time for the longest fetch.
_TOKEN_SECONDS = 40 * 60

Permission = Literal[
    "metadata:read", "contents:read", "checks:write", "pull_requests:read", "pull_requests:write", "issues:write"
]


@dataclass(frozen=True)
class Installed:
    """A repository that the App is installed on."""

    name: str
    id: int | None
    installation_id: int


class _Token(Payload):
    token: str


class Attempt(Payload):
    """One try at delivering a webhook. A redelivery keeps the `guid`."""

    id: int
    guid: str
    delivered_at: AwareDatetime
    status_code: int
    event: str = ""


class App:
    def __init__(self, settings: GitHubSettings) -> None:
        if not (settings.app_id and settings.private_key):
            raise CujoError("Set CUJO_GITHUB_APP_ID and CUJO_GITHUB_PRIVATE_KEY_FILE, or run `cujo setup`.")
        self.settings = settings
        auth = AppAuthStrategy(settings.app_id, _rsa_key(settings.private_key.get_secret_value()))
        self._api = Api(settings, auth, "Check CUJO_GITHUB_APP_ID, the App's private key, and this machine's clock.")
        self._lock = Lock()
        self._tokens: dict[tuple[Installed, Permission], tuple[str, float]] = {}
        self._paused_until: dict[int, float] = {}

    def find(self, name: str) -> Installed:
        with unless_missing():
            installation, path = self._api.locate(Identified, f"/repos/{name}/installation")
            # A former name is redirected to the id. No token is given for such a name.
            moved = re.search(r"/repositories/([0-9]+)/installation$", path)
            return Installed(name, int(moved[1]) if moved else None, installation.id)
        raise GitHubError(f"The App is not installed on {name}. Check the name, or install it.", 404)

    def is_called(self, slug: str) -> bool:
        """False for any other App, such as a pull request's own workflow."""
        return not slug or self.slug in ("", slug)

    @cached_property
    def slug(self) -> str:
        with unless_missing():
            return self._api.call(NamedPayload, "GET", "/app").slug
        return ""

    @contextmanager
    def token(self, repository: Installed, permission: Permission) -> Iterator[str]:
        """A token for one repository and one permission. A rate limit met while using it pauses the installation."""
        if (wait := self._paused_until.get(repository.installation_id, 0) - time.monotonic()) > 0:
            raise UnavailableError(f"GitHub's rate limit lasts for another {wait:.0f} s.", wait=wait)
        try:
            yield self._mint(repository, permission)
        except UnavailableError as error:
            if error.wait:
                self._paused_until[repository.installation_id] = time.monotonic() + error.wait
            if error.status == 401:
                self.forget(repository.installation_id)
            raise

    @contextmanager
    def api(self, repository: Installed, permission: Permission) -> Iterator[Api]:
        with self.token(repository, permission) as token:
            yield Api(self.settings, TokenAuthStrategy(token))

    def forget(self, installation_id: int) -> None:
        with self._lock:
            self._tokens = {
                key: kept for key, kept in self._tokens.items() if key[0].installation_id != installation_id
            }

    def attempts(self, since: datetime) -> Iterator[Attempt]:
        """The newest first."""
        for page in self._api.pages(list[Attempt], "/app/hook/deliveries"):
            for attempt in page:
                if attempt.delivered_at < since:
                    return
                yield attempt

    def redeliver(self, attempt: Attempt) -> None:
        self._api.call(Payload, "POST", f"/app/hook/deliveries/{attempt.id}/attempts")

    def _mint(self, repository: Installed, permission: Permission) -> str:
        started = time.monotonic()
        token, good_until = self._tokens.get((repository, permission), ("", 0))
        if token and started < good_until:
            return token
        name, level = permission.split(":")
        scope = (
            {"repository_ids": [repository.id]} if repository.id else {"repositories": [repository.name.split("/")[1]]}
        )
        path = f"/app/installations/{repository.installation_id}/access_tokens"
        token = self._api.call(_Token, "POST", path, {**scope, "permissions": {name: level}}).token
        with self._lock:
            self._tokens = {key: kept for key, kept in self._tokens.items() if started < kept[1]}
            self._tokens[repository, permission] = token, started + _TOKEN_SECONDS
        return token


def _rsa_key(pem: str) -> str:
    try:
        key = load_pem_private_key(pem.encode(), password=None)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, RSAPrivateKey):
        raise CujoError("CUJO_GITHUB_PRIVATE_KEY_FILE does not hold an RSA key. Use the .pem file that GitHub gave.")
    return pem
