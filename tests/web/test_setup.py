import subprocess
from urllib.parse import urljoin

import pytest

from cujo_service.errors import CujoError
from cujo_service.github.app import App
from cujo_service.github.events import EVENTS
from cujo_service.service.setup import Wish, proposed_name
from cujo_service.settings import load_settings
from tests.service.harness import CUJO, installed_app
from tests.standins.github import GRANTED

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


@pytest.mark.parametrize("url", ["cujo.example.invalid", "http://cujo.example.invalid", "https://", "https://["])
def test_the_webhook_needs_https(url):
    with pytest.raises(CujoError, match="https address"):
        _ = Wish(url, "Cujo", None, public=False).webhook_url


def test_the_proposed_name_fits_githubs_limit():
    assert proposed_name("https://cujo.shop.example/", None) == "Cujo for shop-example"
    assert len(proposed_name("https://a.example", "o" * 39)) == 34
