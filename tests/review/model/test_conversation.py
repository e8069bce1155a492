"""The real SDK against the stand-in: the loop, its budgets, and every way in which it can fail."""

import json
import socket
from itertools import repeat
from threading import Event

import anthropic
import pytest

from cujo_service.errors import CancelledError, CujoError
from cujo_service.review.model import prompt
from cujo_service.review.model.budget import MAX_REPLY_TOKENS, estimate_tokens
from cujo_service.review.render import review_body
from cujo_service.store.runs import Run
from tests.audit_log import audited
from tests.repos import UNITTEST_PROJECT, make_repo
from tests.review.cases import BLOCKED, RUN_ID, Outbox, subject_of
from tests.standins.anthropic import HANG, KEY, LOST, Raw, call, turn

READ = turn(call("list_findings"), call("read_diff"))
POST = turn(call("post_review", summary="It truncates."))
WARNING = {"title": "Untested", "severity": "warn", "explanation": "No test covers it.", "evidence": ["e1"]}


def test_a_review_is_posted_charged_and_logged(review, model, database):
    finding = {**WARNING, "path": "parcel.py", "line": 1}
    off_the_diff = {**WARNING, "path": "README.md", "line": 1}
    post = turn(call("post_review", summary="It truncates.", findings=[finding, off_the_diff]))
    outcome, [posted] = review([Raw(529), READ, post])
    assert "> It truncates." in posted.body
    assert [(comment.path, comment.line) for comment in posted.comments] == [("parcel.py", 2), ("parcel.py", 1)]
    assert posted.comments[1].body.startswith("**The model's warning:** Untested")
    assert "+    return int(kilos * 1000)" in model.results()[1][1]
    assert all(request["cache_control"] == {"type": "ephemeral"} for request in model.requests)
    assert json.loads(model.requests[0]["messages"][0]["content"])["commit_messages"] == "Change"
    with database.read() as session:
        assert session.get(Run, RUN_ID).tokens == outcome.tokens == model.billed
    calls = [
        (row["details"]["tool"], row["principal"]["kind"], row["run_id"]) for row in audited(database, "tool_call")
    ]
    assert calls == [(tool, "model", RUN_ID) for tool in ("list_findings", "read_diff", "post_review")]


@pytest.mark.parametrize(
    ("script", "settings", "reason"),
    [
        ([turn("No.", stop_reason="refusal")], {}, "refusal"),
        (repeat(turn(call("post_review", summary="Cut"), stop_reason="max_tokens")), {}, "MAX_REPLY_TOKENS"),
        (repeat(turn(stop_reason="schema_enforcement_failed")), {}, "schema"),
        (repeat(turn(content=[])), {}, "empty"),
        ([turn(stop_reason="model_context_window_exceeded")], {}, "context_window"),
        ([turn("Looks fine."), turn("Really.")], {}, "did not post"),
        ([Raw(200, b"<html>")], {}, "not a message"),
        ([Raw(200, b"[]")], {}, "not a message"),
        ([Raw(200, b"{}")], {}, "not a message"),
        ([turn(content=[{"type": "tool_use"}])], {}, "not a message"),
        (repeat(Raw(500)), {}, "answered 500"),
        ([], {"api_key": "wrong"}, "answered 401; check CUJO_MODEL_API_KEY"),
        ([HANG], {"max_seconds": 1}, "budget of time"),
        (repeat(READ), {"max_tokens": 20_000}, "budget of tokens"),
        ([], {"daily_tokens": 5_000}, "daily cap"),
    ],
)
def test_on_any_failure_the_rules_review_is_posted(review, blocked, script, settings, reason, caplog):
    outcome, [posted] = review(script, **settings)
    assert reason in outcome.shortfall
    assert outcome.shortfall in caplog.text
    assert (posted.event, posted.body) == ("REQUEST_CHANGES", review_body(blocked.result))


@pytest.mark.parametrize(
    ("spoilt", "nudge"),
    [
        (turn(call("post_review", summary="Cut"), stop_reason="max_tokens"), prompt.CUT_OFF),
        (turn(stop_reason="schema_enforcement_failed"), prompt.MALFORMED),
        (turn(), prompt.EMPTY),
    ],
)
def test_a_spoilt_reply_is_discarded_and_asked_for_again(review, model, spoilt, nudge):
    outcome, [posted] = review([READ, spoilt, POST], max_reply_tokens=32_000)
    assert (outcome.shortfall, "Cut" in posted.body) == ("", False)
    assert model.requests[-1]["messages"][-1]["content"][-1]["text"] == nudge
    assert {request["max_tokens"] for request in model.requests} == {32_000}


def test_the_sdks_own_variable_cannot_send_the_key_in_the_clear(review, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_BASE_URL", "http://model.invalid")
    outcome, [_] = review([], base_url=None)
    assert "ANTHROPIC_BASE_URL" in outcome.shortfall


def test_a_model_is_reminded_to_post_and_warned_before_its_budget_ends(review, model):
    outcome, _ = review([turn("Looks fine."), READ, POST], max_calls=4)
    assert outcome.shortfall == ""
    last_words = [request["messages"][-1]["content"][-1]["text"] for request in model.requests[1:]]
    assert last_words == [prompt.REMINDER, prompt.HURRY]


@pytest.mark.parametrize(
    "usage", [None, {}, {"input_tokens": 0, "output_tokens": 0}, {"input_tokens": -5, "output_tokens": 9}]
)
def test_missing_usage_is_charged_as_the_longest_reply(review, model, usage):
    outcome, _ = review([turn(call("post_review"), usage=usage)])
    assert outcome.shortfall == ""
    assert outcome.tokens > model.billed + MAX_REPLY_TOKENS


def test_a_try_whose_answer_is_lost_is_charged_and_can_spend_the_budget(review, model):
    outcome, _ = review([LOST, POST])
    assert outcome.shortfall == ""
    assert outcome.tokens > model.billed + MAX_REPLY_TOKENS
    outcome, _ = review(repeat(LOST), max_tokens=2 * MAX_REPLY_TOKENS)
    assert (outcome.shortfall, len(model.requests)) == ("the budget of tokens is spent", 3)


def test_an_api_that_takes_no_connection_costs_nothing(review, model):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        model.url = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        outcome, _ = review([])
    assert (outcome.shortfall, outcome.tokens) == ("the API could not be reached", 0)


def test_the_apis_own_words_go_to_the_log_only(review, caplog):
    outcome, _ = review([Raw(400)])
    assert (outcome.shortfall, "Scripted" in caplog.text) == ("the API answered 400", True)


def test_the_daily_cap_spans_reviews(review):
    first, _ = review([turn(call("post_review"), usage={"input_tokens": 45_000, "output_tokens": 1})])
    second, _ = review([], daily_tokens=50_000)
    assert (first.shortfall, second.shortfall) == ("", "the daily cap on tokens is reached")


def test_a_cancelled_review_ends_in_mid_request_and_posts_nothing(reviewer, model, blocked):
    cancel, posted = Event(), Outbox()

    def script():
        cancel.set()
        yield HANG

    model.play(script())
    with pytest.raises(CancelledError):
        reviewer().review(blocked, None, posted, cancel.is_set)
    assert posted == []


def test_a_failed_post_is_not_followed_by_a_second(reviewer, model, blocked):
    class Down(Outbox):
        def post(self, review):
            self.append(review)
            raise TimeoutError

    model.play([POST])
    with pytest.raises(TimeoutError):
        reviewer().review(blocked, None, poster := Down(), lambda: False)
    assert len(poster) == 1


@pytest.mark.parametrize(
    ("head", "requests"),
    [
        ({"README.md": "New.\n", "docs/Guide.RST": "New.\n", "LICENSE.txt": "New.\n"}, 0),
        ({"README.md": "New.\n", "requirements.txt": "six\n"}, 1),
        ({"docs/conf.py": "x = 1\n"}, 1),
        ({"parcel.py": None, "parcel.md": UNITTEST_PROJECT["parcel.py"]}, 1),
    ],
)
def test_a_clean_pull_request_gets_no_comment_and_for_docs_no_model(review, model, tmp_path, head, requests):
    _, posted = review([POST], subject_of(make_repo(tmp_path / "repo", UNITTEST_PROJECT, head)))
    assert (len(model.requests), posted) == (requests, [])


def test_a_warning_of_the_models_on_a_clean_pull_request_is_only_a_comment(review, parcel):
    subject = subject_of(parcel, evidence=BLOCKED["evidence"])
    _, [posted] = review([turn(call("post_review", findings=[WARNING]))], subject)
    assert posted.event == "COMMENT"
    assert posted.body.startswith("### Passed")


def test_the_operators_instructions_are_added_and_bounded(review, reviewer, model, tmp_path):
    file = tmp_path / "instructions.md"
    file.write_bytes(b"\xef\xbb\xbfAnswer in French.\r\nBe kind.\r\n")
    review([POST], instructions=file)
    assert model.requests[0]["system"].endswith("\nAnswer in French.\nBe kind.")
    file.write_text("a" * 8_001)
    with pytest.raises(CujoError, match="longer than 8,000"):
        reviewer(instructions=file)


def test_the_tokens_sent_for_3000_files_are_bounded(review, model, tmp_path):
    head = {f"package/{'long_' * 20}{number}.py": f"value = {number}\n" * 40 for number in range(3000)}
    findings = BLOCKED["findings"] * 3000
    subject = subject_of(make_repo(tmp_path / "repo", UNITTEST_PROJECT, head), **{**BLOCKED, "findings": findings})
    outcome, _ = review([READ, turn(call("read_file", path="package")), POST], subject)
    assert outcome.shortfall == ""
    assert all("call again with offset=" in text for _, text in model.results())
    sent = estimate_tokens(model.requests[-1])
    print(f"3,000 files: {sent:,} tokens in the last request")
    assert sent < 20_000


@pytest.mark.parametrize(
    "mistake",
    [
        {"tool_choice": {"type": "any"}},
        {"extra_body": {"temperature": 0}},
        {"tools": [{"name": "a", "strict": True, "input_schema": {"type": "object"}}]},
        {"messages": [{"role": "user", "content": [{"type": "tool_result", "tool_use_id": "a", "content": ""}]}]},
        {"messages": [{"role": role, "content": "Edited"} for role in ("user", "assistant", "user")]},
    ],
)
def test_the_stand_in_refuses_what_the_api_does(model, mistake):
    model.play(repeat(turn("Hello")))
    request = {"model": "claude-sonnet-5-6", "max_tokens": 10, "messages": [{"role": "user", "content": "Hi"}]}
    with anthropic.Anthropic(api_key=KEY, base_url=model.url) as client:
        assert client.messages.create(**request).content[-1].text == "Hello"
        with pytest.raises(anthropic.BadRequestError):
            client.messages.create(**{**request, **mistake})
    model.violations.clear()
