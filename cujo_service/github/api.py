"""Requests to GitHub's API, and what its failures mean.

githubkit signs and sends them. Its generated models cost 70 MB and require hundreds of fields, so replies are read
with the small models in `payloads`.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from ssl import SSLContext
from typing import Any

import httpx
from githubkit import GitHub
from githubkit.auth import BaseAuthStrategy
from githubkit.cache import MemCacheStrategy
from githubkit.exception import RateLimitExceeded, RequestError, RequestFailed
from pydantic import TypeAdapter, ValidationError

from cujo_service.errors import CujoError
from cujo_service.redact import redact
from cujo_service.settings.github import GitHubSettings
from cujo_service.text import one_line

MAX_PAGES = 100
_UNSTATED_WAIT = 60  # what GitHub asks for when a rate limit names no time


class GitHubError(CujoError):
    """GitHub refused, and would again."""

    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status


class UnavailableError(CujoError):
    """Worth another try, after at least `wait` seconds. A write may have taken effect all the same."""

    def __init__(self, message: str, status: int = 0, wait: float = 0) -> None:
        super().__init__(message)
        self.status, self.wait = status, wait


@contextmanager
def unless_missing() -> Iterator[None]:
    try:
        yield
    except GitHubError as error:
        if error.status != 404:
            raise


@cache
def _trust() -> SSLContext:
    return httpx.create_ssl_context()


_adapter = cache(TypeAdapter)


class Api:
    """One credential. Nothing is retried here, since a repeated POST can post twice."""

    def __init__(self, settings: GitHubSettings, auth: BaseAuthStrategy | None = None, if_rejected: str = "") -> None:
        self._if_rejected = if_rejected  # what to do about a 401
        self._github: GitHub[Any] = GitHub(
            auth,
            base_url=settings.api_url,
            user_agent="cujo",
            timeout=settings.timeout,
            ssl_verify=_trust(),
            trust_env=not settings.is_local,
            cache_strategy=MemCacheStrategy(),
            http_cache=False,
            auto_retry=False,
        )

    def call[T](self, reply: type[T], method: str, path: str, body: object = None, **query: str) -> T:
        return _parse(reply, self._send(method, path, body, query))

    def locate[T](self, reply: type[T], path: str) -> tuple[T, str]:
        """Also gives the path that answered, which is another after a redirect."""
        response = self._send("GET", path, None, {})
        return _parse(reply, response), response.url.path

    def pages[T](self, reply: type[T], path: str) -> Iterator[T]:
        query = {"per_page": "100"}
        for _ in range(MAX_PAGES):
            response = self._send("GET", path, None, query)
            yield _parse(reply, response)
            if "next" not in response.links:
                return
            # Only the query is followed, so that the credential goes to no other address.
            query = dict(httpx.URL(response.links["next"]["url"]).params)

    def _send(self, method: str, path: str, body: object, query: Mapping[str, str]) -> httpx.Response:
        try:
            return self._github.request(method, path, json=body, params=query or None).raw_response
        except RequestFailed as error:
            raise _refusal(f"{method} {path}", error, self._if_rejected) from None
        except RequestError as error:
            cause = one_line(redact(str(error.exc))) or type(error.exc).__name__
            raise UnavailableError(f"No answer from {self._github.config.base_url}: {cause}.") from None


def _parse[T](reply: type[T], response: httpx.Response) -> T:
    try:
        parsed: T = _adapter(reply).validate_json(response.content or b"{}")  # type: ignore[arg-type]
    except ValidationError:
        # The error would quote the reply, which can hold a token.
        raise GitHubError(f"The answer to {response.url.path} is not GitHub's. Check CUJO_GITHUB_API_URL.") from None
    return parsed


def _refusal(request: str, error: RequestFailed, if_rejected: str) -> CujoError:
    status, text = error.response.status_code, error.response.text
    message = f"GitHub answered {status} to {request}: {one_line(redact(text[:2000]), 200)}"
    if isinstance(error, RateLimitExceeded):
        return UnavailableError(message, status, max(error.retry_after.total_seconds(), 1))
    if status == 429 or (status == 403 and "rate limit" in text.lower()):
        return UnavailableError(message, status, _UNSTATED_WAIT)
    # A 401 ends with a new token, or when the operator has corrected the key or the clock.
    if status == 401:
        return UnavailableError(f"{message} {if_rejected}".rstrip(), status)
    if status == 408 or status >= 500:
        return UnavailableError(message, status)
    return GitHubError(message, status)
