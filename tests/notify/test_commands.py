"""Slash commands, from the stand-in's gateway through the real client. A rescan is in tests/service."""

import time
from contextlib import contextmanager

import pytest
from sqlalchemy import select

from cujo_service.notify.commands import MAX_STATUS_RUNS
from cujo_service.service.commands.discord_bot import serving_bot
from cujo_service.service.context import Service
from cujo_service.store.notifications import Watch
from cujo_service.store.runs import RunKind
from tests.audit_log import audited
from tests.notify.support import add_run
from tests.standins.discord import CHANNEL, MAINTAINERS, ON_CALL, SERVER
from tests.web import results


@pytest.fixture
def bot(configure, discord, database):
    @contextmanager
    def running(repositories=("octo/*", "mona/tools")):
        uninvited = {"id": 5, "repositories": ["secret/*"], "users": [7]}
        server = {"id": SERVER, "repositories": repositories, "roles": [MAINTAINERS], "users": [42]}
        settings = configure(bot_token=discord.bot_token, servers=[uninvited, server])
        with Service.open(settings) as service, serving_bot(service):
            yield

    return running


def watches(db):
    with db.read() as session:
        return [(row.channel_id, row.repository, row.only_trouble) for row in session.scalars(select(Watch))]


def test_status_shows_only_tied_repositories_and_only_to_the_caller(bot, discord, database):
    blocked = add_run(database, results.blocked(), title="@everyone see evil.invalid")
    other = add_run(database, pull_number=8)
    hidden = [add_run(database, repository=name) for name in ("secret/plans", "octopus/ink", "mona/diary")]
    hidden.append(add_run(database, kind=RunKind.LOCAL, repository="octo/a-folder"))
    with bot():
        everything, one = discord.command("status"), discord.command("status", repository="Octo/Parcel", pr=7)
    assert [run.id in everything.reply for run in (blocked, other, *hidden)] == [True, True, False, False, False, False]
    assert one.reply.startswith("**Blocked")
    assert other.id not in one.reply
    assert "evil.invalid" not in one.reply
    assert (one.ephemeral, discord.pings) == (True, [])
    (group,) = discord.commands[SERVER]
    assert {command["name"] for command in group["options"]} == {"status", "rescan", "watch", "unwatch"}


def test_the_longest_status_fits_a_message(bot, discord, database):
    for _ in range(10):
        add_run(database, results.result("warn"), pull_number=None, **dict.fromkeys(["branch", "title"], "🐕" * 255))
    with bot():
        assert discord.command("status").reply.count("Passed with warnings") == MAX_STATUS_RUNS


def test_watch_and_unwatch(bot, discord, database):
    with bot():
        assert "Embed Links" in discord.command("watch", repository="octo/parcel", permissions=0).reply
        assert watches(database) == []
        discord.command("watch", repository="octo/parcel")
        discord.command("watch", repository="OCTO/parcel", only_trouble=True, member=42, roles=())
        assert watches(database) == [(CHANNEL, "octo/parcel", True)]
        assert "It watches octo/parcel" in discord.command("unwatch", repository="octo/other").reply
        discord.command("unwatch", repository="octo/parcel")
    assert watches(database) == []
    rows = [(row["action"], row["principal"]["id"], row["details"]["command"]) for row in audited(database)]
    assert rows == [
        ("refusal", "7", "watch"),
        ("command", "7", "watch"),
        ("command", "42", "watch"),
        ("refusal", "7", "unwatch"),
        ("command", "7", "unwatch"),
    ]


def test_each_refusal_is_answered_and_audited(bot, discord, database):
    add_run(database, repository="secret/plans")
    strangers = [({"roles": [ON_CALL]}, "may not"), ({"server": 9, "member": 42}, "no commands here")]
    tries = [
        (command, {"repository": "octo/parcel", **caller}, cause)
        for command in ("status", "rescan", "watch", "unwatch")
        for caller, cause in strangers
    ]
    tries += [
        (command, {"repository": name}, cause)
        for command in ("status", "rescan", "watch")
        for name, cause in [("secret/plans", "not tied"), ("*", "not tied"), ("octo/../secret/plans", "owner/name")]
    ]
    tries += [("rescan", {"repository": "octo/*"}, "one repository")]
    with bot():
        for command, options, cause in tries:
            assert cause in discord.command(command, **options).reply
    assert watches(database) == []
    rows = audited(database)
    assert [(row["action"], row["principal"]["kind"]) for row in rows] == [("refusal", "discord")] * len(tries)


def test_the_bot_comes_up_when_discord_does(bot, discord):
    discord.down = True
    with bot():
        while not discord.requests:
            time.sleep(0.01)
        discord.down = False
        assert discord.command("status").reply == "No runs yet."
