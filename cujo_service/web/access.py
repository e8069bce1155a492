"""Who may see the board."""

import hmac
from ipaddress import ip_address
from urllib.parse import urlsplit

from cujo_service.authority.chain import sha256
from cujo_service.settings.board import BoardSettings
from cujo_service.settings.urls import is_loopback

COOKIE = "cujo_board"


class Access:
    def __init__(self, settings: BoardSettings) -> None:
        self._exposed = settings.expose
        self._names = {settings.host.lower(), urlsplit(settings.url or "").hostname}
        self.cookie = settings.token and _digest(settings.token.get_secret_value())

    def knows_host(self, header: str) -> bool:
        """Another site can point its own name at this address, and so read the board. It cannot send our name."""
        try:
            host = urlsplit(f"//{header}").hostname or ""
            return bool(host and (is_loopback(host) or host in self._names or (self._exposed and ip_address(host))))
        except ValueError:
            return False

    def admits(self, cookie: str, authorization: str) -> bool:
        if not self.cookie:
            return True
        scheme, _, token = authorization.partition(" ")
        return self.is_token(token) if scheme.lower() == "bearer" else self._is_cookie(cookie)

    def is_token(self, token: str) -> bool:
        return self._is_cookie(_digest(token))

    def _is_cookie(self, value: str) -> bool:
        return bool(self.cookie and hmac.compare_digest(value.encode(), self.cookie.encode()))


def _digest(token: str) -> str:
    """The token as the cookie holds it, whatever characters the operator chose."""
    return sha256(token.strip())
