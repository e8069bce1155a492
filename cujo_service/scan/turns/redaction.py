"""Code can print a token that it carries, and what a turn saw is stored."""

from pydantic import BaseModel

from cujo_service.redact import redact

_FREE_TEXT = ("output", "message", "detail", "argv", "command", "reason", "faults", "obstacle", "problems", "source")


def redacted[T: BaseModel](seen: T) -> T:
    return seen.model_validate(_scrub(seen.model_dump(), free_text=False))


def _scrub(value: object, free_text: bool) -> object:
    if isinstance(value, dict):
        return {key: _scrub(each, free_text or key in _FREE_TEXT) for key, each in value.items()}
    if isinstance(value, tuple):
        return [_scrub(each, free_text) for each in value]
    # A report's fields are bounded, and the mark that stands for a short secret can be the longer of the two.
    return redact(value)[: max(len(value), 256)] if free_text and value and isinstance(value, str) else value
