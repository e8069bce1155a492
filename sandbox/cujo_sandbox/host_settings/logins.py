"""The logins in registries' addresses and in `.netrc`."""

import netrc
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote, urlsplit

from cujo_sandbox.gateway.logins import Ecosystem, Login, basic


def public_urls(urls: Iterable[str]) -> list[str]:
    """The HTTP ones, each without its credentials, query and fragment."""
    kept = []
    for url in urls:
        with suppress(ValueError):
            parts = urlsplit(url.strip())
            # What is kept is what gets checked: a bracket may have opened in the credentials.
            public = urlsplit(f"{parts.scheme}://{parts.netloc.rpartition('@')[2].lower()}{parts.path}")
            if parts.netloc and public.scheme in ("http", "https") and public.hostname and public.port != 0:
                kept.append(public.geturl())
    return list(dict.fromkeys(kept))


def logins_for(urls: Iterable[str], ecosystem: Ecosystem) -> Iterator[Login]:
    for url in urls:
        for public in public_urls([url]):
            parts = urlsplit(url.strip())
            user, password = unquote(parts.username or ""), unquote(parts.password or "")
            if not password and ecosystem in ("pypi", "go"):  # the others do not read `.netrc`
                user, password = _from_netrc(parts.hostname or "") or (user, "")
            if user or password:
                yield Login(f"{public.rstrip('/')}/", basic(user, password), ecosystem)


def _from_netrc(host: str) -> tuple[str, str] | None:
    """Its `default` entry is left out: that would go to the public registry too."""
    try:
        user, _, password = netrc.netrc(os.environ.get("NETRC") or Path.home() / ".netrc").hosts[host]
    except (OSError, UnicodeError, KeyError, netrc.NetrcParseError):
        return None
    return user, password or ""
