"""Stands before every route of the board: it signs browsers in and out, and turns away whoever is not signed in."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from urllib.parse import parse_qs, quote

from fastapi import Request, Response
from fastapi.responses import HTMLResponse, PlainTextResponse, RedirectResponse
from starlette.concurrency import run_in_threadpool

from cujo_service.web.access import COOKIE, SESSION_LIFE, Access
from cujo_service.web.page import render

MAX_FORM_BYTES = 4096


@dataclass(frozen=True)
class BoardGuard:
    access: Access
    secure: bool  # whether the cookie may travel over TLS only

    async def answer(self, request: Request, route: Callable[[Request], Awaitable[Response]]) -> Response:
        """Returns the route's answer to a visitor who may see it, and the guard's own to any other."""
        path, cookie = request.scope["path"], request.cookies.get(COOKIE, "")
        if not self.access.knows_host(request.headers.get("host", "")):
            return PlainTextResponse("The board does not go by this name. See CUJO_BOARD_URL.\n", 421)
        if request.method == "POST" and path == "/sign-out":
            return await run_in_threadpool(self._sign_out, cookie)
        if request.method == "POST":
            return await self._sign_in_by_form(request)
        if path == "/sign-in":
            return await run_in_threadpool(self._sign_in_by_link, request.query_params.get("ticket", ""), cookie)
        authorization = request.headers.get("authorization", "")
        if self.access.is_open(path) or await run_in_threadpool(self.access.admits, cookie, authorization):
            return await route(request)
        return _ask_for_token()

    async def _sign_in_by_form(self, request: Request) -> Response:
        """Checks the token, and leads to the page that was asked for. The form posts it, so it is in no address."""
        body = b""
        async for chunk in request.stream():
            body += chunk
            if len(body) > MAX_FORM_BYTES:
                return PlainTextResponse("That is too long for a token.\n", 413)
        if not self.access.is_token(parse_qs(body.decode(errors="replace")).get("token", [""])[0]):
            return _ask_for_token("That is not the token.")
        # Two leading slashes would name another site.
        page = "/" + quote(request.scope["path"]).lstrip("/")
        return await run_in_threadpool(self._begin_session, f"{page}?{request.url.query}".removesuffix("?"))

    def _sign_in_by_link(self, ticket: str, cookie: str) -> Response:
        if self.access.has_session(cookie):
            return RedirectResponse("/", 303)
        if self.access.is_ticket(ticket):
            return self._begin_session("/")
        return _ask_for_token("That link has expired, or is for another board." if ticket else "")

    def _begin_session(self, page: str) -> Response:
        response, seconds = RedirectResponse(page, 303), int(SESSION_LIFE.total_seconds())
        cookie = self.access.begin_session()
        response.set_cookie(COOKIE, cookie, seconds, secure=self.secure, httponly=True, samesite="strict")
        return response

    def _sign_out(self, cookie: str) -> Response:
        response = RedirectResponse("/", 303)
        if cookie:  # another site's form comes without it
            self.access.end_session(cookie)
            response.delete_cookie(COOKIE, secure=self.secure, httponly=True, samesite="strict")
        return response


def _ask_for_token(problem: str = "") -> HTMLResponse:
    return HTMLResponse(render("sign_in.html", problem=problem), 401, {"WWW-Authenticate": "Bearer"})
