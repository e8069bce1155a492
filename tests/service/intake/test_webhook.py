import hashlib
import hmac
import json

import httpx
import pytest

from cujo_service.service.intake.webhook import MAX_BODY_BYTES
from tests.service.harness import installed_app
from tests.service.samples import DOCS_ONLY, conclusions

pytestmark = pytest.mark.sandbox


def post(app, body, signature=None, event="pull_request"):
    signature = app.github.sign(body).encode() if signature is None else signature
    headers = {"X-GitHub-Event": event, "X-GitHub-Delivery": "1", "X-Hub-Signature-256": signature}
    return httpx.post(app.github.webhook_url, content=body, headers=headers, trust_env=False, verify=False, timeout=60)


def test_only_the_webhook_and_the_health_check_are_served(served):
    with httpx.Client(base_url=served.url, trust_env=False) as client:
        assert [client.get(path).status_code for path in ("/healthz", "/webhook", "/", "/metrics")] == [
            200,
            405,
            404,
            404,
        ]


def test_a_wrong_signature_is_refused_before_the_body_is_parsed(served):
    sha1 = b"sha1=" + hmac.new(served.github.secret.encode(), b"{", hashlib.sha1).hexdigest().encode()
    unkeyed = b"sha256=" + hmac.new(b"", b"{", hashlib.sha256).hexdigest().encode()
    for signature in (b"", sha1, unkeyed, served.github.sign(b"{ ").encode(), "sha256=é".encode()):
        assert post(served, b"{", signature).status_code == 401


@pytest.mark.parametrize(
    "body",
    [b"", b"{", b"[]", b"\xff", b"payload=%7B%7D", b"[" * 100_000, b'{"action": "opened"}'],
    ids=lambda b: b[:20],
)
def test_a_malformed_delivery_is_refused(served, body):
    answer = post(served, body)
    assert (answer.status_code, answer.text[:18]) == (400, "Malformed delivery")


@pytest.mark.parametrize(("event", "action"), [("ping", ""), ("star", "created"), ("pull_request", "labeled")])
def test_other_events_are_acknowledged(served, event, action):
    assert post(served, json.dumps({"action": action}).encode(), event=event).json() == {"status": "ignored"}


def test_the_size_limit_is_githubs(served):
    largest = b"{}".ljust(MAX_BODY_BYTES)
    assert post(served, largest).status_code == 200
    assert post(served, largest + b" ").status_code == 413
    assert post(served, iter([largest, b" "]), b"").status_code == 413  # chunked, so its length is not declared


def test_a_repeated_delivery_does_nothing_twice(served):
    pull = served.repository(DOCS_ONLY).open_pull()
    opened = served.github.attempts[-1]
    assert served.github.redeliver(opened)["status_code"] == 202
    served.concluded(pull)
    served.github.redeliver(opened)
    served.github.deliver("pull_request", opened["payload"])  # the delivery's id is not signed
    served.settle()
    assert conclusions(pull.checks) == ["success"]
    assert pull.reviews == pull.replies == []


@pytest.mark.parametrize(
    ("variables", "complaint"),
    [
        ({"CUJO_GITHUB_WEBHOOK_SECRET": ""}, "secret is empty"),
        ({"CUJO_SANDBOX": "", "DOCKER_HOST": "unix:///nonexistent/docker.sock"}, "no Docker engine answers"),
    ],
)
def test_serve_refuses_an_unsafe_set_up(tmp_path, variables, complaint):
    with installed_app(tmp_path) as app:
        refused = app.cli("serve", "--port", "0", **variables)
    assert refused.returncode == 2
    assert complaint in refused.stderr
    assert "Traceback" not in refused.stderr
