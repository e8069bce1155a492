import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from cujo_service.github.comments import visible_lines

COMMAND = "/cujo rescan"


@pytest.mark.parametrize(
    "template",
    [
        "{}",
        "\ufeff{}\r\n",
        "Thanks.\r\n\r\n  {}  \r\nBye.",
        "> quoted\n\n{}",
        "<!-- a template's hint -->\n{}",
        '<img width="40" alt="a screenshot" src="https://example.invalid/a.png" />\n\n{}',
        "```\ncode\n```\n{}",
        "{}\n\n<details>\n\nmore\n\n</details>",
    ],
)
def test_a_line_that_people_see_is_read(template):
    assert COMMAND in visible_lines(template.format(COMMAND))


@pytest.mark.parametrize(
    "template",
    [
        "<!--\n{}\n-->",
        "<!--\n\n{}",
        "text <!--\n{}\n--> text",
        "<div><!--\n\n{}\n\n-->",
        "<!-- --> <!--\n\n{}",
        "<details><summary>Log</summary>\n\n{}\n\n</details>",
        "text <details>\n{}",
        "> {}",
        "> quoted\n{}",
        "- item\n\n  {}",
        "```\n{}\n```",
        "~~~\n{}",
        "    {}",
        "`{}`",
        "`code\n{}\n`",
        '[link](https://example.invalid "\n{}\n")',
        "![\n{}\n](https://example.invalid/a.png)",
        '[label]: https://example.invalid "\n{}\n"',
        "[^unused]: a note\n{}",
        "say&#10;{}",
        "say\u2028{}",
    ],
)
def test_a_line_that_is_hidden_or_quoted_is_not(template):
    assert not [line for line in visible_lines(template.format(COMMAND)) if line.lstrip().startswith("/cujo")]


MARKDOWN = st.lists(st.sampled_from([*'\n\n`>[]()*_!\\ "', "<!--", "<details>", "```", "word", COMMAND])).map("".join)


@given(st.text() | MARKDOWN)
def test_any_text_gives_single_lines(text):
    assert not any("\n" in line for line in visible_lines(text))


@given(MARKDOWN)
def test_nothing_gets_out_of_an_html_comment(text):
    assume("-->" not in text)  # which `<!--` and `>` add up to
    assert list(visible_lines(f"<!--\n{text}\n-->")) == []
