"""Puts untrusted text into Discord's Markdown so that it stays text, and names no host that can be followed."""

import re

from cujo_service.redact import redact
from cujo_service.text import clip, one_line, visible

_DOTTED = re.compile(r"(?<![\w-])[\w-]++(?:[.。．｡][\w-]++)+")  # noqa: RUF001 (browsers take all four for a dot)
_DOT = re.compile(r"[^\w-]")
_VERSION = re.compile(r"v?\d+(?:\.\d\w*){1,2}")
_FILE = re.compile(r".*\.(?:py|pth|[cm]?[jt]s|[jt]sx|json|lock|toml|txt|ya?ml|cfg|ini)")
_MARKUP = re.compile(r"[\\`*_~|<>\[\]()#@:]|^-")


def escape(text: str, limit: int = 300, *, host: str | None = None) -> str:
    """One line of at most `limit` characters. `host` is defanged even if it looks like a file's name."""
    text = one_line(redact(visible(text)), limit)
    if host:
        text = text.replace(host, host.replace(".", "[.]"))
    text = _DOTTED.sub(_defang, text).replace("://", "[:]//")
    return clip(_MARKUP.sub(r"\\\g<0>", text), limit)


def _defang(match: re.Match[str]) -> str:
    name, text = match[0], match.string
    in_address = text.endswith("//", 0, match.start()) or text.startswith("/", match.end())
    if not in_address and (_VERSION.fullmatch(name) or _FILE.fullmatch(name)):
        return name
    return _DOT.sub("[.]", name)
