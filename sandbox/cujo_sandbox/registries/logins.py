"""Makes sites of registries' addresses, taking out the logins that stand in them or in `.netrc`."""

import netrc
import os
from base64 import b64encode
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import unquote, urljoin, urlsplit

from cujo_sandbox.gateway.sites import Paths, Site, without_credentials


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
            sites.append(Site(f"{public.rstrip('/')}/", paths, bool(header), header))
    return list(dict.fromkeys(sites))


def origins(urls: Iterable[str]) -> list[str]:
    """The hosts of addresses, as addresses that hold no login."""
    return list(dict.fromkeys(urljoin(public, "/") for public in map(without_credentials, urls) if public))


def basic(user: str, password: str) -> str:
    return "Basic " + b64encode(f"{user}:{password}".encode()).decode()


def _from_netrc(host: str) -> tuple[str, str] | None:
    """A host's user and password. The `default` entry is left out: that would go to the public registry too."""
    try:
        user, _, password = netrc.netrc(os.environ.get("NETRC") or Path.home() / ".netrc").hosts[host]
    except (OSError, UnicodeError, KeyError, netrc.NetrcParseError):
        return None
    return user, password or ""
