"""Reads a comment as people see it, so that nobody can be tricked into posting a command that they cannot see."""

import re
from collections.abc import Iterator

from markdown_it import MarkdownIt
from markdown_it.token import Token

MAX_COMMENT_CHARS = 65_536  # GitHub's own limit
_FOOTNOTE = re.compile(r"^ {0,3}\[\^", re.MULTILINE)
_VOID_TAG = re.compile(r"""<(?:img|br)\b(?:[^<>"']|"[^<>"]*")*>""", re.IGNORECASE)


def visible_lines(body: str) -> Iterator[str]:
    """The lines of plain paragraphs: no quotes, lists, code blocks or HTML comments. Code spans keep a backtick.

    Reading ends at a footnote and at other HTML, which can fold or hide all that follows.
    """
    shown = _FOOTNOTE.split(body[:MAX_COMMENT_CHARS].removeprefix("\ufeff"), maxsplit=1)[0]
    in_paragraph = False
    for block in MarkdownIt("commonmark").parse(shown):
        parts: list[str] = []
        for token in block.children or [block]:
            if _may_hide(token):
                yield from "".join(parts).splitlines()
                return
            if in_paragraph:
                parts.append(_text(token))
        yield from "".join(parts).splitlines()
        in_paragraph = block.type == "paragraph_open" and block.level == 0


def _may_hide(token: Token) -> bool:
    html = token.content.strip()
    closed_comment = html.startswith("<!--") and html.find("-->") == len(html) - 3
    return token.type in ("html_block", "html_inline") and not (closed_comment or _VOID_TAG.fullmatch(html))


def _text(token: Token) -> str:
    if token.type in ("softbreak", "hardbreak"):
        return "\n"
    words = re.sub(r"\s", " ", token.content)  # only a real break starts a line; `&#10;` shows as a space
    return {"text": words, "code_inline": f"`{words}`"}.get(token.type, "")
