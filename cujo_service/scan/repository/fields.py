"""Takes parts out of parsed JSON, TOML or YAML. A part of the wrong type is empty, so that the rest can be read."""

from typing import Any


def mapping(value: object) -> dict[str, Any]:
    return {str(key): item for key, item in value.items()} if isinstance(value, dict) else {}


def listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def strings(value: object) -> dict[str, str]:
    return {key: str(item) for key, item in mapping(value).items() if isinstance(item, str | int | float)}


def text(value: object) -> str:
    return value if isinstance(value, str) else ""
