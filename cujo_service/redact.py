"""Removes token-shaped text from whatever is stored, logged or sent."""

import re

_TOKEN = re.compile(r"\b(?:gh[pousr]_|github_pat_|sk-ant-)[\w.-]{16,}")


def redact(text: str) -> str:
    return _TOKEN.sub("[redacted]", text)
