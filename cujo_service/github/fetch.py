"""Turns the URL of a repository or a pull request into code to scan."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from urllib.parse import unquote, urlsplit

from githubkit import TokenAuthStrategy

from cujo_service.errors import CujoError
from cujo_service.github.addresses import REPOSITORY_PATTERN
from cujo_service.github.api import Api, GitHubError, unless_missing
from cujo_service.github.app import App, Permission
from cujo_service.github.mirrors import FetchError, Mirror, Mirrors
from cujo_service.github.payloads import REF_PATTERN, PullRequest
from cujo_service.scan.repository.commits import Repository
from cujo_service.settings import Settings
from cujo_service.settings.github import GitHubSettings

_PATH = re.compile(rf"/({REPOSITORY_PATTERN})(?:/pull/([0-9]{{1,9}})(?:/.*)?|/tree/(.+))?")
_PRIVATE = "If the repository is private, set GITHUB_TOKEN to a token that can read it."


@dataclass(frozen=True)
class Fetched:
    """All three are commits. Compare `head` with `repository.baseline(base, head)`."""

    repository: Repository
    base: str
    head: str
    policy: str
    name: str | None = None  # `owner/name`
    by_stranger: bool = False  # head comes from a stranger's fork
    branch: str = ""


@contextmanager
def fetch_url(settings: Settings, url: str, base: str | None = None, head: str | None = None) -> Iterator[Fetched]:
    """`base` and `head` override what the URL says. Policy comes from `base` if given, else the default branch."""
    name, number, branch = _parse(settings.github, url)
    mirrors = Mirrors(settings)
    try:
        with mirrors.open(name) as mirror:
            pull = _pull(settings.github, name, number) if number else None
            fetched = _fetch(mirror, token_for(settings.github, name, "contents:read"), pull, base, head or branch)
            by_stranger = pull is not None and not pull.is_trusted(name)
            called = head or branch or (pull.head.ref if pull else "")
            yield replace(fetched, name=name.lower(), by_stranger=by_stranger, branch=called)
    finally:
        mirrors.trim()


def _parse(settings: GitHubSettings, url: str) -> tuple[str, int | None, str | None]:
    try:
        parts = urlsplit(url.strip())
    except ValueError:
        parts = urlsplit("")
    if f"{parts.scheme}://{parts.netloc.lower().removeprefix('www.')}" != settings.web_url:
        raise CujoError(
            f"Cujo fetches only from URLs that start with {settings.web_url}/. Clone the repository and scan the "
            "folder, or set CUJO_GITHUB_API_URL for another GitHub."
        )
    if not (found := _PATH.fullmatch(unquote(parts.path).rstrip("/"))):
        raise CujoError(f"Give a URL such as {settings.web_url}/OWNER/REPO or {settings.web_url}/OWNER/REPO/pull/7.")
    return found[1].removesuffix(".git"), int(found[2]) if found[2] else None, found[3]


def token_for(settings: GitHubSettings, name: str, permission: Permission) -> str | None:
    if settings.token:
        return settings.token.get_secret_value()
    if not (settings.app_id and settings.private_key):
        return None
    app = App(settings)
    try:
        with app.token(app.find(name), permission) as token:
            return token
    except GitHubError:
        return None  # a public repository needs no installation


def _pull(settings: GitHubSettings, name: str, number: int) -> PullRequest:
    token = token_for(settings, name, "pull_requests:read")
    api = Api(settings, TokenAuthStrategy(token) if token else None, "Renew GITHUB_TOKEN, or unset it.")
    with unless_missing():
        return api.call(PullRequest, "GET", f"/repos/{name}/pulls/{number}")
    raise CujoError(f"GitHub shows no pull request {number} in {name}. {_PRIVATE}")


def _fetch(mirror: Mirror, token: str | None, pull: PullRequest | None, base: str | None, head: str | None) -> Fetched:
    policy = base or "HEAD"
    base_ref, head_ref = policy, head or "HEAD"
    if pull:
        # A merged pull request's base branch holds it already, or is gone.
        base_ref = base or (pull.state != "open" and pull.base.sha) or f"refs/heads/{pull.base.ref}"
        head_ref = head or f"refs/pull/{pull.number}/head"
    for ref in (base_ref, head_ref):
        if not re.fullmatch(REF_PATTERN, ref):
            raise CujoError(f"{ref!r} cannot be fetched. With a URL, name a branch, a tag or a full commit id.")
    try:
        base, fetched_head, policy = mirror.fetch([base_ref, head_ref, policy], token)
    except FetchError as error:
        raise CujoError(f"{error} Check the names. {_PRIVATE}") from error
    if pull and not head:
        mirror.require(fetched_head := pull.head.sha, token)
    return Fetched(mirror, base, fetched_head, policy)
