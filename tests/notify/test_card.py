import json
import re
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cujo_service.notify.card import make_card
from cujo_service.notify.markdown import escape
from cujo_service.store.database import now
from cujo_service.store.grants import Acceptance
from cujo_service.store.runs import Run
from tests.standins.discord_rules import check_message
from tests.web import results


def shown(markdown):
    return re.sub(r"\\(.)", r"\1", markdown)


def card_of(result, acceptance=None, page=None, **fields):
    defaults = {"id": "r1", "repository": "octo/parcel", "head_sha": "b" * 40, "created_at": now()}
    run = Run(**dict.fromkeys(["title", "author", "error", "branch", "url", "check_url"], "") | defaults | fields)
    run.finish(result)
    return make_card(run, result, acceptance, page)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("connected to drop.evil.invalid:443", "connected to drop[.]evil[.]invalid:443"),
        ("https://evil.invalid/x", "https[:]//evil[.]invalid/x"),
        ("steam://run/1", "steam[:]//run/1"),
        ("join chat.invalid/invite", "join chat[.]invalid/invite"),
        ("//looks-like-a-file.py and also.py/x", "//looks-like-a-file[.]py and also[.]py/x"),
        ("203.0.113.9", "203[.]0[.]113[.]9"),
        ("evil\N{IDEOGRAPHIC FULL STOP}invalid", "evil[.]invalid"),
        ("evil\N{ZERO WIDTH SPACE}.invalid", "evil[.]invalid"),
        (
            "left-trim 1.10.2 in setup.py:3 read ~/.aws/credentials",
            "left-trim 1.10.2 in setup.py:3 read ~/.aws/credentials",
        ),
        ("\x1b[31mred\N{RIGHT-TO-LEFT OVERRIDE}\n# heading", "red # heading"),
        ("ghp_" + "a" * 36, "[redacted]"),
    ],
)
def test_what_a_reader_sees(text, expected):
    assert shown(escape(text)) == expected


def test_a_findings_host_is_defanged_even_if_it_looks_like_a_file():
    assert shown(escape("looked up drop.py", host="drop.py")) == "looked up drop[.]py"


@given(st.text() | st.lists(st.sampled_from([*"\\`*_~|<>[]()#@:.-/ \n", "everyone", "https", "a"])).map("".join))
def test_no_text_becomes_markup(text):
    escaped = escape(text, 40)
    assert len(escaped) <= 40
    assert not re.search(r"[\\`*_~|<>\[\]#@\n]|^-", re.sub(r"\\.", "x", escaped))
    assert "://" not in shown(escaped)
    assert not any(unicodedata.category(char) in ("Cc", "Cf") for char in escaped)


@pytest.mark.parametrize("piece", ["\N{DOG FACE}", "a.", "*", " ", "\N{ZERO WIDTH SPACE}"])
def test_the_largest_card_is_within_discords_limits(piece):
    text = piece * 5000
    result = results.saying(text)
    result = result.model_copy(update={"findings": result.findings * 20, "mode": "advisory"})
    link = "https://github.invalid/" + "a" * 170
    texts = dict.fromkeys(["title", "author", "error", "branch"], text)
    check_message(
        {"embeds": [card_of(result, Acceptance(accepter=text, reason=text), link, url=link, check_url=link, **texts)]}
    )


def test_a_card_has_the_findings_counts_and_links():
    card = card_of(
        results.blocked(), page="https://board.invalid/runs/r1", pull_number=7, url="https://github.invalid/7"
    )
    assert shown(card["title"]) == "Blocked: octo/parcel#7"
    assert {shown(field["name"]): shown(field["value"]) for field in card["fields"]} == {
        "critical · decoy-read": "left-trim opened ~/.aws/credentials\nat requirements.txt:3",
        "Tests": "8 passed, 1 skipped (on base: 9 passed)",
        "Dependencies": "1 of 1 examined",
        "Links": "[Pull request](https://github.invalid/7) · [What it did](https://board.invalid/runs/r1)",
    }


def test_a_branchs_name_cannot_add_a_link():
    card = card_of(results.result(), url="https://github.invalid/tree/a)[click](https://evil.invalid")
    assert "evil" not in json.dumps(card)
