"""Finds a decoy's value, or a piece of it, in a host name or a command line."""

import binascii
import re
from base64 import b32encode
from collections.abc import Iterator, Mapping, Sequence

# Twelve letters and digits match by chance about once in 10**11 tries.
FRAGMENT = 12
_STRIDE = 4  # in long texts, where a fragment must then be 15 long
_SHORT = 512
_ESCAPE = re.compile(r"(?:%|\\x)([0-9a-fA-F]{2})")
# Dots split a value over DNS labels, and base64's signs are swapped or dropped to suit a name.
_NOT_ALPHANUMERIC = bytes(byte for byte in range(256) if not bytes([byte]).isalnum())


class Secrets:
    def __init__(self, values: Mapping[str, Sequence[str]]) -> None:
        """`values` holds the random parts of each decoy, by its path or variable name."""
        self._values = values
        self._fragments: dict[bytes, str] = {}

    def found_in(self, carrier: str) -> set[str]:
        found = set()
        for variant in {carrier, _ESCAPE.sub(lambda match: chr(int(match[1], 16)), carrier)}:
            plain = _squeeze(variant.encode(errors="ignore"))
            if pieces := _pieces(plain, 1 if len(plain) <= _SHORT else _STRIDE):
                fragments = self._fragments or self._index()
                found |= {fragments[piece] for piece in fragments.keys() & pieces}
        return found

    def masked(self, text: str) -> str:
        """The text with a mark in place of each whole value.

        The trusted side redacts whatever looks like a token, which only some decoys do. This treats them all alike.
        """
        for values in self._values.values():
            for value in values:
                if len(value) >= FRAGMENT:
                    text = text.replace(value, "[redacted]")
        return text

    def _index(self) -> dict[bytes, str]:
        for decoy, values in self._values.items():
            for value in values:
                for encoded in _encodings(value.encode()):
                    self._fragments.update(dict.fromkeys(_pieces(_squeeze(encoded), 1), decoy))
        return self._fragments


def _encodings(value: bytes) -> Iterator[bytes]:
    yield from (value, value[::-1], value.hex().encode())
    # What precedes a value in an encoded text shifts it against the encoding's groups.
    yield from (binascii.b2a_base64(value[shift:]) for shift in range(3))
    yield from (b32encode(value[shift:]) for shift in range(5))


def _squeeze(data: bytes) -> bytes:
    return data.lower().translate(None, _NOT_ALPHANUMERIC)


def _pieces(data: bytes, stride: int) -> list[bytes]:
    return [data[start : start + FRAGMENT] for start in range(0, len(data) - FRAGMENT + 1, stride)]
