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
    # Pages that only the trusted side may ask for with a login, since the account's own pages may look the same.
    listings: Mapping[str, str] = field(default_factory=dict)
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
    # The parts that read as names, likewise. Any scan may use them, but one may be a secret, so no box is told them.
    names: Mapping[str, str] = field(default_factory=dict, repr=False, compare=False)

    @property
    def has_stand_ins(self) -> bool:
        return bool(self.tokens or self.names)

    @property
    def spelt_out(self) -> str:
        """Its address with the true names and no token, as a repository's own files may give it."""
        return self.without_login().unmasked(self.url)

    @property
    def is_logged_in(self) -> bool:
        return bool(self.authorization or self.tokens)

    def without_login(self) -> Self:
        return replace(self, authorization="", tokens={})

    def masked(self, text: str, *, is_prose: bool = False) -> str:
        """The text with a stand-in for each token, and for each name within the site's own address.

        Elsewhere a name may well be a package's, so there it is replaced only in prose, such as an error's message.
        """
        for stand_in, token in self.tokens.items():
            text = text.replace(token, stand_in).replace(unquote(token), stand_in)
        if self.names:
            text = self._with_masked_addresses(text)
        for stand_in, name in self.names.items() if is_prose else ():
            text = re.sub(rf"(?<![\w-]){re.escape(name)}(?![\w-])", stand_in, text)
        return text

    def _with_masked_addresses(self, text: str) -> str:
        """Masks each start of the site's path that follows its host, or that opens a link with no host."""
        _, _, host, *own, _ = self.url.split("/")
        pattern = ""
        for segment in reversed(own):
            rest = rf"(?:\\?{pattern})?" if pattern else ""  # JSON may escape a slash
            pattern = rf"/{re.escape(self.names.get(segment, segment))}(?![\w%+~@-]|\.\w){rest}"
        host_ending = re.compile(rf"[/@]{re.escape(host)}(:80|:443)?\\?\Z", re.IGNORECASE)

        def replacement(found: re.Match[str]) -> str:
            before = text[max(0, found.start() - len(host) - 8) : found.start()]
            opens_link = re.search(r"""["'=>\s]\\?\Z""", before) and "/" in text[found.start() + 1 : found.end() + 2]
            if not (opens_link or host_ending.search(before)):
                return found[0]
            return "/" + "/".join(own[: found[0].count("/")])

        return re.sub(pattern, replacement, text)

    def unmasked(self, url: str) -> str:
        """The address with its true parts, put only where they belong: elsewhere, a stranger might read them."""
        own, parts, hidden = self.url.split("/"), url.split("/"), {**self.names, **self.tokens}
        for place, segment in reversed(list(enumerate(own))):
            if segment in hidden and parts[: place + 1] == own[: place + 1]:
                parts[place] = hidden[segment]
        return "/".join(parts)

    def with_listings(self) -> Self:
        """Return the site as the trusted side may use it."""
        return replace(self, paths=replace(self.paths, pages={**self.paths.pages, **self.paths.listings}))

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
    """The page or archive that an address asks for, if any.

    Of several sites that fit, the one whose stand-ins it holds wins, and then one with a login.
    """
    path = unquote(urlsplit(url).path)
    if _AMBIGUOUS.search(path):
        return None

    def preference(request: PackageRequest) -> tuple[bool, int, bool, int]:
        site = request.site
        stand_ins = sum(segment in site.names for segment in path.split("/"))
        shared = max(len(commonpath([start, path])) for start in _paths_of(site))
        return request.is_archive, stand_ins, site.has_login, shared

    on_host = (site for site in sites if endpoint_of(site.url) == endpoint_of(url))
    fitting = (request for site in on_host for request in _readings(site, path, urlsplit(url).query))
    return max(fitting, key=preference, default=None)


def _readings(site: Site, path: str, query: str) -> Iterator[PackageRequest]:
    for pattern, sign in site.paths.archives.items():
        if not query and re.search(f"(?:{pattern})$", path):
            yield PackageRequest(site, sign, is_archive=True)
    below = _below(site, path)
    if below is None:
        return
    if site.names and site.paths.queries and re.fullmatch(site.paths.queries, path):  # it needs the true path too
        yield PackageRequest(site, "", is_archive=False, is_guess=True)
    for pattern, sign in site.paths.pages.items():
        if re.fullmatch(pattern, below):
            is_guess = bool(site.paths.guesses and re.search(f"(?:{site.paths.guesses})$", path))
            yield PackageRequest(site, sign, is_archive=False, is_guess=is_guess)


def _paths_of(site: Site) -> list[str]:
    """The site's path as a box is told it, and as a repository may spell it."""
    return [unquote(urlsplit(url).path) for url in (site.url, *([site.spelt_out] if site.names else []))]


def _below(site: Site, path: str) -> str | None:
    """The rest of a path after the site's own. None if it lies elsewhere."""
    return next((path.removeprefix(start) for start in _paths_of(site) if path.startswith(start)), None)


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
    return any(re.match(site.paths.private, below) for site in guarded if (below := _below(site, path)))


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
