import subprocess
from contextlib import contextmanager
from dataclasses import replace
from urllib.parse import urljoin

import pytest
from playwright.sync_api import expect

from cujo_service.errors import CujoError
from cujo_service.github.app import App
from cujo_service.github.events import EVENTS
from cujo_service.service.setup import Wish, proposed_name
from cujo_service.settings import load_settings, secrets
from tests.service.harness import CUJO, installed_app
from tests.standins.github import GRANTED
from tests.web.phones import PHONE, too_small_to_tap

UNSET = dict.fromkeys(("CUJO_GITHUB_APP_ID", "CUJO_GITHUB_PRIVATE_KEY_FILE", "CUJO_GITHUB_WEBHOOK_SECRET"), "")


def test_setup_registers_an_app_that_every_command_then_finds(tmp_path, page):
    command = [*CUJO, "setup", "--url", "https://cujo.example.invalid/", "--org", "octo", "--port", "0"]
    with (
        installed_app(tmp_path, enterprise=True, **UNSET) as app,
        subprocess.Popen(command, env=app.environment, stdout=subprocess.PIPE, text=True) as setup,
    ):
        try:
            page.goto(start := setup.stdout.readline().split()[-1])
            assert page.evaluate("getComputedStyle(document.querySelector('main')).borderRadius") == "8px"
            action = page.get_attribute("form", "action")
            assert action.startswith(f"{app.github.url}/organizations/octo/settings/apps/new?state=")
            assert page.goto(urljoin(start, "/registered?code=theirs&state=guess")).status == 403
            page.go_back()
            page.click("text=Register the App on GitHub")
            assert page.get_attribute("text=Install the App", "href").endswith("/installations/new")
            printed = setup.communicate()[0]
        finally:
            setup.kill()
        assert setup.returncode == 0
        assert "/installations/new" in printed

        registered = app.github.registered
        assert registered["name"] == "Cujo for octo"
        assert registered["hook_attributes"]["url"] == "https://cujo.example.invalid/webhook"
        assert (registered["default_permissions"], registered["public"]) == (GRANTED, False)
        assert set(registered["default_events"]) == {name for name in EVENTS if not name.startswith("installation")}
        assert {path.stat().st_mode & 0o077 for path in [app.home / "secrets", *app.home.glob("secrets/*")]} == {0}

        github = load_settings({"CUJO_HOME": str(app.home)}).github
        assert (github.api_url, github.webhook_secret.get_secret_value()) == (app.github.api_url, app.github.secret)
        assert App(github).find(app.repository().name).installation_id == app.github.installation_id
        assert "--replace" in app.cli(*command[len(CUJO) :]).stderr


@contextmanager
def setting_up(app, *options, **variables):
    """Runs `cujo setup` until the block ends, and gives the link that it prints."""
    command = [*CUJO, "setup", "--url", "https://cujo.example.invalid", "--port", "0", *options]
    with subprocess.Popen(command, env=app.environment | variables, stdout=subprocess.PIPE, text=True) as setup:
        try:
            yield setup.stdout.readline().split()[-1]
        finally:
            setup.terminate()


def test_a_replacement_that_is_abandoned_leaves_the_working_app_as_it_was(tmp_path):
    working = {"CUJO_GITHUB_API_URL": "https://working.invalid/api/v3", "CUJO_GITHUB_PRIVATE_KEY": "its key"}
    with installed_app(tmp_path, **UNSET) as app:
        secrets.store(app.home, working)
        with setting_up(app, "--replace") as link:
            assert link.startswith("http://127.0.0.1:")
        assert {path.name: path.read_text() for path in app.home.glob("secrets/*")} == working


def test_the_pages_explain_a_public_app_and_githubs_refusals_in_words(tmp_path, page):
    page.set_viewport_size(PHONE)
    main = page.locator("main")
    with installed_app(tmp_path, **UNSET) as app, setting_up(app, "--public") as link:
        page.goto(urljoin(link, "/"))
        expect(main).to_contain_text("Open the whole link")
        page.goto(link)
        expect(main).to_contain_text("any account on GitHub can install it")
        assert too_small_to_tap(page) == []
        app.github.fail("POST .*/conversions", 503)
        app.github.fail("POST .*/conversions", 404)
        page.click("text=Register the App on GitHub")
        for advice in ("Reload this page", "delete it there"):
            expect(main).to_contain_text(advice)
            assert "{" not in main.inner_text()
            page.reload()
        expect(page.locator("h1")).to_have_text("Registered")


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"url": "cujo.example.invalid"}, "https address"),
        ({"url": "http://cujo.example.invalid"}, "https address"),
        ({"url": "https://"}, "https address"),
        ({"url": "https://["}, "https address"),
        ({"url": "https://cujo example.invalid"}, "https address"),
        ({"url": "https://cujo.example.invalid/?team=1"}, "without a login"),
        ({"url": "https://cujo.example.invalid#top"}, "without a login"),
        ({"url": "https://me:secret@cujo.example.invalid"}, "without a login"),
        ({"name": "n" * 35}, "1 to 34 characters"),
        ({"name": " "}, "1 to 34 characters"),
        ({"organisation": "Octo Inc."}, "--org"),
    ],
)
def test_what_github_would_refuse_is_refused_before_a_browser_opens(wrong, message):
    right = Wish(" https://cujo.example.invalid/hooks/ ", "n" * 34, "octo", public=False)
    assert right.webhook_url == "https://cujo.example.invalid/hooks/webhook"
    with pytest.raises(CujoError, match=message):
        replace(right, **wrong)


def test_the_proposed_name_fits_githubs_limit():
    assert proposed_name("https://cujo.shop.example/", None) == "Cujo for shop-example"
    assert len(proposed_name("https://a.example", "o" * 39)) == 34
