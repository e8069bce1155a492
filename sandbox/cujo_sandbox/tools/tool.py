"""One version of one tool, as a box sees it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

# How often long work tells of its progress. That is also when it finds out that its scan was cancelled.
TELL_SECONDS = 5


class ToolError(Exception):
    """A tool cannot be had. The message says why, and what to try."""


@dataclass(frozen=True)
class Tool:
    name: str
    version: str
    path: tuple[str, ...] = ()  # folders to put first on PATH; none if the box's own PATH finds this version
    variables: Mapping[str, str] = field(default_factory=dict, hash=False)
    mounts: Mapping[str, Path] = field(default_factory=dict, hash=False)  # the path in the box to that on the host
    stored: bool = False  # it comes from the store
    second_choice: bool = False  # a slow build, or one that cannot compile extensions


def version_numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)]


def printed_version(output: str) -> str | None:
    """The final release that a program's `--version` names."""
    found = re.search(r"(\d+(?:\.\d+)+)(-?(?:a\d|b\d|rc|alpha|beta|nightly))?", output)
    return found[1] if found and not found[2] else None
