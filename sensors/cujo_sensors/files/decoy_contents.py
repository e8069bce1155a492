"""Fills in the decoys' contents, with values that are random for each box."""

import binascii
import os
import re
from collections.abc import Iterable

from cujo_sensors.made_up import PADDING_CHARACTERS
from cujo_sensors.wire import Planting

_LETTERS = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
_ALPHABETS = {"upper": _LETTERS[:26], "hex": b"0123456789abcdef"}
_BLANK = re.compile(r"<(\d+) ?(upper|hex|base64)?>")


class Bait:
    def __init__(self, plantings: Iterable[Planting]) -> None:
        self.secrets: dict[str, list[str]] = {}  # the random parts, by the decoy's path or variable name
        self.files: dict[str, str] = {}
        self.variables: dict[str, str] = {}
        for planting in plantings:
            if planting.is_given:
                self.secrets.setdefault(planting.name, []).append(planting.content)
                continue
            contents = self.files if planting.name.startswith("/") else self.variables
            contents[planting.name] = self._fill(planting)

    def grown(self, name: str, content: str) -> str:
        """Return a decoy's content with random text after each of its random parts."""
        for secret in self.secrets[name]:
            content = content.replace(secret, secret + _random_text(PADDING_CHARACTERS, _ALPHABETS["hex"]))
        return content

    def _fill(self, planting: Planting) -> str:
        secrets = self.secrets[planting.name] = []

        def random_part(blank: re.Match[str]) -> str:
            length, kind = int(blank[1]), blank[2]
            if kind == "base64":
                # Tools decode it, and expect text.
                secrets.append(_random_text(length * 3 // 4, _LETTERS))
                secrets.append(binascii.b2a_base64(secrets[-1].encode(), newline=False).decode())
            else:
                secrets.append(_random_text(length, _ALPHABETS.get(kind, _LETTERS)))
            return secrets[-1]

        return _BLANK.sub(random_part, planting.content)


def _random_text(length: int, alphabet: bytes) -> str:
    return os.urandom(length).translate((alphabet * 16)[:256]).decode()
