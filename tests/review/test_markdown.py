import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from cujo_service.review.markdown import block, code, escape, prose
from tests.review.cases import Page

PIECES = [
    *"`*_~[]()<>!#@&|\\:;.,-+=$\"'/ \n\t\r\u202e\u00a0aZ7é",
    *("``", "```", "`" * 90, "`" * 300, "~~~", "    ", "\n\n", "1. ", "2) ", "- ", "---", "> ", "[^1]", "- [ ] "),
    *("@octo", "@octo/team", "#12", "GH-12", "octo/repo#12", "deadbeef", "1234567", ":tada:", "&#64;", "&commat;"),
    *("www.", "www.x.invalid", "https://x.invalid", "a@x.invalid", "mailto:", "[a](b)", "![a](b)", "[a]: b"),
    *("<img src=x>", "<!--", "-->", "</details>", "<https://x.invalid>", "| a |\n|---|", "```suggestion\n"),
]
hostile = st.lists(st.sampled_from(PIECES), max_size=14).map("".join) | st.text()
# What GitHub acts on after parsing: mentions, references, addresses, emoji, mathematics and commit ids.
ACTIVE = re.compile(r"[@#$/<\[]|GH-\d|:\w+:|\b[0-9a-f]{7,}\b", re.ASCII)
many = settings(max_examples=5 * settings().max_examples)


def assert_inert(markdown, tags):
    page = Page(f"{markdown}\n\n### End")
    assert page.tags - {"h3"} <= tags
    assert not ACTIVE.search(page.outside_code)
    assert page.outside_code.endswith("End\n"), "the text swallowed what follows it"
    assert not re.search(r"<(a|img|em|strong|h\d)\b", MarkdownIt().render(markdown))


@many
@given(hostile, hostile, st.integers(1, 400))
def test_a_line_stays_text_whatever_is_beside_it(first, second, limit):
    assert_inert(f"{escape(first, limit)} · {code(second, limit)} {escape(second)}", {"p", "code"})


@many
@given(hostile)
def test_prose_and_output_stay_text(text):
    assert_inert(prose(text, 300), {"p", "code", "pre", "ul", "li"})
    assert_inert(block(text), {"pre", "code"})
    assert all(token.info in ("", "text") for token in MarkdownIt().parse(prose(text, 300)))


@given(st.text("ab7 .,()'\"@#*_[]<>\\&;:-", max_size=40))
def test_every_character_is_still_shown(text):
    assert Page(escape(text)).text.split() == text.split()


@pytest.mark.parametrize("raw", ["@octo", "see #12", "[a](b)", "www.x.invalid", "<b>a</b>", "\\@octo", "```\nopen"])
def test_the_check_catches_unescaped_text(raw):
    with pytest.raises(AssertionError):
        assert_inert(raw, {"p", "code", "pre"})


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("It's a well-known host, e.g. in 2.5% of runs.", "It's a well-known host, e.g. in 2.5% of runs."),
        ("npm install → node setup.js read ~/.npmrc", "npm install → node `setup.js` read `~/.npmrc`"),
        ("Add `allow_hosts: [a]` (see f()).", "Add `allow_hosts: [a]` (see `f()`)."),
        ("token ghp_" + "a" * 36, "token `[redacted]`"),
        ("token ghp_\u200b" + "a" * 36, "token `[redacted]`"),
    ],
)
def test_ordinary_text_reads_well(text, shown):
    assert escape(text) == shown
