"""How a scan answers for all that changed: each planned item ends with a result, or a record of why it has none."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Literal

from cujo_sandbox.reports import FreeText
from cujo_service.scan.model.ids import ProjectId, StoredProjectId


class Effect(StrEnum):
    """What leaving something out does to the verdict."""

    NONE = "none"  # it is listed, and that is all
    WARN = "warn"
    INCONCLUSIVE = "inconclusive"


@dataclass(frozen=True)
class Skipped:
    """The only way to leave work out."""

    what: str  # a path, a package, a step, or the `Planned.project` that it answers for
    reason: FreeText
    effect: Effect
    remedy: FreeText = ""  # the one line that mends it
    path: str | None = None  # in the repository, with `line`
    line: int | None = None
    only_tests_of: StoredProjectId | None = None  # the project that has no tests but these


@dataclass(frozen=True)
class Planned:
    """Something that the change touched."""

    kind: Literal["project", "dependencies"]
    ecosystem: str
    folder: str
    is_sample: bool = False  # it lies where samples do, and those often cannot be installed
    is_untouched: bool = False  # it only uses what changed, or it has no tests and none of its files changed

    @property
    def project(self) -> ProjectId:
        return ProjectId(self.ecosystem, self.folder)


MAX_PROJECTS = 30
