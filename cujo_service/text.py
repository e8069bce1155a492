"""Makes text from a pull request, a box or a model safe to show. Each medium adds its own escaping to this."""

import re
import unicodedata

_ANSI = re.compile(r"\x1b\[[0-9;?]*[ -/]*[@-~]")
# Control, format (which holds the direction marks), surrogate, and the line and paragraph separators.
_INVISIBLE = {"Cc", "Cf", "Cs", "Zl", "Zp"}


def visible(text: str) -> str:
    """Drop whatever could steer a terminal or reorder the text. Line breaks and tabs stay."""
    text = _ANSI.sub("", text)
    hidden = {ord(char): None for char in set(text) - {"\n", "\t"} if unicodedata.category(char) in _INVISIBLE}
    return text.translate(hidden)


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def one_line(text: str, limit: int = 300) -> str:
    return clip(" ".join(visible(text).split()), limit)


def plural(count: int, noun: str, nouns: str = "") -> str:
    return f"{count:,} {noun if count == 1 else nouns or noun + 's'}"


def last_lines(output: str, count: int = 15) -> str:
    """The end of a command's output, where the reason for a failure usually is."""
    return "\n".join(clip(line, 300) for line in visible(output).strip().splitlines()[-count:])
