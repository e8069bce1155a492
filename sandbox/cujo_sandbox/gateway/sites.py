"""Registries as the gateway knows them: data that says which requests are for packages, and so get the login."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from os.path import commonpath
from typing import Any, Self
from urllib.parse import unquote, urlsplit

from cujo_sandbox.gateway.policy import endpoint_of

# Servers differ in how they read these, so the path that was checked might not be the one that is served.
_AMBIGUOUS = re.compile(r"/\.\.?(/|$)|[;\\%?#\x00-\x1f]")


@dataclass(frozen=True)
class Paths:
    """Regular expressions for a registry's requests. Its other pages may list the account's tokens, or make new ones.

    Each pattern for a path leads to a *sign*: a pattern that is found near the start of a true answer, and not in a
    maintenance page.
    """

    pages: Mapping[str, str] = field(default_factory=dict)  # the whole path below the registry's address
    archives: Mapping[str, str] = field(default_factory=dict)  # the end of a path anywhere on its host; never change
    queries: str = ""  # the whole path of a POST that stores nothing


@dataclass(frozen=True)
class Site:
    """One address that the gateway serves."""

    url: str  # as a box knows it, ending in a slash
    paths: Paths = field(repr=False, hash=False)
    has_login: bool = False  # on the host, whether or not this scan may use it
    authorization: str = field(default="", repr=False, compare=False)

    @property
    def is_logged_in(self) -> bool:
        return bool(self.authorization)

    def without_login(self) -> Self:
        return replace(self, authorization="")

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        return cls(paths=Paths(**data.pop("paths")), **data)


@dataclass(frozen=True)
class PackageRequest:
    site: Site
    sign: str
    is_archive: bool


def package_request(url: str, sites: Iterable[Site]) -> PackageRequest | None:
    """The page or archive that an address asks for, if any. Of several sites that fit, one with a login wins."""
    path = unquote(urlsplit(url).path)
    if _AMBIGUOUS.search(path):
        return None

    def preference(request: PackageRequest) -> tuple[bool, bool, int]:
        return request.is_archive, request.site.has_login, len(commonpath([_path_of(request.site), path]))

    on_host = (site for site in sites if endpoint_of(site.url) == endpoint_of(url))
    fitting = (request for site in on_host for request in _readings(site, path, urlsplit(url).query))
    return max(fitting, key=preference, default=None)


def _readings(site: Site, path: str, query: str) -> Iterator[PackageRequest]:
    for pattern, sign in site.paths.archives.items():
        if not query and re.search(f"(?:{pattern})$", path):
            yield PackageRequest(site, sign, is_archive=True)
    for pattern, sign in site.paths.pages.items():
        if path.startswith(_path_of(site)) and re.fullmatch(pattern, path.removeprefix(_path_of(site))):
            yield PackageRequest(site, sign, is_archive=False)


def _path_of(site: Site) -> str:
    return unquote(urlsplit(site.url).path)


def with_login(url: str, sites: Iterable[Site]) -> tuple[str, dict[str, str]]:
    """The address to ask, and the headers to add. Only a request for a package gets a login."""
    request = package_request(url, sites)
    if not request or not request.site.authorization:
        return url, {}
    return url, {"Authorization": request.site.authorization}


def without_credentials(url: str) -> str | None:
    """An HTTP address without its user, password, query and fragment. None if it is no usable one."""
    try:
        parts = urlsplit(url.strip())
        # What is kept is what gets checked: a bracket may have opened in the credentials.
        public = urlsplit(f"{parts.scheme}://{parts.netloc.rpartition('@')[2].lower()}{parts.path}")
        is_usable = parts.netloc and public.scheme in ("http", "https") and public.hostname and public.port != 0
    except ValueError:
        return None
    return public.geturl() if is_usable else None
