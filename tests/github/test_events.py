import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from cujo_service.github.events import EVENTS, parse_event

MINIMAL = {
    "action": "opened",
    "installation": {"id": 1},
    "repository": {"full_name": "Octo/Parcel"},
    "pull_request": {"number": 7, "head": {"sha": "a" * 40}, "base": {"ref": "main"}},
}


def pull_event(action="opened", repository="Octo/Parcel", sender="User", **pull):
    changes = {"action": action, "repository": {"full_name": repository}, "sender": {"type": sender}}
    payload = MINIMAL | changes | {"pull_request": MINIMAL["pull_request"] | pull}
    return parse_event("pull_request", json.dumps(payload).encode())


def test_an_event_needs_few_fields_and_survives_the_queue():
    event = pull_event(title="Fix\x00 \u202eit ghp_" + "a" * 36)
    assert (event.subject, event.pull_request.title) == ("octo/parcel#7", "Fix it [redacted]")
    assert type(event).model_validate(event.model_dump(mode="json")) == event


@pytest.mark.parametrize(
    "fields",
    [
        {"repository": "octo/.."},
        {"repository": "octo/a/../b"},
        {"repository": "octo/a\n"},
        {"head": {"sha": "--upload-pack=x"}},
        {"base": {"ref": "main:refs/tags/v1"}},
        {"base": {"ref": "*"}},
        {"number": 2**40},
    ],
)
def test_what_could_steer_a_path_or_git_is_refused(fields):
    with pytest.raises(ValidationError):
        pull_event(**fields)


@pytest.mark.parametrize(
    ("association", "head", "action", "sender", "stranger"),
    [
        ("MEMBER", "else/parcel", "opened", "User", False),
        ("CONTRIBUTOR", "else/parcel", "synchronize", "User", True),
        ("NONE", None, "synchronize", "User", True),
        ("NONE", "Octo/Parcel", "reopened", "User", True),
        ("NONE", "Octo/Parcel", "synchronize", "User", False),
        ("NONE", "Octo/Parcel", "opened", "Bot", False),
    ],
)
def test_who_is_a_stranger(association, head, action, sender, stranger):
    side = {"sha": "a" * 40, "repo": head and {"full_name": head}}
    assert pull_event(action, sender=sender, author_association=association, head=side).by_stranger is stranger


JSON = st.recursive(
    st.none() | st.integers() | st.text(max_size=8),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["id", "number", "head", "user"]), inner)
    ),
    max_leaves=5,
)
DAMAGED = st.dictionaries(st.sampled_from(list(MINIMAL)), JSON).map(
    lambda damage: json.dumps(MINIMAL | damage).encode()
)


@given(st.sampled_from(list(EVENTS)), st.binary() | DAMAGED)
def test_any_body_gives_an_event_nothing_or_a_validation_error(name, body):
    with suppress(ValidationError):
        event = parse_event(name, body)
        assert event is None or event.action in EVENTS[name][1]
