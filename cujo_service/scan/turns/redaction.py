"""Redacts what a turn saw before it is stored, since code can print a token that it carries."""

from dataclasses import is_dataclass, replace
from functools import cache
from typing import Any, cast, get_args, get_type_hints

from pydantic import BaseModel

from cujo_sandbox.reports import MayHoldSecret
from cujo_service.redact import redact


def redacted[T: BaseModel](seen: T) -> T:
    """A copy in which every field whose type is marked `MayHoldSecret` is redacted, at any depth."""
    return cast("T", _scrub(seen, is_free_text=False))


def _scrub(value: Any, is_free_text: bool) -> Any:
    if isinstance(value, str):
        # A report's fields are bounded, and the mark that stands for a short secret can be the longer of the two.
        return redact(value)[: max(len(value), 256)] if is_free_text and value else value
    if isinstance(value, BaseModel):
        return value.model_copy(update=_scrubbed_fields(value))
    if is_dataclass(value) and not isinstance(value, type):
        return replace(value, **_scrubbed_fields(value))
    if isinstance(value, dict):
        return {key: _scrub(entry, is_free_text) for key, entry in value.items()}
    if type(value) in (tuple, list):
        return type(value)(_scrub(item, is_free_text) for item in value)
    return value


def _scrubbed_fields(record: Any) -> dict[str, Any]:
    fields = _fields_of(cast("type", type(record)))
    return {name: _scrub(getattr(record, name), is_free_text) for name, is_free_text in fields.items()}


@cache
def _fields_of(kind: type) -> dict[str, bool]:
    """Each field's name, and whether its type is marked."""
    hints = get_type_hints(kind, include_extras=True)
    names = kind.model_fields if issubclass(kind, BaseModel) else hints
    return {name: _is_marked(hints[name]) for name in names}


def _is_marked(hint: object) -> bool:
    return hint is MayHoldSecret or any(map(_is_marked, get_args(hint)))
