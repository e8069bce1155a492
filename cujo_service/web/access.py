"""Who may see the board: whoever presents its token, or has a session that the token or a sign-in link began."""

import hmac
from datetime import timedelta
from ipaddress import ip_address
from secrets import token_urlsafe
from urllib.parse import urlsplit

from sqlalchemy import delete

from cujo_service.settings import Settings, secrets
from cujo_service.settings.board import BoardSettings
from cujo_service.settings.urls import is_loopback
from cujo_service.store.board_sessions import BoardSession
from cujo_service.store.database import Database, now

COOKIE = "cujo_board"
SESSION_LIFE = timedelta(days=30)
LINK_LIFE = timedelta(hours=1)


def with_token(settings: Settings) -> BoardSettings:
    """Returns the board's settings. If the operator has set no token, they hold one that is kept with the secrets."""
    token = settings.board.token or secrets.generate_once(settings.home, "CUJO_BOARD_TOKEN")
    return settings.board.model_copy(update={"token": token})


def sign_in_link(settings: BoardSettings, address: str) -> str:
    """Returns a link that signs a browser in for `LINK_LIFE` from now. Browsers keep links, so it holds no token."""
    expiry = f"{(now() + LINK_LIFE).timestamp():.0f}"
    return f"{address.rstrip('/')}/sign-in?ticket={expiry}-{_sign(settings, 'link', expiry)}"


class Access:
    def __init__(self, settings: BoardSettings, database: Database) -> None:
        assert settings.token, "see with_token"
        self._settings, self._database = settings, database
        self._token = settings.token.get_secret_value().strip()
        self._names = {settings.host.lower(), urlsplit(settings.url or "").hostname}

    def knows_host(self, header: str) -> bool:
        """Whether a `Host` header names the board. Another site can point its name here, but cannot send ours."""
        try:
            host = urlsplit(f"//{header}").hostname or ""
            exposed = self._settings.expose
            return bool(host and (is_loopback(host) or host in self._names or (exposed and ip_address(host))))
        except ValueError:
            return False

    def is_open(self, path: str) -> bool:
        """Whether a path needs no token. Behind a proxy everyone comes from loopback, so exposing closes them all."""
        return path == "/metrics" and not self._settings.expose

    def admits(self, cookie: str, authorization: str) -> bool:
        scheme, _, token = authorization.partition(" ")
        return self.is_token(token) if scheme.lower() == "bearer" else self.has_session(cookie)

    def is_token(self, token: str) -> bool:
        return hmac.compare_digest(token.strip().encode(), self._token.encode())

    def is_ticket(self, ticket: str) -> bool:
        """Whether it comes from a `sign_in_link` that has not expired."""
        expiry, _, signature = ticket.partition("-")
        is_ours = hmac.compare_digest(signature.encode(), _sign(self._settings, "link", expiry).encode())
        return is_ours and now().timestamp() < int(expiry)

    def has_session(self, cookie: str) -> bool:
        with self._database.read() as session:
            found = session.get(BoardSession, self._signature(cookie))
        return found is not None and now() < found.expires_at

    def begin_session(self) -> str:
        """Returns the new session's cookie. Sessions that have expired are removed."""
        cookie = token_urlsafe(32)
        with self._database.begin() as session:
            session.execute(delete(BoardSession).where(BoardSession.expires_at < now()))
            session.add(BoardSession(signature=self._signature(cookie), expires_at=now() + SESSION_LIFE))
        return cookie

    def end_session(self, cookie: str) -> None:
        if self.has_session(cookie):  # so that a stranger cannot keep the database's writers waiting
            with self._database.begin() as session:
                session.execute(delete(BoardSession).filter_by(signature=self._signature(cookie)))

    def _signature(self, cookie: str) -> str:
        return _sign(self._settings, "session", cookie)


def _sign(settings: BoardSettings, purpose: str, text: str) -> str:
    assert settings.token, "see with_token"
    key = settings.token.get_secret_value().strip()
    return hmac.new(key.encode(), f"{purpose} {text}".encode(), "sha256").hexdigest()
