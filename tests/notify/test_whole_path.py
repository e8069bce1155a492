"""From a pull request to Discord, the webhook and the board, through a real `cujo serve`."""

import json
import subprocess
import sys
from functools import partial

import httpx
import pytest

from tests.repos import BROKEN_ROUNDING
from tests.service.harness import PATIENCE, installed_app
from tests.service.samples import run_of
from tests.standins.discord import MAINTAINERS, ON_CALL, SERVER

pytestmark = pytest.mark.sandbox

ALERTS = 77  # the webhook's channel
BOARD_TOKEN = "the-board-token-for-tests"

get = partial(httpx.get, timeout=PATIENCE)  # the first page compiles the templates, which a busy machine does slowly


def titles(cards):
    return [message.card["title"].partition(":")[0] for message in cards]


def postponed(process):
    return [line for line in process.logged("job postponed") if line["job"] == "tell"]


def test_an_outage_and_a_crash_lose_no_card_and_delay_no_review(tmp_path, discord, receiver):
    variables = {
        "CUJO_DISCORD_API_URL": discord.api_url,
        "CUJO_DISCORD_WEBHOOK_URL": discord.add_webhook(ALERTS),
        "CUJO_DISCORD_PING_ROLE": str(ON_CALL),
        "CUJO_DISCORD_BOT_TOKEN": discord.bot_token,
        "CUJO_DISCORD_SERVERS": json.dumps([{"id": SERVER, "repositories": ["octo/*"], "roles": [MAINTAINERS]}]),
        "CUJO_WEBHOOK_URL": receiver.url,
        "CUJO_WEBHOOK_SECRET": "signing-key-for-tests",
        "CUJO_BOARD_TOKEN": BOARD_TOKEN,
        "CUJO_TELEMETRY_LOG_LEVEL": "debug",
    }
    with installed_app(tmp_path, **variables) as app:
        first = app.serve()
        assert "will hear of trouble" in discord.command("watch", repository="octo/*", only_trouble=True).reply
        repository = app.repository(BROKEN_ROUNDING)
        fetch = app.github.hang("POST .*git-upload-pack")
        pull = repository.open_pull()
        app.wait(lambda: fetch.reached.is_set() and titles(discord.cards(ALERTS)) == ["Running"])

        discord.down = True
        app.github.heal()
        assert app.concluded(pull)["conclusion"] == "failure"
        app.wait(lambda: pull.reviews and postponed(first))
        first.kill()
        discord.down = False
        second = app.serve()
        app.settle()
        assert (titles(discord.cards(ALERTS)), titles(discord.cards())) == (["Blocked"], ["Blocked"])
        assert "test-regression" in json.dumps(discord.cards()[0].card)
        assert discord.pings == [ON_CALL]

        reply = discord.command("rescan", repository=repository.name, pr=1).reply
        run = run_of(app, app.concluded(pull, 2))
        app.settle()
        assert run.id in reply
        assert (run.requested_by, run.use_cache, run.verdict) == ("discord:member7", False, "block")
        assert "no branch named" in discord.command("rescan", repository=repository.name, branch="gone").reply
        assert len({json.loads(body)["delivery"] for _, _, body in receiver.posts}) == 2

        board = second.logged("board listening")[0]["url"]
        assert 'cujo_runs_total{outcome="block"} 2.0' in get(f"{board}/metrics").text
        bearer = {"Authorization": f"Bearer {BOARD_TOKEN}"}
        assert "test_rounds" in get(f"{board}/runs/{run.id}", headers=bearer).text
        for address in (f"{app.url}/metrics", f"{app.url}/runs/{run.id}", f"{board}/webhook"):
            assert get(address, headers=bearer).status_code == 404

    assert postponed(first)[0]["run_id"] == pull.checks[0]["external_id"]
    written = b"".join(path.read_bytes() for path in [*tmp_path.glob("*.log"), *app.home.glob("cujo.sqlite*")])
    for secret in (variables["CUJO_DISCORD_WEBHOOK_URL"][-60:], discord.bot_token, variables["CUJO_WEBHOOK_SECRET"]):
        assert secret.encode() not in written


def test_discord_py_is_not_imported_until_it_is_needed():
    program = "import sys, cujo_service.service.serve; sys.exit('discord' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0
