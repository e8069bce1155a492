"""The job that tests one project, as a box is to run it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime

from cujo_service.scan.ecosystems.interface import Need
from cujo_service.scan.planning.tools.versions import allows, alternatives, series
from cujo_service.scan.planning.workflows.step_reading import Owns, ReadStep
from cujo_service.scan.planning.workflows.survey import Provisions, ReadJob


@dataclass(frozen=True)
class JobRow:
    """A job with one row of its matrix."""

    job: ReadJob
    steps: tuple[ReadStep, ...]  # up to the last that tests the project
    provisions: Provisions
    tools: Mapping[str, Need]  # by name: the version with which its tests run

    def fits(self, versions: Mapping[str, str]) -> bool:
        """Return whether its tools have these versions."""
        for tool, need in self.tools.items():
            ranges = alternatives(tool, need.versions, datetime.now(UTC).date())
            if ranges and tool in versions and not any(allows(tool, series(tool, r), versions[tool]) for r in ranges):
                return False
        return True


@dataclass(frozen=True)
class ChosenJob:
    ecosystem: str
    rows: tuple[JobRow, ...] = field(repr=False)  # the best first, then those that would serve as well
    owns: Owns = field(repr=False, compare=False)
    # False if its tests are those of a project around this one, so that only its set-up is of use.
    tests_the_project: bool = True
    is_partial: bool = False  # another job or row runs other tests of the project, which detection may find

    @property
    def title(self) -> str:
        job = self.rows[0].job.instance.job
        return f"the job {job.key} of {job.path}"

    @property
    def seconds_allowed(self) -> int:
        """Return how long the workflow lets it run, or 0 if it does not say."""
        return 60 * self.rows[0].job.instance.job.minutes

    def row_for(self, versions: Mapping[str, str]) -> JobRow:
        """Return the row for the tools that the box has, so that a step which names a version names theirs."""
        return next((row for row in self.rows if row.fits(versions)), self.rows[0])

    def runs_as(self, other: "ChosenJob | None") -> bool:
        """Return whether both have the same steps, variables and servers."""
        return other is not None and self._content() == other._content()

    def _content(self) -> object:
        row = self.rows[0]
        steps = [(read.step.written, read.step.script, read.step.env) for read in row.steps]
        return steps, row.job.env, row.job.instance.job.services
