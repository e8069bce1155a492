"""Host names as a policy or a grant may give them."""

import re
from collections.abc import Iterable
from functools import cache

from publicsuffixlist import PublicSuffixList

_LABEL = re.compile(r"[a-z0-9_]([a-z0-9_-]{0,61}[a-z0-9_])?")
_MAX_NAME = 253
_suffixes = cache(PublicSuffixList)


def check_host(text: str) -> str:
    """The name, or `*.name` wildcard, in its normal form. Raises ValueError for what would allow too much."""
    host = text.strip().lower().removesuffix(".")
    name = host.removeprefix("*.")
    labels = name.split(".")
    if is_address(name):
        raise ValueError(f"{text!r} is an address or has a port; give a name, such as api.example.com")
    if len(name) > _MAX_NAME or not all(_LABEL.fullmatch(label) for label in labels):
        raise ValueError(f"{text!r} is not a host name; give one such as api.example.com or *.example.com")
    # Anyone can register a name below a public suffix, so the wildcard is tested with a name below it.
    if not _suffixes().is_private(name) or _suffixes().is_public(host.replace("*", "any")):
        raise ValueError(f"{text!r} is a public suffix, where anyone can have a host; name one below it")
    return host


def is_address(host: str) -> bool:
    """Resolvers read any name that ends in a number as IPv4: 2130706433 and 0x7f.1 are addresses too."""
    return (":" in host and "/" not in host) or bool(re.fullmatch(r"\d+|0x[0-9a-f]*", host.rpartition(".")[2]))


def matches(host: str, patterns: Iterable[str]) -> bool:
    return any(host.endswith(pattern[1:]) if pattern.startswith("*.") else host == pattern for pattern in patterns)


def domain(host: str) -> str:
    """The part of a name that somebody registered."""
    return host if is_address(host) else _suffixes().privatesuffix(host) or host
