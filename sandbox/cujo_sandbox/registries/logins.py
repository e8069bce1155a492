"""Makes sites of registries' addresses, taking out the logins that stand in them or in `.netrc`."""

import netrc
import os
import re
import zlib
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import unquote, urljoin, urlsplit

from cujo_sandbox.gateway.sites import Paths, Site, basic, without_credentials

MIN_TOKEN = 10  # characters
# Anything short, a number, or a word as people write one: `proxy2`, `INTERNAL`, `myCompanyFeed`.
_WORD = re.compile(r"\w{0,5}|\d{1,10}|[A-Z]{1,10}|[A-Za-z][a-z]{0,14}(PyPI|[A-Z][a-z]{2,14})*\d{0,4}")


def sites_at(urls: Iterable[str], paths: Paths, *, authorization: str = "", reads_netrc: bool = False) -> list[Site]:
    """A site for each HTTP address. `authorization` is for one that holds no login of its own."""
    sites = []
    for url in urls:
        if public := without_credentials(url):
            parts = urlsplit(url.strip())
            user, password = unquote(parts.username or ""), unquote(parts.password or "")
            if reads_netrc and not password:
                user, password = _from_netrc(parts.hostname or "") or (user, "")
            header = basic(user, password) if user or password else authorization
            address, tokens, names = _with_stand_ins(f"{public.rstrip('/')}/")
            sites.append(Site(address, paths, bool(header or tokens), header, tokens, names))
    return list(dict.fromkeys(sites))


def origins(urls: Iterable[str]) -> list[str]:
    """The hosts of addresses, as addresses that hold no login."""
    return list(dict.fromkeys(urljoin(public, "/") for public in map(without_credentials, urls) if public))


def _with_stand_ins(url: str) -> tuple[str, dict[str, str], dict[str, str]]:
    """The address with stand-ins for the parts of its path, then the tokens and the names that those stand for.

    Any part may be a secret, whatever it looks like. Only a short last one stays, such as `simple`.
    """
    segments = url.split("/")
    tokens: dict[str, str] = {}
    names: dict[str, str] = {}
    for place, segment in list(enumerate(segments))[3:]:
        is_short, checksum = len(segment) < MIN_TOKEN, zlib.crc32(segment.encode())
        if not is_short and not all(map(_WORD.fullmatch, re.split(r"[-_.@+ ]", unquote(segment)))):
            segments[place] = f"login-{checksum % 10**6}"
            tokens[segments[place]] = segment
        elif segment and not (is_short and place == len(segments) - 2):
            segments[place] = f"path-{checksum % 10**5}"  # enough to tell a host's registries apart
            names[segments[place]] = segment
    return "/".join(segments), tokens, names


def _from_netrc(host: str) -> tuple[str, str] | None:
    """A host's user and password. The `default` entry is left out: that would go to the public registry too."""
    try:
        user, _, password = netrc.netrc(os.environ.get("NETRC") or Path.home() / ".netrc").hosts[host]
    except (OSError, UnicodeError, KeyError, netrc.NetrcParseError):
        return None
    return user, password or ""
