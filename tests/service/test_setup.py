import html
import re
import subprocess

import httpx
import pytest

from cujo_service.errors import CujoError
from cujo_service.github.app import App
from cujo_service.github.events import EVENTS
from cujo_service.service.setup import Wish
from cujo_service.settings import load_settings
from tests.service.harness import CUJO, installed_app
from tests.standins.github import GRANTED

UNSET = dict.fromkeys(("CUJO_GITHUB_APP_ID", "CUJO_GITHUB_PRIVATE_KEY_FILE", "CUJO_GITHUB_WEBHOOK_SECRET"), "")


def test_setup_registers_an_app_that_every_command_then_finds(tmp_path):
    command = [*CUJO, "setup", "--url", "https://cujo.example.invalid/", "--org", "octo", "--port", "0"]
    with (
        installed_app(tmp_path, enterprise=True, **UNSET) as app,
        httpx.Client(trust_env=False, follow_redirects=True, timeout=60) as browser,
        subprocess.Popen(command, env=app.environment, stdout=subprocess.PIPE, text=True) as setup,
    ):
        try:
            page = browser.get(setup.stdout.readline().split()[-1])
            action, manifest = map(html.unescape, re.search(r'action="(.*?)".*value="(.*?)"', page.text).groups())
            assert action.startswith(f"{app.github.url}/organizations/octo/settings/apps/new?state=")
            assert browser.get(page.url.join("/registered?code=theirs&state=guess")).status_code == 403
            assert "Install the App" in browser.post(action, data={"manifest": manifest}).text
            printed = setup.communicate()[0]
        finally:
            setup.kill()
        assert setup.returncode == 0
        assert "/installations/new" in printed

        registered = app.github.registered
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
