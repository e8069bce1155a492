"""The model inside the real service, on the demo's pull request."""

import json
from threading import Event

import pytest

from cujo_service.review.model.budget import estimate_tokens
from demo.__main__ import PULL_REQUEST
from tests.service.harness import installed_app
from tests.standins.anthropic import HANG, KEY, call, running_messages, turn

pytestmark = pytest.mark.sandbox

PROBE = {
    "expectation": "Head truncates where base rounds.",
    "succeeds_on_base": True,
    "succeeds_on_head": False,
    "script": "python -c 'from parcel import grams; assert grams(0.0016) == 2, grams(0.0016)'",
}
FIX = {"path": "parcel.py", "old": "int(kilos", "new": "round(kilos"}


@pytest.fixture(scope="module")
def model():
    with running_messages() as messages:
        yield messages


@pytest.fixture(scope="module")
def app(model, tmp_path_factory):
    variables = {"CUJO_MODEL_API_KEY": KEY, "CUJO_MODEL_BASE_URL": model.url, "CUJO_MODEL_QUESTIONS_PER_HOUR": "1"}
    with installed_app(tmp_path_factory.mktemp("app"), **variables) as app:
        app.serve()
        yield app


def thorough_review(model):
    yield turn(call("list_findings"), call("read_diff"))
    findings = [json.loads(line) for line in model.results()[0][1].splitlines()[1:]]
    evidence = [name for finding in findings for name in finding.get("evidence", ())]
    files = [call("read_file", path=path) for path in ("parcel.py", "tests/test_parcel.py")]
    yield turn(call("get_evidence", ids=evidence[:10]), *files, call("read_file", path="parcel.py", side="base"))
    yield turn(call("run_probe", probes=[PROBE]), call("propose_fix", reason="Round again.", replacements=[FIX]))
    yield turn(call("propose_note", section="review_notes", text="Weights round to the nearest gram."))
    finding = {"title": "Light parcels lose a gram", "severity": "warn", "explanation": "`int` truncates."}
    yield turn(call("post_review", summary="It no longer rounds.", findings=[{**finding, "evidence": ["p1"]}]))


def ask(app, pull, text, by):
    before = len(pull.replies)
    pull.comment(text, by=by)
    return app.wait(lambda: pull.replies[before:])[0]


def test_a_review_with_every_tool_takes_few_tokens_and_is_followed_up_in_comments(app, model):
    model.play(thorough_review(model))
    pull = app.repository(PULL_REQUEST).open_pull()
    [review] = app.wait(lambda: pull.reviews)
    assert not any(is_error for is_error, _ in model.results())
    assert review["event"] == "REQUEST_CHANGES"
    assert all(text in review["body"] for text in ("decoy-read", "test-regression", "It no longer rounds."))
    assert "```suggestion\n    return round(kilos * 1000)\n```" in review["comments"][-1]["body"]
    assert "Weigh parcels faster" in model.requests[0]["messages"][0]["content"]
    sent = [estimate_tokens(request) for request in model.requests]
    print(f"The demo's pull request: {sent[-1]:,} tokens in the last request, {sum(sent):,} in all")
    assert sent[-1] < 20_000

    model.play([turn("It truncates, @octo.")])
    assert "write access" in ask(app, pull, "@cujo why?", by="stranger")
    assert "It truncates, `@octo`." in ask(app, pull, "/cujo ask Tell me\nwhy?", by="writer")
    assert "Tell me\\nwhy?" in model.requests[-1]["messages"][0]["content"]
    assert "for the hour" in ask(app, pull, f"@{app.github.slug} and why else?", by="writer")

    assert "admin or maintain" in ask(app, pull, "/cujo playbook approve 1", by="writer")
    assert "nearest gram" in ask(app, pull, "/cujo playbook", by="maintainer")
    assert "now version 1" in ask(app, pull, "/cujo playbook approve 1", by="maintainer")
    assert "`rollback VERSION`" in ask(app, pull, "/cujo playbook rollback soon", by="maintainer")


def test_the_check_does_not_wait_for_the_model_and_a_push_stops_it(app, model):
    asked = Event()

    def script():
        asked.set()
        yield HANG
        yield turn("No.", stop_reason="refusal")

    model.play(script())
    pull = app.repository(PULL_REQUEST).open_pull()
    app.wait(asked.is_set)
    assert ([check["conclusion"] for check in pull.checks], pull.reviews) == (["failure"], [])
    pull.push({"README.md": "Lighter parcels.\n"})
    [review] = app.wait(lambda: pull.reviews)
    assert review["commit_id"] == pull.checks[-1]["head_sha"]
    assert "decoy-read" in review["body"]
    assert "From the model" not in review["body"]
