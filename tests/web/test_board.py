from urllib.parse import urlsplit

import httpx
import pytest
from playwright.sync_api import expect

from cujo_service.errors import CujoError
from cujo_service.settings import Settings
from cujo_service.settings.board import BoardSettings
from cujo_service.store.runs import RunState
from cujo_service.web.board import PAGE_SIZE
from cujo_service.web.server import running_board, serving_board
from tests.notify.support import accept, add_run, advance
from tests.web import results
from tests.web.conftest import BEARER, TOKEN

PATIENCE = 30_000


def test_the_list_filters_and_pages(page, board, database):
    add_run(database, results.blocked(), title="Oldest")
    add_run(database, results.blocked(), title="Elsewhere", repository="octo/other")
    for _ in range(PAGE_SIZE):
        add_run(database, results.result())
    page.goto(board())
    expect(page.locator(".runs > a")).to_have_count(PAGE_SIZE)
    page.click("text=Older runs")
    expect(page.locator(".runs b")).to_have_text(["Elsewhere", "Oldest"])
    page.click("text=Newer runs")
    expect(page.locator(".runs > a")).to_have_count(PAGE_SIZE)
    expect(page.locator("text=Newer runs")).to_have_count(0)
    page.fill("[name=repository]", "Octo/Parcel ")
    page.select_option("[name=verdict]", "block")
    page.click("text=Filter")
    expect(page.locator(".runs b")).to_have_text(["Oldest"])
    page.click("text=Oldest")
    expect(page.locator("h1")).to_have_text("Block")
    assert page.complaints == []


def test_the_list_and_the_page_follow_a_running_scan(page, board, database):
    url, run = board(), add_run(database)
    page.goto(url)
    page.fill("[name=repository]", "half typ")
    advance(database, run)
    expect(page.locator(".runs .pill")).to_have_text("running", timeout=PATIENCE)
    assert page.input_value("[name=repository]") == "half typ"
    page.click(".runs > a")
    expect(page.locator("h1")).to_have_text("Running")
    advance(database, run, results.blocked())
    expect(page.locator("h1")).to_have_text("Block", timeout=PATIENCE)
    assert page.complaints == []


def test_hostile_text_in_every_field_stays_text(page, board, database):
    text = results.HOSTILE
    fields = dict.fromkeys(["repository", "title", "author", "branch", "error", "head_sha"], text)
    fields |= {"url": "javascript:alert(3)", "check_url": f"https://github.invalid/{text}", "pull_number": None}
    finished, failed = (
        add_run(database, results.saying(text), **fields),
        add_run(database, state=RunState.FAILED, **fields),
    )
    accept(database, finished, text, text)
    url = board()
    for path in ("/", f"/runs/{finished.id}", f"/runs/{failed.id}"):
        page.goto(url + path)
        results.assert_only_text(page)
    page.goto(str(httpx.URL(url, params={"repository": text[:100]})))
    assert page.input_value("[name=repository]") == text[:100]
    assert all(request.startswith(url) for request in page.requests)


def test_signing_in_keeps_the_token_from_scripts_and_other_sites(page, board, database):
    address = f"{board(token=TOKEN)}/runs/{add_run(database, results.blocked()).id}"
    page.goto(address)
    for token, then in (("wrong", "not the token"), (TOKEN, "left-trim")):
        assert "left-trim" not in page.content()
        page.fill("[name=token]", token)
        page.click("button")
        expect(page.locator("main")).to_contain_text(then)
    (cookie,) = page.context.cookies()
    assert (cookie["httpOnly"], cookie["sameSite"], page.url) == (True, "Strict", address)

    page.goto(f"data:text/html,<a href='{address}'>from a card</a>")
    page.click("a")
    page.click("text=Continue")
    expect(page.locator("h1")).to_have_text("Block")


def test_every_route_needs_the_token(board, database):
    run = add_run(database, results.blocked())
    with httpx.Client(base_url=board(token=TOKEN, expose=True, url="https://board.invalid")) as client:
        for path in ("/", f"/runs/{run.id}", f"/runs/{run.id}.json", "/metrics"):
            assert client.get(path, params={"token": TOKEN}).status_code == 401
            assert client.get(path, headers={"Authorization": "Bearer no", "Cookie": "cujo_board="}).status_code == 401
            assert client.get(path, headers={"Authorization": f"Bearer {TOKEN}"}).status_code == 200
        assert client.post("/", content=b"x" * 5000).status_code == 413
        signed_in = client.post(client.base_url.copy_with(path="//evil.invalid"), data={"token": TOKEN})
        assert signed_in.headers["location"] == "/evil.invalid"
        assert "Secure" in signed_in.headers["set-cookie"]
        for host, status in {"board.invalid": 401, "203.0.113.9:80": 401, "evil.invalid": 421}.items():
            assert client.get("/", headers={"Host": host}).status_code == status


def test_the_board_is_read_only_and_checks_host(board, database):
    run = add_run(database, results.blocked())
    with httpx.Client(base_url=board(), headers=BEARER) as client:
        assert client.base_url.host == "127.0.0.1"
        for host in ("evil.invalid", "localhost.evil.invalid", "127.0.0.1.evil.invalid", "203.0.113.9", "[", ""):
            assert client.get("/metrics", headers={"Host": host}).status_code in (400, 421)
        for host in ("localhost:9000", "[::1]:9000"):
            assert client.get("/metrics", headers={"Host": host}).status_code == 200
        for method in ("PUT", "DELETE"):
            assert client.request(method, f"/runs/{run.id}").status_code == 405
        statuses = {
            "/webhook": 404,
            "/docs": 404,
            "/runs/gone": 404,
            "/?verdict=x": 400,
            "/?before=x": 400,
            "/?before=0001-01-01T00:00:00%2B10:00": 400,
            "/runs/%00": 400,
        }
        for path, status in statuses.items():
            answer = client.get(path)
            assert answer.status_code == status
            assert "default-src 'none'" in answer.headers["content-security-policy"]
        assert client.get(f"/runs/{run.id}.json").json() == results.blocked().model_dump(mode="json")


def test_a_taken_port_stops_the_board_and_not_the_app(board, database, tmp_path, capsys):
    taken = BoardSettings(port=urlsplit(board()).port, token=TOKEN)
    with pytest.raises(CujoError, match="Cannot listen"), running_board(taken, database):
        pass
    with serving_board(Settings(home=tmp_path, board=taken), database):
        assert "going on without the board" in "".join(capsys.readouterr())
