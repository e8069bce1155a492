import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cujo_service.redact import MARK, hiding, redact, remember
from cujo_service.settings import Settings

BODY = "a1B2" * 9
JWT = f"eyJ{BODY}.eyJ{BODY}.{BODY}"
KEY = f"-----BEGIN RSA {'PRIVATE'} KEY-----\n{BODY}+/\n{BODY}=\n-----END RSA PRIVATE KEY-----"


@pytest.mark.parametrize(
    "token",
    [
        *(f"{prefix}{BODY}" for prefix in ("ghp_", "gho_", "ghs_", "github_pat_11A_", "npm_", "glpat-", "xoxb-")),
        f"ghs_123456_{JWT}",
        f"sk-ant-api03-{BODY}_-x",
        f"pypi-AgE{BODY}",
        "AKIA" + "A1B2" * 4,
        f"M{BODY[:23]}.Ab12Cd.{BODY}",
        JWT,
        KEY,
    ],
)
def test_a_token_goes_and_its_surroundings_stay(token):
    assert redact(f"found ({token}), twice: {token}") == f"found ({MARK}), twice: {MARK}"
    assert json.loads(redact(json.dumps(f"a\t{token}"))) == f"a\t{MARK}"


@pytest.mark.parametrize(
    "template",
    [
        "postgresql://cujo:{}@db.invalid/cujo",
        "https://chat.invalid/api/webhooks/1234/{}?wait=true",
        "Authorization: Basic {}",
        "{{'authorization': 'Bearer {}'}}",
        "aws_secret_access_key = {}",
        "//mirror.invalid/:_authToken={}",
    ],
)
def test_a_secret_known_by_its_place_goes(template):
    assert redact(template.format(BODY)) == template.format(MARK)


def test_a_key_that_was_cut_short_goes():
    assert redact(KEY[:60]) == MARK


@pytest.mark.parametrize(
    "text",
    [
        "tests/test_ghp_tokens.py::test_ghs_prefix_is_recognised_everywhere",
        "npm_config_registry npm_package_dependencies_left_pad_version",
        "http://localhost:8000/users/@me git+https://code.invalid/a/b@v1 ssh://git@code.invalid:22/a",
        "tests/test_task-antenna_alignment_for_all.py sk-learn",
        "a" * 40 + " " + "0123456789abcdef" * 4,
    ],
)
def test_ordinary_text_stays(text):
    assert redact(text) == text


def test_configured_secrets_go_whatever_their_shape(tmp_path):
    Settings(home=tmp_path, database_url="walrus umbrella 4417")
    remember(["walrus umbrella 4417 and more", "first-line-of-a-key\nsecond-line-of-a-key\n", "postgres"])
    assert redact("a walrus umbrella 4417, a walrus umbrella 4417 and more") == f"a {MARK}, a {MARK}"
    assert redact(repr("first-line-of-a-key\nsecond-line-of-a-key")) == f"'{MARK}\\n{MARK}'"
    assert redact("postgres") == "postgres"


@given(st.text(), st.text())
def test_no_surroundings_hide_a_token(before, after):
    assert BODY not in redact(f"{before}ghp_{BODY}{after}")


@pytest.mark.timeout(60)
@pytest.mark.parametrize(
    "unit", ["eyJ", "eyJaaaaaaaa.", "-eyJ", "://", "://a:", "M", "ghp_", "ghs_1", KEY[:31], "authorization:", "."]
)
def test_repeated_beginnings_are_not_scanned_over_and_over(unit):
    """At this size a quadratic pattern would take hours."""
    assert redact(unit * (1_000_000 // len(unit)) + " !").endswith("!")


def test_what_one_thread_or_block_hides_is_its_own():
    with ThreadPoolExecutor(1) as other:
        other.submit(remember, ["walrus umbrella 4417"]).result()
    with hiding(["heron trombone 9001"]):
        assert redact("walrus umbrella 4417, heron trombone 9001") == f"walrus umbrella 4417, {MARK}"
    assert redact("heron trombone 9001") == "heron trombone 9001"
