"""The board under the default settings: its token, the link that signs in, and the end of a session."""

import subprocess
from datetime import timedelta

import httpx
from playwright.sync_api import expect

from cujo_service.settings.board import BoardSettings
from cujo_service.web import access
from tests.notify.support import add_run
from tests.sandbox.helpers import CUJO
from tests.web import results
from tests.web.conftest import TOKEN


def test_by_default_only_the_metrics_are_open_and_the_printed_link_signs_in(page, database, tmp_path):
    run, environment = add_run(database, results.blocked(), title="Private work"), {"CUJO_HOME": str(tmp_path / "home")}
    with subprocess.Popen([CUJO, "board", "--port", "0"], env=environment, stdout=subprocess.PIPE, text=True) as board:
        try:
            url, link = (board.stdout.readline().split()[-1] for _ in range(2))
            statuses = [httpx.get(url + path).status_code for path in ("/", f"/runs/{run.id}.json", "/metrics")]
            assert statuses == [401, 401, 200]
            assert run.repository not in httpx.get(f"{url}/metrics").text
            [kept] = (tmp_path / "home/secrets").iterdir()
            assert (kept.name, kept.stat().st_mode & 0o077) == ("CUJO_BOARD_TOKEN", 0)
            assert kept.read_text() not in link

            page.goto(link)
            expect(page.locator(".runs b")).to_have_text("Private work")
            assert page.url == f"{url}/"

            command = [CUJO, "board", "--link", "--port", url.rpartition(":")[2]]
            assert httpx.get(subprocess.check_output(command, env=environment, text=True).strip()).status_code == 303
        finally:
            board.kill()


def test_an_expired_prolonged_or_foreign_link_signs_nobody_in(board, monkeypatch):
    url = board()
    foreign = access.sign_in_link(BoardSettings(token=TOKEN[::-1]), url)
    monkeypatch.setattr(access, "LINK_LIFE", timedelta(minutes=-1))
    expired = access.sign_in_link(BoardSettings(token=TOKEN), url)
    for link in (foreign, expired, expired.replace("ticket=", "ticket=9"), f"{url}/sign-in?ticket=%ff"):
        answer = httpx.get(link)
        assert (answer.status_code, "has expired" in answer.text, dict(answer.cookies)) == (401, True, {})


def test_a_session_ends_on_the_server_by_signing_out_a_new_token_or_age(board, monkeypatch):
    url = board()

    def sign_in():
        return dict(httpx.post(url, data={"token": TOKEN}).cookies)

    def status(cookies, at=url):
        return httpx.get(at, cookies=cookies).status_code

    left, stayed = sign_in(), sign_in()
    assert status(left) == 200
    httpx.post(f"{url}/sign-out", cookies=left)
    restarted = board()
    assert (status(left), status(left, restarted), status(stayed, restarted)) == (401, 401, 200)
    assert status(stayed, board(token=TOKEN[::-1])) == 401
    later = access.now() + access.SESSION_LIFE
    monkeypatch.setattr(access, "now", lambda: later)
    assert status(stayed) == 401
