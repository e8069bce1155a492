"""`cujo notify test`, and the settings that it checks."""

import json
import os
import subprocess

import pytest

from cujo_service.errors import CujoError
from cujo_service.settings import load_settings
from cujo_service.settings.notify import WebhookAddress
from tests.service.harness import CUJO
from tests.standins.discord import SERVER

pytestmark = pytest.mark.slow

HOOK = "https://discord.com/api/webhooks/12/" + "t" * 68


def notify_test(home, **variables):
    command = [*CUJO, "notify", "test"]
    environment = os.environ | {"CUJO_HOME": str(home), **variables}
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)


def test_each_recipient_is_tried_and_no_secret_is_printed(tmp_path, discord, receiver):
    good, deleted = discord.add_webhook(), discord.add_webhook()
    discord.webhooks.popitem()
    done = notify_test(
        tmp_path,
        CUJO_TELEMETRY_LOG_LEVEL="DEBUG",
        CUJO_DISCORD_API_URL=discord.api_url,
        CUJO_DISCORD_WEBHOOK_URL=good,
        CUJO_DISCORD_PING_ROLE="5",
        CUJO_DISCORD_CHANNELS=json.dumps([{"webhook_url": deleted}]),
        CUJO_DISCORD_BOT_TOKEN=discord.bot_token,
        CUJO_DISCORD_SERVERS=json.dumps([{"id": n, "repositories": ["*"], "users": [7]} for n in (SERVER, 9)]),
        CUJO_WEBHOOK_URL=receiver.url,
        CUJO_WEBHOOK_SECRET="signing-key-for-tests",
        CUJO_TELEMETRY_OTLP_URL=receiver.url,
    )
    assert done.returncode == 1
    assert [line.split()[0] for line in done.stdout.splitlines()] == ["ok", "FAILED", "ok", "FAILED", "ok", "ok"]
    assert "not in this server" in done.stdout
    assert "Unknown Webhook" in done.stdout
    assert [len(message.versions) for message in discord.cards()] == [2]
    assert (discord.pings, len(receiver.posts)) == ([], 2)
    for secret in (good[-60:], deleted[-60:], discord.bot_token):
        assert secret not in done.stdout + done.stderr


def test_an_address_that_is_not_discords_fails_alone(tmp_path, discord, receiver):
    done = notify_test(
        tmp_path,
        CUJO_DISCORD_API_URL=receiver.url,
        CUJO_DISCORD_WEBHOOK_URL=discord.add_webhook(),
        CUJO_TELEMETRY_OTLP_URL=receiver.url,
    )
    assert (done.returncode, [line.split()[0] for line in done.stdout.splitlines()]) == (1, ["FAILED", "ok"])


def test_having_no_recipient_is_a_wrong_set_up(tmp_path):
    done = notify_test(tmp_path)
    assert done.returncode == 2
    assert "CUJO_DISCORD_WEBHOOK_URL" in done.stderr


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({"DISCORD_WEBHOOK_URL": "https://discord.com/channels/1/2"}, "Copy Webhook URL"),
        ({"DISCORD_WEBHOOK_URL": HOOK.replace("discord.com", "discord.com.invalid")}, "not Discord's"),
        ({"DISCORD_BOT_TOKEN": "t" * 68}, "discord.servers"),
        ({"DISCORD_SERVERS": '[{"id": 1, "repositories": ["octo/parcel"]}]'}, "users or the roles"),
        ({"DISCORD_SERVERS": '[{"id": 1, "repositories": ["parcel"], "users": [1]}]'}, "owner/name"),
        ({"DISCORD_SERVERS": '[{"id": 1, "repositories": [], "users": [1]}]'}, "at least 1"),
        ({"WEBHOOK_URL": "https://hooks.invalid/" + "t" * 68}, "needs a secret"),
        ({"WEBHOOK_URL": "http://hooks.invalid/" + "t" * 68, "WEBHOOK_SECRET": "s"}, "https://"),
        ({"TELEMETRY_OTLP_URL": "https://traces.invalid"}, "otlp_hosts"),
        ({"TELEMETRY_OTLP_URL": "https://localhost@traces.invalid"}, "otlp_hosts"),
        ({"TELEMETRY_OTLP_URL": "http://traces.invalid", "TELEMETRY_OTLP_HOSTS": "traces.invalid"}, "https://"),
        ({"BOARD_HOST": "0.0.0.0", "BOARD_TOKEN": "t" * 68}, "expose"),
        ({"BOARD_URL": "https://board.invalid"}, "expose"),
        ({"BOARD_TOKEN": "short"}, "16 characters"),
    ],
)
def test_a_wrong_setting_is_named_and_not_quoted(tmp_path, variables, cause):
    with pytest.raises(CujoError, match=cause) as error:
        load_settings({f"CUJO_{name}": value for name, value in (variables | {"HOME": str(tmp_path)}).items()})
    assert "t" * 68 not in str(error.value)


@pytest.mark.parametrize(
    "url", [HOOK, f" {HOOK}/\r\n", HOOK.replace("discord", "PTB.discordapp"), HOOK.replace("api/", "api/v10/")]
)
def test_a_webhook_url_is_taken_as_people_paste_it(tmp_path, url):
    settings = load_settings({"CUJO_HOME": str(tmp_path), "CUJO_DISCORD_WEBHOOK_URL": url})
    assert WebhookAddress.parse(settings.discord.webhook_url)[1:] == (12, "t" * 68, None)
