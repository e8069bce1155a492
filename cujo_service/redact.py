"""Removes secrets from whatever is stored, logged or sent: token-shaped text, and the operator's own values.

Every pattern starts with a fixed prefix and either consumes what it scans or is bounded, so the cost is linear.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

MARK = "[redacted]"
# Hiding a short value would tell a pull request that prints guesses which one was right.
MIN_SECRET_LENGTH = 12

_TOKENS = re.compile(
    "|".join(
        (
            r"ghs_\d{1,19}_[\w-]{8,}(?:\.[\w-]+){0,2}",  # an installation token that ends in a JWT
            r"(?:gh[pousr]_|github_pat_)(?=[a-z]{20}|\w{0,40}[A-Z0-9])\w{16,}",  # but not a snake_case name
            r"(?:sk-ant-|sk-proj-|glpat-|pypi-AgE|xox[abeprs]-)[\w-]{16,}",
            r"(?:npm_|hf_)[A-Za-z0-9]{34,}",
            r"[sr]k_live_[A-Za-z0-9]{16,}",
            r"A[KS]IA[A-Z0-9]{16}\b",
            r"AIza[\w-]{35}",
            r"eyJ(?:(?<![\w-]...)|(?<=\\[nrt]...))[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*",  # a JWT that starts a word
            r"[MNO](?:(?<![\w-].)|(?<=\\[nrt].))[\w-]{23,27}\.[\w-]{6}\.[\w-]{27,}",  # a Discord bot's token
            # A key that was cut short has no last line. In JSON its line breaks are escaped.
            r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----(?:[\w+/=\s]|\\[nr])*+(?:-----END [A-Z ]{0,20}PRIVATE KEY-----)?",
        )
    ),
    re.ASCII,
)
# Group 1 says what follows, and stays.
_LABELLED = tuple(
    re.compile(pattern, re.ASCII)
    for pattern in (
        r"(://[^\s:/@\"'\\]{0,100}+:)[^\s/\"'\\]{1,300}(?=@)",
        r"(/webhooks/\d{1,20}/)[\w-]{16,}",
        r"(?i)(authorization[\"']?[:=] ?[\"']?(?:basic|bearer|bot|token) )[\w.+/=~-]{8,}",
        r"(?i)((?:aws_secret_access_key|_authtoken)[\"']? ?[:=] ?[\"']?)[\w+/=-]{16,}",
    )
)

# The operator's own values. Each thread and task has its own, which never changes under it.
_hidden: ContextVar[frozenset[str]] = ContextVar("hidden", default=frozenset())


def _with(secrets: Iterable[str]) -> frozenset[str]:
    """A key is hidden line by line, whatever joins its lines."""
    lines = (line.strip() for secret in secrets for line in secret.splitlines())
    return _hidden.get() | {line for line in lines if len(line) >= MIN_SECRET_LENGTH and not line.startswith("-----")}


def remember(secrets: Iterable[str]) -> None:
    """Hide these values too, for the rest of this context. A new thread needs `hiding`, or a copy of the context."""
    _hidden.set(_with(secrets))


@contextmanager
def hiding(secrets: Iterable[str]) -> Iterator[None]:
    """Hide these values within a block. Whatever is remembered there is forgotten with them."""
    token = _hidden.set(_with(secrets))
    try:
        yield
    finally:
        _hidden.reset(token)


def redact(text: str) -> str:
    text = _TOKENS.sub(MARK, text)
    # The longest first, as one secret may hold another.
    for secret in sorted((secret for secret in _hidden.get() if secret in text), key=len, reverse=True):
        text = text.replace(secret, MARK)
    for pattern in _LABELLED:
        text = pattern.sub(rf"\1{MARK}", text)
    return text
