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
