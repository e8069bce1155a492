"""Puts untrusted text into GitHub's Markdown so that it stays text.

Backslashes will not do. GitHub looks for mentions, references and addresses after it has parsed the Markdown, and
spares only code. So a word is written as it is only if it is plainly a word or a number, and as code otherwise.
"""

import re
import string
from collections.abc import Sequence

from cujo_service.redact import redact
from cujo_service.text import clip, one_line, visible

# GitHub's parser miscounts runs of more than 80 backticks, so no fence may need to be that long.
_LONG_RUN = re.compile(r"`{9,}")
_TOKEN = re.compile(r"""[("']?`[^`]+`[)"'.,;:!?]*(?!\S)|\S+""")
_QUOTED = re.compile(r"`[^`]+`")
_LETTERS = rf"[^{re.escape(string.punctuation)}0-9]+"
_PLAIN = re.compile(rf"{_LETTERS}(?:['-]{_LETTERS})*|[0-9]+(?:[.,][0-9]+)*%?|e\.g|i\.e|")
_LINKED = re.compile(r"(?<![a-z])(?:[0-9a-f]{7,}|www)(?![a-z])", re.IGNORECASE)
_LIST_MARKER = re.compile(r"^([0-9]+)([.)])(?!\S)")
_FENCED = re.compile(r"^```.*\n?", re.MULTILINE)


def escape(text: str, limit: int = 300) -> str:
    """One line that mentions nobody and makes no reference, link, image or HTML. Its `code spans` are kept.

    Put a space between it and other text, and keep it out of table cells.
    """
    words = (_word(token) for token in _TOKEN.findall(one_line(_clean(text), limit)))
    return _LIST_MARKER.sub(r"\1\\\2", " ".join(words))


def prose(text: str, limit: int) -> str:
    """Like `escape`, and keeps paragraphs, bullets and fenced code."""
    parts = _FENCED.split(clip(_clean(text), limit))
    blocks = (block(part) if index % 2 else _lines(part, limit) for index, part in enumerate(parts) if part.strip())
    return "\n\n".join(blocks)


def code(text: str, limit: int = 300) -> str:
    text = one_line(_clean(text), limit) or " "
    fence = _fence(text, 1)
    return f"{fence} {text} {fence}" if "`" in text else f"{fence}{text}{fence}"


def block(text: str) -> str:
    """Output, as a fenced block. It must start a line."""
    return fenced(_clean(text).strip("\n").split("\n"), "text")


def fenced(lines: Sequence[str], language: str) -> str:
    """A block that holds exactly these lines, which `is_verbatim` must have accepted."""
    text = "".join(f"{line}\n" for line in lines)
    fence = _fence(text, 3)
    return f"{fence}{language}\n{text}{fence}"


def is_verbatim(text: str) -> bool:
    """Whether the text can be shown with nothing changed and nothing hidden."""
    return _clean(text) == text


def _clean(text: str) -> str:
    return _LONG_RUN.sub("````````…", redact(visible(text)))


def _fence(text: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", text))])


def _word(token: str) -> str:
    start = 1 if token[0] in "(\"'" else 0
    core = token[start:].rstrip(".,;:!?\"')")
    unclosed = core.count("(") - core.count(")")
    while unclosed > 0 and token[start + len(core) :].startswith(")"):
        core, unclosed = core + ")", unclosed - 1
    if _PLAIN.fullmatch(core) and not _LINKED.search(core):
        return token
    shown = code(core[1:-1] if _QUOTED.fullmatch(core) else core, len(core))
    return token[:start] + shown + token[start + len(core) :]


def _lines(text: str, limit: int) -> str:
    lines = (line.strip() for line in text.strip().split("\n"))
    return "\n".join(
        f"- {escape(line[2:], limit)}" if line.startswith(("- ", "* ")) else escape(line, limit) for line in lines
    )
