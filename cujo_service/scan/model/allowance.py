"""An entry under `allow` in `.cujo.yml`: a repository's standing answer to one finding."""

import re
from datetime import date

from pydantic import BaseModel, ConfigDict

ACTORS = ("package", "path")
TARGETS = ("host", "read", "write")
# What YAML reads as it stands inside braces, and what needs no escape between double quotes in a line of Markdown.
_PLAIN = re.compile(r"(?!null$)(?:~/|[\w./])(?:[\w./=+-]|::?(?=\w)| (?=\w))*", re.ASCII)
_UNSAFE = re.compile(r"""[^\w ./:,=+()\[\]{}@~'#*-]|(?<= ) """, re.ASCII)


class Allowance(BaseModel):
    """It names `test` alone, or one of `ACTORS` with one of `TARGETS`."""

    model_config = ConfigDict(frozen=True)

    package: str | None = None
    path: str | None = None  # a file of the repository
    test: str | None = None
    host: str | None = None
    read: str | None = None
    write: str | None = None
    reason: str
    until: date | None = None  # its last day

    def has_lapsed(self, day: date) -> bool:
        return self.until is not None and self.until < day

    def __str__(self) -> str:
        """Return the entry as one line of YAML. No value, whoever chose it, can end it or add to it."""
        return "{" + ", ".join(f"{key}: {_scalar(str(value))}" for key, value in self if value is not None) + "}"


def _scalar(text: str) -> str:
    if _PLAIN.fullmatch(text):
        return text
    return '"' + _UNSAFE.sub(lambda found: _escape(ord(found[0])), text) + '"'


def _escape(code: int) -> str:
    return f"\\x{code:02x}" if code <= 0xFF else f"\\U{code:08x}"
