"""Makes text from a pull request, a box or a model safe to show. Each medium adds its own escaping to this."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import pairwise

_ANSI = re.compile(r"\x1b\[[0-9;?]*[ -/]*[@-~]")
# Control, format (which holds the direction marks), surrogate, and the line and paragraph separators.
_INVISIBLE = {"Cc", "Cf", "Cs", "Zl", "Zp"}
_ERROR_LINE = re.compile(
    r"(E +)?([\w.]{0,80}(Error|Exception)\b( \[\w{1,80}\])?(:|$)|panic: |thread .{1,200} panicked)"
)
_ASSERTION = re.compile(r">  |(E +)?(assert\b|self\.assert|expect\()")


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


def some_of(names: Sequence[str], count: int = 3) -> str:
    """Return the first few names, and how many more there are."""
    return ", ".join(names[:count]) + (f" and {len(names) - count:,} more" if names[count:] else "")


def last_lines(output: str, count: int = 15) -> str:
    """The end of a command's output, where the reason for a failure usually is."""
    return "\n".join(clip(line, 300) for line in visible(output).strip().splitlines()[-count:])


def excerpt(failure: str, count: int = 9) -> str:
    """Whole lines of a failure: the error's own first line and the assertion, wherever they are, and then both ends."""
    lines = [line.rstrip() for line in visible(failure).strip("\n").splitlines() if line.strip()]
    places = range(len(lines))
    errors = [at for at in places if _ERROR_LINE.match(lines[at].lstrip())]
    assertions = [at for at in places if _ASSERTION.match(lines[at].lstrip())]
    # The last error of a chain is the one that ended the test.
    wanted = dict.fromkeys([*errors[-1:], *errors[:1], *assertions[:2], *places[:2], *reversed(places[-count:])])
    kept = sorted(list(wanted)[: count if len(lines) <= count else count - 1])
    shown = []
    for previous, at in pairwise([-1, *kept]):
        if at > previous + 1:
            shown.append("…")
        shown.append(clip(lines[at], 300))
    return "\n".join(shown)
