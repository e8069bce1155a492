"""Registries as the gateway knows them: data that says which requests are for packages, and so get the login."""

import re
from base64 import b64encode
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from os.path import commonpath
from typing import Any, Self
from urllib.parse import unquote, urlsplit

from cujo_sandbox.gateway.policy import endpoint_of

# Servers differ in how they read these, so the path that was checked might not be the one that is served.
_AMBIGUOUS = re.compile(r"/\.\.?(/|$)|[;\\%?#\x00-\x1f]")
# Some hosts serve both git and packages.
_GIT_FETCH = re.compile(r"(/\w[\w.-]*)+/git-upload-pack")


@dataclass(frozen=True)
class Paths:
    """Regular expressions for a registry's requests. Its other pages may list the account's tokens, or make new ones.

    Each pattern for a path leads to a *sign*: a pattern that is found near the start of a true answer, and not in a
    maintenance page.
    """

    pages: Mapping[str, str] = field(default_factory=dict)  # the whole path below the registry's address
    archives: Mapping[str, str] = field(default_factory=dict)  # the end of a path anywhere on its host; never change
    queries: str = ""  # the whole path of a POST that stores nothing
    guesses: str = ""  # the end of a page's path that a client tries on the off chance, so that 403 only means no
    private: str = ""  # the start of a path below its address that it must never be asked for
    has_links: bool = False  # its pages link to archives, which may lie on any host


@dataclass(frozen=True)
class Site:
    """One address that the gateway serves."""

    url: str  # as a box knows it, ending in a slash
    paths: Paths = field(repr=False, hash=False)
    has_login: bool = False  # on the host, whether or not this scan may use it
    authorization: str = field(default="", repr=False, compare=False)
    # The secret parts of its address's path, by the words that stand for them in `url`.
    tokens: Mapping[str, str] = field(default_factory=dict, repr=False, compare=False)

    @property
    def is_logged_in(self) -> bool:
        return bool(self.authorization or self.tokens)

    def without_login(self) -> Self:
        return replace(self, authorization="", tokens={})

    def masked(self, text: str) -> str:
        """The text with a stand-in for each token."""
        for stand_in, token in self.tokens.items():
            text = text.replace(token, stand_in).replace(unquote(token), stand_in)
        return text

    def unmasked(self, url: str) -> str:
        """The address with its tokens, which are put only where they belong: elsewhere, a stranger might read them."""
        own, parts = self.url.split("/"), url.split("/")
        for place, segment in reversed(list(enumerate(own))):
            if segment in self.tokens and parts[: place + 1] == own[: place + 1]:
                parts[place] = self.tokens[segment]
        return "/".join(parts)

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        return cls(paths=Paths(**data.pop("paths")), **data)


@dataclass(frozen=True)
class PackageRequest:
    site: Site
    sign: str
    is_archive: bool
    is_guess: bool = False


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
            is_guess = bool(site.paths.guesses and re.search(f"(?:{site.paths.guesses})$", path))
            yield PackageRequest(site, sign, is_archive=False, is_guess=is_guess)


def _path_of(site: Site) -> str:
    return unquote(urlsplit(site.url).path)


def with_login(url: str, sites: Iterable[Site]) -> tuple[str, dict[str, str]]:
    """The address to ask, and the headers to add. Only a request for a package gets a login."""
    request = package_request(url, sites)
    if not request:
        return url, {}
    site = request.site
    return site.unmasked(url), {"Authorization": site.authorization} if site.authorization else {}


def is_query(url: str, content_type: str, sites: Iterable[Site]) -> bool:
    """Whether a POST to an address only reads."""
    path = url.removeprefix(endpoint_of(url).origin)
    if content_type == "application/x-git-upload-pack-request":
        return _GIT_FETCH.fullmatch(path) is not None
    return any(re.fullmatch(site.paths.queries, path) for site in sites)


def is_private(url: str, sites: Iterable[Site]) -> bool:
    """Whether an address would tell a registry the name of a package that the operator keeps from it."""
    path = unquote(urlsplit(url).path)
    guarded = (site for site in sites if site.paths.private and endpoint_of(site.url) == endpoint_of(url))
    return any(re.match(f"{re.escape(_path_of(site))}(?:{site.paths.private})", path) for site in guarded)


def basic(user: str, password: str) -> str:
    return "Basic " + b64encode(f"{user}:{password}".encode()).decode()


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
