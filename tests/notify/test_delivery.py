import hashlib
import hmac
import json

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from cujo_service.notify.delivery import deliver
from cujo_service.notify.errors import DeliveryError
from cujo_service.notify.recipients import recipients
from cujo_service.store.notifications import Watch
from cujo_service.store.runs import Run, RunState
from tests.audit_log import audited
from tests.notify.support import accept, add_run, advance
from tests.standins.discord import CHANNEL, ON_CALL, SERVER
from tests.web import results

SECRET = "signing-key-for-tests"


def tell_all(db, settings, run):
    with db.read() as session:
        names = recipients(session, settings, session.get(Run, run.id))
    return [deliver(db, settings, run.id, name) for name in names]


def bot_settings(configure, discord, repositories=("octo/*",)):
    server = {"id": SERVER, "repositories": repositories, "users": [7], "ping_role": ON_CALL}
    return configure(bot_token=discord.bot_token, servers=[server])


def watch(db, repository="octo/parcel", channel=CHANNEL):
    with db.begin() as session:
        session.add(Watch(channel_id=channel, repository=repository, server_id=SERVER, only_trouble=False))


@pytest.fixture(params=["webhook", "bot"])
def settings(request, configure, discord, database):
    if request.param == "webhook":
        return configure(webhook_url=discord.add_webhook(), ping_role=ON_CALL)
    watch(database)
    return bot_settings(configure, discord)


def test_one_card_follows_the_run_and_a_block_pings_once(database, settings, discord):
    run = add_run(database, pull_number=None, branch="@everyone<@&5>", title="@here <@7>")
    tell_all(database, settings, run)
    advance(database, run)
    tell_all(database, settings, run)
    assert discord.pings == []
    advance(database, run, results.blocked())
    assert tell_all(database, settings, run) == [True]
    assert tell_all(database, settings, run) == [False]
    accept(database, run, "mona", "ours")
    tell_all(database, settings, run)

    (message,) = discord.cards()
    titles = [version["embeds"][0]["title"].partition(":")[0] for version in message.versions]
    assert titles == ["Queued", "Running", "Blocked", "Blocked"]
    assert "Accepted on GitHub by mona" in json.dumps(message.card)
    assert [version["allowed_mentions"] for version in message.versions] == [{"parse": []}] * 4
    assert discord.pings == [ON_CALL]
    assert [row["details"]["sent"] for row in audited(database)] == ["card", "card", "card", "ping", "card"]


def test_a_rate_limit_or_an_outage_loses_no_card(database, settings, discord):
    run = add_run(database)
    discord.faults = [429, 429]
    tell_all(database, settings, run)
    advance(database, run, results.blocked())
    discord.down = True
    with pytest.raises(DeliveryError) as outage:
        tell_all(database, settings, run)
    assert not outage.value.is_final
    discord.down, discord.faults = False, [429] * 5
    with pytest.raises(DeliveryError) as limit:
        tell_all(database, settings, run)
    assert (limit.value.is_final, limit.value.wait) == (False, 1)
    tell_all(database, settings, run)
    assert [message.card["title"][:7] for message in discord.cards()] == ["Blocked"]
    assert discord.pings == [ON_CALL]


def test_a_deleted_card_is_posted_again(database, settings, discord):
    run = add_run(database)
    tell_all(database, settings, run)
    discord.messages.clear()
    advance(database, run, results.result())
    tell_all(database, settings, run)
    assert [message.card["title"][:6] for message in discord.cards()] == ["Passed"]


def test_the_bot_repeats_nothing_when_an_answer_is_lost(database, configure, discord):
    settings, run = bot_settings(configure, discord), add_run(database)
    watch(database)
    discord.faults = ["lost"]
    with pytest.raises(DeliveryError):
        tell_all(database, settings, run)
    advance(database, run, results.blocked())
    discord.faults = [None, None, "lost"]  # the card again, its edit, the ping
    with pytest.raises(DeliveryError):
        tell_all(database, settings, run)
    tell_all(database, settings, run)
    assert [message.card["title"][:7] for message in discord.cards()] == ["Blocked"]
    assert discord.pings == [ON_CALL]


def test_a_deleted_webhook_or_channel_is_not_called_again(database, settings, discord):
    discord.webhooks.clear()
    discord.channels.clear()
    with pytest.raises(DeliveryError) as refusal:
        tell_all(database, settings, add_run(database))
    assert refusal.value.is_final
    calls = len(discord.requests)
    assert not any(tell_all(database, settings, add_run(database)))
    assert len(discord.requests) == calls


def test_each_channel_hears_only_what_it_was_given(database, configure, discord):
    channels = [
        {"webhook_url": discord.add_webhook(1), "only_trouble": True},
        {"webhook_url": discord.add_webhook(2), "repositories": ["Octo/Other"]},
        {"webhook_url": discord.add_webhook(3) + "?thread_id=4", "repositories": ["octo/*"]},
    ]
    settings = configure(channels=channels)
    for run in [
        add_run(database, title="queued"),
        add_run(database, results.result(), title="clean", repository="octo/other"),
        add_run(database, results.result("inconclusive"), title="blind", repository="octopus/parcel"),
        add_run(database, state=RunState.FAILED, title="broken", repository="mona/parcel"),
    ]:
        tell_all(database, settings, run)
    heard = {n: [message.card["description"].split()[0] for message in discord.cards(n)] for n in (1, 2, 3, 4)}
    assert heard == {1: ["blind", "broken"], 2: ["clean"], 3: [], 4: ["queued", "clean"]}


def test_a_channel_that_is_listed_twice_gets_one_card_and_keeps_its_ping(database, configure, discord):
    url = discord.add_webhook()
    settings = configure(webhook_url=url, ping_role=ON_CALL, channels=[{"webhook_url": url}])
    tell_all(database, settings, add_run(database, results.blocked()))
    assert (len(discord.cards()), discord.pings) == (1, [ON_CALL])


def test_a_watch_lapses_when_the_operator_unties_its_repository(database, configure, discord):
    watch(database)
    watch(database, "octo/*")
    assert tell_all(database, bot_settings(configure, discord), add_run(database)) == [True]
    untied = bot_settings(configure, discord, ["octo/other"])
    assert not deliver(database, untied, add_run(database).id, f"discord channel {CHANNEL}")
    assert len(discord.cards()) == 1


def test_the_webhook_gets_the_ended_run_once_and_signed(database, configure, receiver):
    settings, run = configure({"webhook": {"url": f"{receiver.url}/in", "secret": SECRET}}), add_run(database)
    assert tell_all(database, settings, run) == []
    advance(database, run, results.blocked())
    receiver.answers = [(503, {"Retry-After": "9"})]
    with pytest.raises(DeliveryError) as outage:
        tell_all(database, settings, run)
    assert (outage.value.is_final, outage.value.wait) == (False, 9)
    assert tell_all(database, settings, run) + tell_all(database, settings, run) == [True, False]

    _, (path, headers, body) = receiver.posts
    assert headers["X-Cujo-Signature-256"] == "sha256=" + hmac.new(SECRET.encode(), body, hashlib.sha256).hexdigest()
    assert (path, headers["X-Cujo-Event"], headers["X-Cujo-Delivery"]) == ("/in", "run.finished", run.id)
    event = json.loads(body)
    assert event["result"] == results.blocked().model_dump(mode="json")
    assert (event["delivery"], event["run"]["repository"], event["run"]["verdict"]) == (run.id, "octo/parcel", "block")


def test_the_collector_gets_a_trace_of_turns_and_steps(database, configure, receiver):
    settings = configure({"telemetry": {"otlp_url": receiver.url, "otlp_token": SECRET}})
    tell_all(database, settings, add_run(database, results.blocked()))
    ((path, headers, body),) = receiver.posts
    assert (path, headers["Authorization"]) == ("/v1/traces", f"Bearer {SECRET}")
    spans = ExportTraceServiceRequest.FromString(body).resource_spans[0].scope_spans[0].spans
    names = {span.span_id: span.name for span in spans}
    assert [(names.get(span.parent_span_id), span.name) for span in spans] == [
        (None, "run"),
        ("run", "base"),
        ("base", "install"),
        ("run", "head"),
        ("head", "install"),
        ("head", "test"),
    ]
    assert spans[-1].end_time_unix_nano - spans[-1].start_time_unix_nano == pytest.approx(2e9)
    assert b"credentials" not in body
    assert b"Trim labels" not in body


@pytest.mark.parametrize("section", ["webhook", "telemetry"])
def test_a_redirect_is_not_followed(database, configure, receiver, section):
    options = {"webhook": {"url": receiver.url, "secret": SECRET}, "telemetry": {"otlp_url": receiver.url}}
    receiver.answers = [(307, {"Location": f"{receiver.url}/elsewhere"})]
    with pytest.raises(DeliveryError, match="redirects are not followed"):
        tell_all(database, configure({section: options[section]}), add_run(database, results.result()))
    assert len(receiver.posts) == 1
