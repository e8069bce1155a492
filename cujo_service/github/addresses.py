"""Which repository on the configured GitHub an address names, as git would read it."""

import posixpath
import re
from urllib.parse import urlsplit

from cujo_service.settings.github import GitHubSettings

# This ends up in API paths and git's arguments.
REPOSITORY_PATTERN = r"[A-Za-z0-9][A-Za-z0-9_-]{0,99}/\.{0,2}[A-Za-z0-9_-][A-Za-z0-9_.-]{0,99}"


def repository_at(settings: GitHubSettings, url: str, relative_to: str | None = None) -> str | None:
    """`owner/name` in lower case, or None for any other place. An SSH address stands for the same repository."""
    web = urlsplit(settings.web_url)
    netloc, host = re.escape(web.netloc), re.escape(web.hostname or "")
    start = rf"{web.scheme}://(?:[^@/]*@)?(?:www\.)?{netloc}/|ssh://git@{host}/|[\w-]+@{host}:/?"
    if found := re.match(start, url, re.IGNORECASE):
        path = url[found.end() :]
    elif relative_to and url.startswith("../"):
        path = posixpath.normpath(f"{relative_to}/{url}")
    else:
        return None
    name = path.rstrip("/").removesuffix(".git").lower()
    return name if re.fullmatch(REPOSITORY_PATTERN, name) else None


def new_name(settings: GitHubSettings, url: str, token: str | None) -> str | None:
    """Where GitHub redirects a repository's git address, if that is on the same GitHub."""
    import httpx  # most scans never need it

    try:
        answer = httpx.get(
            f"{url}/info/refs?service=git-upload-pack",
            auth=("x-access-token", token) if token else None,
            timeout=settings.timeout,
            trust_env=not settings.is_local,
        )
    except httpx.HTTPError:
        return None
    return (
        repository_at(settings, str(answer.next_request.url).partition("/info/refs")[0])
        if answer.next_request
        else None
    )
