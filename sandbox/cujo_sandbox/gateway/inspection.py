"""Tells whether an answer with status 200 is the page or archive that was asked for, and all of it."""

import re
import zlib
from collections.abc import Mapping

START_BYTES = 2**16  # in which a sign is looked for
MAX_INFLATED = 2**30  # bytes that are unpacked to find the end; an answer with more counts as whole
_TAIL_BYTES = 2**16 + 22  # the most that a zip file's last record can take
_GZIP = b"\x1f\x8b"
_EITHER_HEADER = zlib.MAX_WBITS | 32
# How an answer of each format starts, and what it holds near its end.
_ENDINGS = {rb"PK": rb"PK\x05\x06", rb"\s*\{": rb"\}\s*\Z", rb"(?is).{0,500}?<html": rb"(?i)</html"}


def has_sign(start: bytes, headers: Mapping[str, str], sign: str) -> bool:
    """Whether an answer's first bytes hold the mark of a true one. A maintenance page does not."""
    try:
        if is_encoded(headers):
            start = zlib.decompressobj(_EITHER_HEADER).decompress(start, START_BYTES)
    except zlib.error:
        return False
    return re.search(sign, start[:START_BYTES].decode("latin-1")) is not None


def is_encoded(headers: Mapping[str, str]) -> bool:
    return headers.get("Content-Encoding", "identity").lower() != "identity"


def decoded(body: bytes, headers: Mapping[str, str], limit: int) -> bytes:
    """A whole body without its content encoding. Raises ValueError if it is damaged, or longer than the limit."""
    if not body or not is_encoded(headers):
        return body
    inflater = zlib.decompressobj(_EITHER_HEADER)
    try:
        plain = inflater.decompress(body, limit)
    except zlib.error as error:
        raise ValueError("the page is damaged") from error
    if not inflater.eof:
        raise ValueError("the page is cut off, or too long")
    return plain


class Ending:
    """Watches an answer pass. If it has no length, only its own format can show that it was cut off."""

    def __init__(self, headers: Mapping[str, str]) -> None:
        self.start = b""
        self._has_length = "Content-Length" in headers
        self._tail = b""
        self._inflater = zlib.decompressobj(_EITHER_HEADER)
        self._inflated = 0
        self._is_damaged = False

    def feed(self, piece: bytes) -> None:
        self.start += piece[: START_BYTES - len(self.start)]
        if self._has_length:
            return
        self._tail = (self._tail + piece)[-_TAIL_BYTES:]
        while piece and _GZIP.startswith(self.start[:2]) and self._awaits_gzips_end() and not self._is_damaged:
            try:
                self._inflated += len(self._inflater.decompress(piece, 2**20))
            except zlib.error:
                self._is_damaged = True
            piece = self._inflater.unconsumed_tail

    def _awaits_gzips_end(self) -> bool:
        return not self._inflater.eof and self._inflated < MAX_INFLATED

    @property
    def is_cut_off(self) -> bool:
        if self._has_length:
            return False
        if self.start.startswith(_GZIP):
            return self._awaits_gzips_end()
        return any(re.match(start, self.start) and not re.search(end, self._tail) for start, end in _ENDINGS.items())
