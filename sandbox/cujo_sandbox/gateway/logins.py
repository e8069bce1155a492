"""Which requests a registry's login goes with: those for a package, and none for the account."""

import re
from base64 import b64encode
from collections.abc import Iterable
from dataclasses import dataclass, field
from os.path import commonpath
from typing import Literal
from urllib.parse import unquote, urlsplit

from cujo_sandbox.gateway.policy import endpoint_of

Ecosystem = Literal["pypi", "npm", "go", "crates"]

_ARCHIVE = re.compile(r"\.(whl|whl\.metadata|tar\.gz|tar\.bz2|tgz|zip|crate)$|/@v/v[^/]+\.mod$|/\d[^/]*/download$")
# Below a registry's address. Its other pages may list the account's tokens, or hand out new ones.
_PACKAGE_PAGE = {
    "pypi": re.compile(r"\w[\w.-]*/?"),
    "npm": re.compile(r"(@[\w.-]+/)?\w[\w.-]*(/(latest|\d[\w.+-]*))?"),
    "go": re.compile(r".+/(@latest|@v/[^/]+)|sumdb/.+"),
    "crates": re.compile(r"config\.json|([12]|3/\w|[\w-]{2}/[\w-]{2})/[\w-]+"),
}
# Servers differ in how they read these, so the path that was checked might not be the one that is served.
_AMBIGUOUS = re.compile(r"/\.\.?(/|$)|[;\\%?#\x00-\x1f]")


@dataclass(frozen=True)
class Login:
    url: str  # the registry's, ending in a slash
    authorization: str = field(repr=False)
    ecosystem: Ecosystem


def basic(user: str, password: str) -> str:
    return "Basic " + b64encode(f"{user}:{password}".encode()).decode()


def is_archive(url: str) -> bool:
    parts = urlsplit(url)
    return not parts.query and _ARCHIVE.search(parts.path) is not None


def login_for(url: str, logins: Iterable[Login]) -> Login | None:
    path = unquote(urlsplit(url).path)
    if _AMBIGUOUS.search(path):
        return None
    here = {unquote(urlsplit(each.url).path): each for each in reversed(list(logins)) if _same_origin(each.url, url)}
    if is_archive(url):
        # An index may keep its files anywhere on its host, so the nearest registry's login goes with them.
        return here[max(here, key=lambda start: len(commonpath([start, path])))] if here else None
    for start in sorted(here, key=len, reverse=True):
        if path.startswith(start) and _PACKAGE_PAGE[here[start].ecosystem].fullmatch(path[len(start) :]):
            return here[start]
    return None


def _same_origin(first: str, second: str) -> bool:
    return endpoint_of(first) == endpoint_of(second)
