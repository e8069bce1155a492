"""What came of running again the tests that pass on base and fail on head."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Literal


class Scope(IntEnum):
    """How much runs with a suspect. A test may fail, or pass, only after others have run."""

    TEST = 0
    FILE = 1
    SUITE = 2


@dataclass(frozen=True)
class Rerun:
    side: Literal["base", "head"]
    scope: Scope
    # By each suspect's id on head: whether it passed, or None if the run gave no result for it.
    passed: dict[str, bool | None]
