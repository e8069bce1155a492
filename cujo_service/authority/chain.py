"""The audit log's hash chain: `sha256(previous hash + canonical JSON)`."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import IO, Any

GENESIS = "0" * 64
MAX_ROW_BYTES = 2**20


class BrokenError(Exception):
    """A log or a bundle is not what Cujo wrote. The message names the first place where that shows."""


@dataclass(frozen=True)
class Head:
    """The end of a chain."""

    rows: int = 0
    hash: str = GENESIS


def canonical(value: object) -> str:
    return json.dumps(value, sort_keys=True, separators=(",", ":"), allow_nan=False)


def sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def digest(value: object) -> str:
    return sha256(canonical(value))


def link(previous: str, entry: dict[str, Any]) -> dict[str, Any]:
    """The row that follows `previous`."""
    return {**entry, "previous": previous, "hash": sha256(previous + canonical(entry))}


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A reader may see the first of two equal keys, where the hash would cover only the last."""
    if len(found := dict(pairs)) != len(pairs):
        raise ValueError("a key is repeated")
    return found


def parse(text: str | bytes) -> Any:
    try:
        return json.loads(text, object_pairs_hook=_unique_keys)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def is_sound(row: Any) -> bool:
    """Whether a row matches its own hash."""
    try:
        entry = {key: value for key, value in row.items() if key not in ("previous", "hash")}
        return bool(link(row["previous"], entry) == row)
    except (AttributeError, KeyError, TypeError, ValueError):
        return False


def read_lines(file: IO[bytes]) -> Iterator[bytes]:
    """A line that is too long comes in pieces, the first of which is no row."""
    return (line for line in iter(lambda: file.readline(MAX_ROW_BYTES), b"") if line.strip())


def verify(lines: Iterable[str | bytes], expected: Iterable[str] = ()) -> Head:
    """Follow a chain from its start. Only `expected`, hashes kept elsewhere, can show a cut end or a rewrite."""
    head, missing = Head(), set(expected)
    for number, line in enumerate(lines, 1):
        try:
            row = parse(line)
        except ValueError as error:
            raise BrokenError(f"row {number} cannot be read as JSON ({error})") from None
        if not isinstance(row, dict) or "hash" not in row:
            raise BrokenError(f"row {number} has no hash: it is not from `cujo audit export`")
        if not is_sound(row):
            raise BrokenError(f"row {number} does not match its hash: it was edited")
        if row["previous"] != head.hash or row.get("seq") != number:
            raise BrokenError(f"row {number} does not follow the one before it: rows were removed, added or moved")
        head = Head(number, row["hash"])
        missing.discard(head.hash)
    if missing:
        raise BrokenError(f"no row has the hash {min(missing)}: the log was cut after row {head.rows}, or rewritten")
    return head
