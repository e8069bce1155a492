"""`cujo setup`: a page on loopback sends the operator's browser to GitHub, and takes the new App's secrets back."""

import hmac
import json
import re
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from secrets import token_urlsafe
from urllib.parse import urlsplit

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from cujo_service.errors import CujoError
from cujo_service.github.api import GitHubError, UnavailableError
from cujo_service.github.manifest import PERMISSIONS, convert, manifest, registration_page
from cujo_service.settings import Settings, secrets
from cujo_service.settings.urls import is_confidential
from cujo_service.web.listener import answering, listen
from cujo_service.web.page import render

MAX_NAME = 34  # characters; GitHub's limit
PATIENCE_SECONDS = 3600  # as long as GitHub's code lasts


@dataclass(frozen=True)
class Wish:
    """The App that the operator asks for. What GitHub would refuse is refused here, before a browser is opened."""

    url: str  # where GitHub will reach `cujo serve`
    name: str
    organisation: str | None
    public: bool

    def __post_init__(self) -> None:
        url = self.url.strip()
        if not is_confidential(url) or re.search(r"\s", url):
            raise CujoError("Give the https address at which GitHub will reach Cujo, such as https://cujo.example.com.")
        if "?" in url or "#" in url or "@" in urlsplit(url).netloc:
            raise CujoError("Give the address without a login, a `?` or a `#`: Cujo adds /webhook to its end.")
        if self.organisation and not re.fullmatch(r"[\w-]{1,39}", self.organisation, re.ASCII):
            raise CujoError("Give --org the organisation's name as it stands in its address on GitHub, such as octo.")
        if not 0 < len(self.name.strip()) <= MAX_NAME:
            raise CujoError(f"GitHub takes a name of 1 to {MAX_NAME} characters. Give --name another.")

    @property
    def webhook_url(self) -> str:
        return f"{self.url.strip().rstrip('/').removesuffix('/webhook')}/webhook"


def proposed_name(url: str, organisation: str | None) -> str:
    """Returns a name for the App. It must be unique on GitHub, among accounts too, and an account named Cujo exists."""
    host = url.strip().partition("://")[2].partition("/")[0].removeprefix("cujo.")
    owner = re.sub(r"[^A-Za-z0-9]+", "-", organisation or host)
    return f"Cujo for {owner}"[:MAX_NAME].rstrip("-")


def register(settings: Settings, wish: Wish, port: int, show: Callable[[str], None]) -> str:
    """`show` is given the page to open. Returns the page on which the App is installed."""
    webhook_url, state = wish.webhook_url, token_urlsafe(24)
    # GitHub gives the key out once, so a folder that cannot be written has to show now.
    secrets.require_writable(settings.home)
    outcome: Future[str] = Future()

    def start(_request: Request) -> Response:
        action = registration_page(settings.github, wish.organisation, state)
        value = json.dumps(manifest(wish.name, webhook_url, f"{here}/registered", public=wish.public))
        about = {"name": wish.name, "webhook_url": webhook_url, "permissions": PERMISSIONS, "public": wish.public}
        return _page(200, action=action, manifest=value, **about)

    def registered(request: Request) -> Response:
        # Any page can send the browser here, with the code of an App of its own.
        if outcome.done() or not hmac.compare_digest(request.query_params.get("state", "").encode(), state.encode()):
            return _page(403, problem="This is not the registration that `cujo setup` is waiting for.")
        try:
            outcome.set_result(page := _finish(settings, request.query_params.get("code", "")))
        except CujoError as error:
            return _page(502, problem=str(error), start=f"/{state}")
        return _page(200, install=page)

    def elsewhere(_request: Request) -> Response:
        return _page(404, problem="Open the whole link that `cujo setup` printed.")

    routes = [Route(f"/{state}", start), Route("/registered", registered), Route("/{path:path}", elsewhere)]
    with listen("127.0.0.1", port) as listener:
        here = f"http://127.0.0.1:{listener.getsockname()[1]}"
        with answering(Starlette(routes=routes), listener):
            show(f"{here}/{state}")
            try:
                return outcome.result(PATIENCE_SECONDS)
            except TimeoutError:
                raise CujoError("The App was not registered within an hour. Run `cujo setup` again.") from None


def _page(status: int, **values: object) -> Response:
    return HTMLResponse(render("setup.html", **values), status)


def _finish(settings: Settings, code: str) -> str:
    """Trades GitHub's code for the App's secrets, and stores them. Returns the page on which the App is installed."""
    try:
        app = convert(settings.github, code)
    except (GitHubError, UnavailableError) as error:
        raise CujoError(_in_words(error)) from error
    values = {
        "CUJO_GITHUB_API_URL": settings.github.api_url,
        "CUJO_GITHUB_APP_ID": str(app.id),
        "CUJO_GITHUB_PRIVATE_KEY": app.pem.get_secret_value(),
        "CUJO_GITHUB_WEBHOOK_SECRET": app.webhook_secret.get_secret_value(),
    }
    secrets.store(settings.home, values)
    return f"{app.html_url}/installations/new"


def _in_words(error: GitHubError | UnavailableError) -> str:
    """Says what went wrong and what to do. Where GitHub answered, the error itself quotes its JSON."""
    if not error.status:
        return f"{error} Reload this page to try again."
    if isinstance(error, UnavailableError):
        return f"GitHub cannot hand over the App's key just now (status {error.status}). Reload this page to try again."
    return (
        f"GitHub refused to hand over the App's key (status {error.status}). It does so only once, within an hour. "
        "If GitHub lists the App, delete it there. Then start again."
    )
