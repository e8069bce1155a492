import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import sync_playwright

from cujo_service.settings.board import BoardSettings
from cujo_service.web.server import running_board

TOKEN = "the-board-token-for-tests"
BEARER = {"Authorization": f"Bearer {TOKEN}"}
BOARD_NAME = "board.invalid"  # a browser counts loopback's own names as secure, even without TLS
FLAGS = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-sync"]
FLAGS += ["--no-proxy-server", f"--host-resolver-rules=MAP {BOARD_NAME} 127.0.0.1"]


# Playwright keeps an event loop running in this thread, which other modules' tests could not live with.
@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("install Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=FLAGS)


@pytest.fixture
def board(database, request):
    """Starts a board, and gives its address. The test's `page` is signed in, unless the test names a token."""
    with ExitStack() as stack:

        def start(**options):
            settings = BoardSettings(**{"port": 0, "token": TOKEN} | options)
            url = stack.enter_context(running_board(settings, database))
            if "token" not in options and "page" in request.fixturenames:
                request.getfixturevalue("page").context.request.post(url, form={"token": TOKEN}, max_redirects=0)
            return url

        yield start


@pytest.fixture
def page(browser):
    """A tab with `complaints` (errors, dialogs, and breaches of the policy) and `requests`."""
    with browser.new_context() as context:
        tab = context.new_page()
        tab.complaints, tab.requests = [], []
        tab.on("console", lambda message: tab.complaints.append(message.text))
        tab.on("pageerror", lambda error: tab.complaints.append(error))
        tab.on("dialog", lambda dialog: (tab.complaints.append(dialog.message), dialog.dismiss()))
        tab.on("request", lambda request: tab.requests.append(request.url))
        yield tab
