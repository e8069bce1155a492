"""How a scan answers for all that changed: each planned item ends with a result, or a record of why it has none."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Literal


class Effect(StrEnum):
    """What leaving something out does to the verdict."""

    NONE = "none"  # it is listed, and that is all
    WARN = "warn"
    INCONCLUSIVE = "inconclusive"


@dataclass(frozen=True)
class Skipped:
    """The only way to leave work out."""

    what: str  # a path, a package, a step, or the `Planned.label` that it answers for
    reason: str
    effect: Effect
    remedy: str = ""  # the one line that mends it
    path: str | None = None  # in the repository, with `line`
    line: int | None = None


@dataclass(frozen=True)
class Planned:
    """Something that the change touched."""

    kind: Literal["project", "dependencies"]
    ecosystem: str
    folder: str
    is_sample: bool = False  # it lies where samples do, and those often cannot be installed
    is_untouched: bool = False  # it runs only because it uses something that changed

    @property
    def label(self) -> str:
        """For a project, its key among a side's suites."""
        return f"{self.ecosystem}:{self.folder}"
