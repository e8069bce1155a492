"""Takes parts out of parsed JSON, TOML or YAML. A part of the wrong type is empty, so that the rest can be read."""

from typing import Any

import pyjson5

from cujo_service.errors import CujoError

MAX_DEPTH = 100


def load_loose_json(content: str, path: str) -> dict[str, Any]:
    """As editors and Bun write it: with comments, and commas before a closing bracket."""
    try:
        return mapping(pyjson5.decode(content, MAX_DEPTH))
    except pyjson5.Json5Exception as error:
        raise CujoError(f"{path} is not valid JSON: {error.message}") from error


def mapping(value: object) -> dict[str, Any]:
    return {str(key): item for key, item in value.items()} if isinstance(value, dict) else {}


def listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def strings(value: object) -> dict[str, str]:
    return {key: str(item) for key, item in mapping(value).items() if isinstance(item, str | int | float)}


def text(value: object) -> str:
    return value if isinstance(value, str) else ""
