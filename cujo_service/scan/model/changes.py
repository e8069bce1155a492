"""The files that differ between base and head."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Change:
    """A changed file. A path is None on the side that lacks it, and the two differ after a rename."""

    old: str | None
    new: str | None


def renames_in(changes: Iterable[Change]) -> dict[str, str]:
    """New paths by old."""
    return {change.old: change.new for change in changes if change.old and change.new}
