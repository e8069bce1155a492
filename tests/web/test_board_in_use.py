"""The board as a new user meets it: going back, losing the server, signing out, and behind a proxy."""

import re
import socket
import subprocess
import sys
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from urllib.parse import urlsplit

import httpx
from playwright.sync_api import expect
from sqlalchemy import delete

from cujo_service.settings.board import BoardSettings
from cujo_service.store.database import now
from cujo_service.store.runs import Run, RunKind, RunState
from cujo_service.web.board import PAGE_SIZE
from cujo_service.web.server import running_board
from tests.notify.support import accept, add_run, advance
from tests.web import results
from tests.web.conftest import BEARER, BOARD_NAME, TOKEN
from tests.web.phones import PHONE, too_small_to_tap
from tests.web.test_board import PATIENCE


def sign_in(page, token=TOKEN):
    page.fill("[name=token]", token)
    page.click("button")


def test_every_outcome_has_a_filter_and_part_of_a_name_matches(each_database):
    db = each_database
    accept(db, add_run(db, results.blocked(), title="Let through"), "mona", "It is ours")
    add_run(db, results.result(), title="Clean", repository="octo/100%_other")
    add_run(db, title="Broken", state=RunState.FAILED)
    add_run(db, title="Waiting")
    local = {"kind": RunKind.LOCAL, "state": RunState.RUNNING, "repository": "/src/Shop"}
    add_run(db, title="Under way", alive_at=now() + timedelta(hours=1), **local)
    add_run(db, title="Killed", alive_at=now() - timedelta(minutes=1), **local)
    with running_board(BoardSettings(port=0, token=TOKEN), db) as url:

        def listed(**query):
            return re.findall("<b>(.*?)</b>", httpx.get(url, params=query, headers=BEARER).text)

        assert listed(verdict="accepted") == ["Let through"]
        assert listed(verdict="failed") == ["Broken"]
        assert listed(verdict="running") == ["Under way", "Waiting"]
        assert listed(verdict="interrupted", repository="shop") == ["Killed"]
        assert listed(repository="%_") == ["Clean"]


def test_going_back_shows_the_filter_that_made_the_list(page, board, database):
    run = add_run(database, results.blocked(), title="Trim `labels`")
    add_run(database, results.result(), repository="octo/other")
    page.goto(url := board())
    page.fill("[name=repository]", "parc")
    page.select_option("[name=verdict]", "block")
    page.click("text=Filter")
    page.click(".runs b code")
    expect(page.locator(".subject b code")).to_have_text("labels")
    for rows, name, verdict in ((1, "parc", "block"), (2, "", "")):
        page.go_back()
        expect(page.locator(".runs > a")).to_have_count(rows)
        expect(page.locator("[name=repository]")).to_have_value(name)
        expect(page.locator("[name=verdict]")).to_have_value(verdict)
    page.goto(f"{url}/runs/{run.id[:8]}")
    expect(page.locator("h1")).to_have_text("Block")


def test_a_live_page_says_when_it_is_cut_off_and_recovers(page, database):
    run, notice = add_run(database), page.locator(".notice:visible")
    page.clock.install()

    def look_again():
        page.clock.run_for(2000)

    with running_board(BoardSettings(port=0, token=TOKEN), database) as url:
        page.goto(f"{url}/runs/{run.id}")
        sign_in(page)
        expect(page.locator("h1")).to_have_text("Queued")
        expect(notice).to_have_count(0)
    look_again()
    expect(notice).to_contain_text("does not answer", timeout=PATIENCE)
    advance(database, run)
    with running_board(BoardSettings(port=urlsplit(url).port, token=TOKEN), database):
        look_again()
        expect(page.locator("h1")).to_have_text("Running", timeout=PATIENCE)
        expect(notice).to_have_count(0)
        page.context.clear_cookies()
        look_again()
        expect(notice).to_contain_text("signed out", timeout=PATIENCE)
        notice.get_by_role("link").click()
        sign_in(page)
        expect(page.locator("h1")).to_have_text("Running")


def test_a_whole_name_matches_only_itself(page, board, database):
    run = add_run(database, results.result(), title="Ours")
    add_run(database, results.result(), title="The site's", repository="octo/parcel-web")
    page.goto(f"{board()}/runs/{run.id}")
    page.click("text=Runs of octo/parcel")
    expect(page.locator(".runs b")).to_have_text(["Ours"])
    page.fill("[name=repository]", "parcel")
    page.click("text=Filter")
    expect(page.locator(".runs b")).to_have_text(["The site's", "Ours"])


def test_the_first_page_is_live_after_going_back_to_it_and_an_emptied_one_leads_there(page, board, database):
    oldest, *_ = [add_run(database, results.result()) for _ in range(PAGE_SIZE + 1)]
    page.clock.install()
    page.goto(f"{board()}/?repository=octo")
    page.click("text=Older runs")
    page.click("text=Newer runs")
    expect(page.locator(".runs > a")).to_have_count(PAGE_SIZE)
    add_run(database, title="Just in")
    page.clock.run_for(2000)
    expect(page.locator(".runs b").first).to_have_text("Just in", timeout=PATIENCE)

    page.click("text=Older runs")
    with database.begin() as session:
        session.execute(delete(Run).where(Run.title == oldest.title))
    page.reload()
    expect(page.locator(".runs")).to_have_text("No run this old is left.")
    page.click("text=Newest runs")
    expect(page.locator(".runs b")).to_have_text(["Just in"])
    assert page.input_value("[name=repository]") == "octo"


def test_the_page_of_a_scan_that_was_paused_reaches_its_verdict_and_keeps_the_focus(page, board, database):
    silent = {"kind": RunKind.LOCAL, "state": RunState.RUNNING, "alive_at": now() - timedelta(seconds=40)}
    run = add_run(database, url="https://github.invalid/octo/parcel/pull/7", **silent)
    page.clock.install()
    page.goto(f"{board()}/runs/{run.id}")
    expect(page.locator("h1")).to_have_text("Interrupted")
    page.get_by_role("link", name="Pull request").focus()
    advance(database, run, results.blocked())
    page.clock.run_for(2000)
    expect(page.locator("h1")).to_have_text("Block", timeout=PATIENCE)
    expect(page).to_have_title(re.compile("^block"))
    expect(page.get_by_role("link", name="Pull request")).to_be_focused()
    assert page.complaints == []


def test_a_refresh_of_the_list_keeps_the_keyboards_focus(page, board, database):
    run = add_run(database, title="Watched")
    page.clock.install()
    page.goto(board())
    page.locator(".runs > a").focus()
    add_run(database, title="Above it")
    page.clock.run_for(2000)
    expect(page.locator(".runs > a")).to_have_count(2, timeout=PATIENCE)
    page.keyboard.press("Enter")
    expect(page).to_have_url(re.compile(f"/runs/{run.id}$"))


def test_on_a_phone_every_control_can_be_tapped(page, board, database):
    runs = [add_run(database, results.blocked(), url="https://github.invalid/7") for _ in range(PAGE_SIZE + 2)]
    url = board()
    page.set_viewport_size(PHONE)
    middle = httpx.QueryParams(before=runs[-1].created_at.isoformat())
    for path in (f"/?{middle}", "/?repository=none", "/runs/gone", f"/runs/{runs[0].id}"):
        page.goto(url + path)
        assert too_small_to_tap(page) == []
    page.click("text=Sign out")
    expect(page.locator("h1")).to_have_text("Sign in")
    assert too_small_to_tap(page) == []


@contextmanager
def tls_proxy(target, folder):
    """mitmproxy as a reverse proxy, with a certificate of its own making. Gives its port."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [Path(sys.executable).with_name("mitmdump"), "--mode", f"reverse:{target}@127.0.0.1:{port}"]
    options = ["--set", "keep_host_header=true", "--set", f"confdir={folder}", "--set", "flow_detail=0"]
    with subprocess.Popen([*command, *options], stdout=subprocess.PIPE, env={"PYTHONUNBUFFERED": "1"}) as proxy:
        try:
            assert any(b"listening" in line for line in proxy.stdout)
            yield port
        finally:
            proxy.kill()


def test_behind_tls_the_cookie_never_travels_in_the_clear_and_signing_out_ends_it(browser, board, database, tmp_path):
    add_run(database, results.blocked())
    direct = board(token=TOKEN, expose=True, url=f"https://{BOARD_NAME}")
    with tls_proxy(direct, tmp_path) as port, browser.new_context(ignore_https_errors=True) as context:
        page, url = context.new_page(), f"https://{BOARD_NAME}:{port}/"
        page.goto(url)
        sign_in(page)
        page.click(".runs > a")
        expect(page.locator("h1")).to_have_text("Block")
        assert page.url.startswith(url)
        assert [cookie["secure"] for cookie in context.cookies()] == [True]
        assert page.goto(direct.replace("127.0.0.1", BOARD_NAME)).status == 401
        page.goto(url)
        page.click("text=Sign out")
        expect(page.locator("h1")).to_have_text("Sign in")
        assert context.cookies() == []
