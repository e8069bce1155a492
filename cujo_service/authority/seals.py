"""Seals rows of the audit log with a key, which the database does not hold.

Whoever can write the database can rebuild the chain's hashes, but not these.
"""

import hmac
from collections.abc import Iterable
from typing import Any

from cujo_service.authority import chain
from cujo_service.authority.chain import BrokenError, Head, canonical, parse

ADOPTION = "seal"  # the action of a row by which the key's holder vouches for all before it


def sealed(key: str, previous: str, entry: dict[str, Any]) -> dict[str, Any]:
    """The seal is part of the entry, so the row's hash covers it, and it verifies without the key as well."""
    return {**entry, "seal": hmac.new(key.encode(), (previous + canonical(entry)).encode(), "sha256").hexdigest()}


def _has_seal(key: str, row: dict[str, Any]) -> bool:
    entry = {name: value for name, value in row.items() if name not in ("previous", "hash", "seal")}
    return hmac.compare_digest(canonical(row.get("seal")), canonical(sealed(key, row["previous"], entry)["seal"]))


class SealCheck:
    """Watches the lines that `chain.verify` accepts.

    Cujo seals what it appends to a forged log too. So a later seal excuses no earlier row, unless it is an adoption.
    """

    def __init__(self, key: str) -> None:
        self._key = key
        self._first_unsealed: int | None = None
        self.has_seen_key = False  # whether any row is sealed with it

    def watch(self, lines: Iterable[str | bytes]) -> Iterable[str | bytes]:
        for line in lines:
            yield line
            row = parse(line)
            if not _has_seal(self._key, row):
                self._first_unsealed = self._first_unsealed or row["seq"]
                continue
            self.has_seen_key = True
            if row["action"] == ADOPTION:
                self._first_unsealed = None

    def require(self) -> None:
        if self._first_unsealed:
            raise BrokenError(
                f"row {self._first_unsealed} is not sealed with CUJO_AUDIT_KEY: the log was rewritten, or is "
                "older than the key. If you have only just set the key, run `cujo audit seal`"
            )


def verify(lines: Iterable[str | bytes], expected: Iterable[str], key: str | None) -> Head:
    if key is None:
        return chain.verify(lines, expected)
    check = SealCheck(key)
    head = chain.verify(check.watch(lines), expected)
    check.require()
    return head


def verify_any(lines: Iterable[str | bytes], expected: Iterable[str], key: str) -> tuple[Head, bool]:
    """Verifies a log that may be older than the key, or another installation's. Also returns whether it is sealed.

    A log in which the key has sealed no row is checked by its hashes alone.
    """
    check = SealCheck(key)
    head = chain.verify(check.watch(lines), expected)
    if check.has_seen_key:
        check.require()
    return head, check.has_seen_key
