"""Lets a box download the archives that an index links to on other hosts, and nothing else from those hosts.

Each such link is replaced by one on the index's own host, which holds the true address in sealed form.
"""

import hashlib
import html
import json
import re
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Callable
from urllib.parse import unquote, urljoin, urlsplit

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESSIV

from cujo_sandbox.gateway.policy import endpoint_of
from cujo_sandbox.gateway.service import Service
from cujo_sandbox.gateway.sites import Site, package_request, with_login

_SEALED = re.compile(r"/-/linked/([\w-]+)/([^/]+)")
_IN_JSON = re.compile(r'("url"\s*:\s*")((?:[^"\\]|\\.){1,4000})(?=")')
_IN_HTML = re.compile(r"""(\shref\s*=\s*["'])([^"'<>]{1,4000})(?=["'])""", re.IGNORECASE)


class Links:
    def __init__(self, secret: str) -> None:
        self._cipher = AESSIV(hashlib.sha256(f"links {secret}".encode()).digest())

    def rewrite(self, page: str, url: str, site: Site, service: Service) -> str:
        """The page at `url`, with each link sealed that leads to a closed host or gives the site's path away."""
        true_url, _ = with_login(url, service.sites)
        open_hosts = tuple(f"{endpoint.origin}/" for endpoint in (*service.served, *service.storage))
        # One format alone is looked for: a publisher's text in JSON may well look like HTML.
        pattern = _IN_JSON if page.lstrip().startswith("{") else _IN_HTML
        unescape: Callable[[str], str] = _from_json if pattern is _IN_JSON else html.unescape

        def replacement(found: re.Match[str]) -> str:
            if found[2].startswith(open_hosts) and not site.tokens:  # nearly all are, so this keeps big pages quick
                return found[0]
            target, mark, fragment = urljoin(true_url, unescape(found[2])).partition("#")
            if not target.startswith(("http://", "https://")) or (
                target.startswith(open_hosts) and not _gives_path_away(found[2], target, site)
            ):
                return found[0]
            sealed = self._seal(target, url, service)
            request = package_request(sealed, [site])
            if not (request and request.is_archive and re.fullmatch(r"[\w.=%+!~-]*", _file_name(target) + fragment)):
                return found[0]
            return found[1] + sealed + mark + fragment

        return pattern.sub(replacement, page)

    def _seal(self, target: str, page: str, service: Service) -> str:
        sealed = urlsafe_b64encode(self._cipher.encrypt(target.encode(), _bound_to(page, service))).decode().rstrip("=")
        return f"{endpoint_of(page).origin}/-/linked/{sealed}/{_file_name(target)}"

    def target(self, url: str, service: Service) -> str | None:
        """The true address behind a sealed link. A client may add an ending, to ask for an archive's metadata."""
        if not (found := _SEALED.fullmatch(urlsplit(url).path)):
            return None
        try:
            target = self._cipher.decrypt(urlsafe_b64decode(f"{found[1]}=="), _bound_to(url, service)).decode()
        except (InvalidTag, ValueError):
            return None
        ending = re.fullmatch(rf"{re.escape(_file_name(target))}(\.[a-z]+)?", found[2])
        path, mark, query = target.partition("?")
        return f"{path}{ending[1] or ''}{mark}{query}" if ending else None


def _gives_path_away(link: str, target: str, site: Site) -> bool:
    """Whether a link leads through a token, or is relative and spells out one of the path's names."""
    has_token = any(token in target or unquote(token) in target for token in site.tokens.values())
    return has_token or not set(link.split("/")).isdisjoint(site.names.values())


def _bound_to(url: str, service: Service) -> list[bytes]:
    """What a sealed link is valid for. One that a login gave is of no use to a scan without logins."""
    has_logins = any(site.is_logged_in for site in service.sites)
    return [endpoint_of(url).origin.encode(), b"login" if has_logins else b"public"]


def _file_name(url: str) -> str:
    return urlsplit(url).path.rpartition("/")[2]


def _from_json(text: str) -> str:
    return str(json.loads(f'"{text}"'))
