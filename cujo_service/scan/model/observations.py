"""All that a scan saw, before any judgement. The verdict is a pure function of it, and it is what gets stored."""

from datetime import date
from typing import Literal

from pydantic import BaseModel, ConfigDict

from cujo_sandbox.reports import SENSORS, FreeText, Health, Hello, StepReport
from cujo_service.scan.model.accounting import Planned, Skipped
from cujo_service.scan.model.changes import Change
from cujo_service.scan.model.ids import StoredProjectId
from cujo_service.scan.model.packages import Examined
from cujo_service.scan.model.policy import HostException, Policy
from cujo_service.scan.model.reruns import Rerun
from cujo_service.scan.model.result import Coverage, Environment, Phase, Woken
from cujo_service.scan.model.rules import Rule
from cujo_service.scan.model.testing import Chore, Readiness, TestRun

Side = Literal["base", "head"]
BUILD = "The build"
# The decoys for a job's token and its other secrets, and what stands for the host when one leaks into the job's log.
JOB_TOKEN, SECRET_PREFIX, JOB_LOG = "GITHUB_TOKEN", "secrets.", "the log"


class Seen(BaseModel):
    model_config = ConfigDict(frozen=True)


class WrittenStep(Seen):
    """The line of a workflow, or of the settings of hooks, for which a step ran."""

    path: str
    line: int | None = None
    secrets: tuple[str, ...] = ()  # the decoys that it names


class StepSeen(Seen):
    name: str
    phase: Phase
    command: FreeText
    report: StepReport
    started: float = 0
    packages: tuple[str, ...] = ()
    hosts: tuple[str, ...] = ()  # allowed by the policy or the operator; exceptions are not among them
    rerun: bool = False
    sinkhole: bool = False  # every host was answered inside the box
    output_is_cut: bool = False  # the report holds only the end of it
    written: WrittenStep | None = None

    @property
    def is_batch(self) -> bool:
        return self.phase is Phase.IMPORT and len(self.packages) > 1

    @property
    def lapse(self) -> str:
        """How the box or a sensor failed in this step, if one did."""
        down = (f"the {each.sensor} sensor failed: {each.reason}" for each in self.report.health if not each.armed)
        return next(iter((*self.report.faults, *down)), "")


class TurnSeen(Seen):
    name: str
    side: Side
    commit: str
    hello: Hello
    steps: tuple[StepSeen, ...] = ()
    cached: bool = False
    skipped: tuple[Skipped, ...] = ()
    opens_folder: bool = False  # its steps run in the sinkhole, though nothing about them is made up
    has_box: bool = True  # false where there was nothing to run

    @property
    def faults(self) -> list[str]:
        faults = (fault for step in self._needed_steps for fault in step.report.faults)
        return list(dict.fromkeys([*self.hello.faults, *faults]))

    @property
    def _needed_steps(self) -> list[StepSeen]:
        """Made-up calls may wreck a box. They come last, so all that is lost is more of them."""
        return [step for step in self.steps if self.opens_folder or not step.sinkhole]

    @property
    def unwatched_waking(self) -> list[int]:
        """The steps that `faults` and `health` do not answer for, and in which the box or a sensor failed."""
        return [
            index for index, step in enumerate(self.steps) if step.sinkhole and step.lapse and not self.opens_folder
        ]

    @property
    def health(self) -> list[Health]:
        """Each sensor's worst state in the turn. One that never said it was armed was not."""
        first = {health.sensor: health for health in self.hello.health}
        lapses = {each.sensor: each for step in self._needed_steps for each in step.report.health if not each.armed}
        return [
            lapses.get(name) or first.get(name) or Health(sensor=name, armed=False, reason="it did not report")
            for name in SENSORS
        ]

    @property
    def sound(self) -> bool:
        """Nothing went wrong with the looking itself."""
        armed = all(health.armed for health in self.health)
        is_whole = not self.faults and not any(step.report.timed_out or step.lapse for step in self.steps)
        was_served = not any(row.is_registrys_trouble for step in self.steps for row in step.report.gateway)
        return armed and is_whole and was_served


class ProjectSeen(Seen):
    """One project's install and tests. The step numbers are the last step of each."""

    install: Readiness
    install_step: int | None = None
    tests: TestRun | None = None
    test_step: int | None = None
    reruns: tuple[Rerun, ...] = ()  # on head's suite, those of both sides
    moved: tuple[str, ...] = ()  # failing tests that base has in another file or class, as their text shows

    @property
    def baseline(self) -> TestRun | None:
        """What the other side is compared with. After a failed install nothing is known of the tests."""
        return self.tests if self.install.allows_tests else TestRun(exit_ok=False, complete=False)

    @property
    def chores(self) -> list[Chore]:
        """The build too, which stands as done wherever the install did not fail at it."""
        install = self.install
        build = Chore(BUILD, "build", install.ok, install.output, install.obstacle)
        return [build, *(self.tests.chores if self.tests else ())] if install.allows_tests else []


class SmokeSeen(Seen):
    step: int
    problems: dict[str, FreeText]  # by check; empty text where it worked


class SideSeen(Seen):
    turn: TurnSeen
    projects: dict[StoredProjectId, ProjectSeen] = {}
    smoke: SmokeSeen | None = None
    coverage: Coverage | None = None
    base_again: TurnSeen | None = None  # where base reran the tests that failed on this side


class OldVersionSeen(Seen):
    """What is known of the version that a package replaces, besides what its steps show."""

    calls: tuple[str, ...] = ()  # the labels of head's calls whose function it has too, and ran to the end
    hosts_named: tuple[str, ...] = ()  # of those that the new version reached, the ones that its code or data names
    is_cut_short: bool = False  # the time ran out before it had been woken as far as the new version called for


class ChangedPackage(Seen):
    examined: Examined
    previous: str | None = None
    lacks_previous: bool = False  # that version was needed for comparison, and could not be examined
    is_published: bool = False  # it and all that it needs are a registry's releases, unpatched
    woken: Woken = "not"
    old: OldVersionSeen | None = None  # only if it replaces a version, and did something when it was woken


class DependenciesSeen(Seen):
    ecosystem: str
    base: TurnSeen
    head: TurnSeen
    changed: tuple[ChangedPackage, ...] = ()
    folders: tuple[str, ...] = ()  # that were resolved on both sides
    is_cut_short: bool = False  # another try at waking might get further


class PrecedentSeen(Seen):
    """A long-standing release of a package that would block, run by itself."""

    ecosystem: str
    package: str
    version: str
    days: int  # since it was published
    turn: TurnSeen


class Absent(Seen):
    """What a commit refers to and a box does not get."""

    submodules: tuple[str, ...] = ()
    lfs: bool = False


class Notice(Seen):
    """Something that a changed file says, where no box is needed to tell."""

    rule: Literal[Rule.LOCK_MISMATCH, Rule.SOURCE_CHANGED, Rule.AUTO_RUN, Rule.NOT_EXAMINED, Rule.WORKFLOW_RISK]
    subject: str  # an address, a command, or the version of a package that is not examined
    path: str
    line: int | None = None
    package: str | None = None
    ecosystem: str = ""  # of a package that is not examined
    # The words of a warning, where its rule's own do not fit.
    title: FreeText = ""
    advice: str = ""

    @property
    def why_not_examined(self) -> str:
        return f"{self.ecosystem} packages are not examined"


class Observations(Seen):
    version: Literal[3] = 3  # of this format
    rule_book: str = ""  # the digest of the rules that judge it. What other rules judged is never read back
    run_id: str
    base: SideSeen
    head: SideSeen
    tried: str = ""  # the package of a `cujo try`, which has no project to test
    sandbox: str = ""
    seconds: float = 0
    day: date = date.min  # of the scan, in UTC
    is_inert: bool = False  # the change touches only prose, pictures and the like
    known_flaky: tuple[str, ...] = ()  # tests that flaked in earlier scans, for no reason that this change shares
    retired_tests: tuple[str, ...] = ()  # base's, which the change removes with the code that they test
    policy: Policy = Policy()
    timeout: int = 0
    exceptions: tuple[HostException, ...] = ()
    registries: tuple[str, ...] = ()
    changes: tuple[Change, ...] = ()
    dependencies: tuple[DependenciesSeen, ...] = ()
    skipped_folders: tuple[str, ...] = ()  # folders past the limit on projects
    skipped_dependents: tuple[str, ...] = ()  # the same, of unchanged projects that install a changed one
    foreign_language: str = ""  # that most of the code is in, if Cujo does not know it
    head_policy_error: str = ""
    absent_on_base: Absent = Absent()
    absent_on_head: Absent = Absent()
    planned: tuple[Planned, ...] = ()
    skipped: tuple[Skipped, ...] = ()  # by the plan; each turn has its own
    environment: Environment = Environment()
    woken_on_base: tuple[TurnSeen, ...] = ()  # only where waking head's own code gave a finding
    release_ages: dict[str, int] = {}  # in seconds, by "ECOSYSTEM NAME VERSION", where the registry says
    precedents: tuple[PrecedentSeen, ...] = ()  # their turns are neither side's, and so are not among `turns`
    undated: tuple[str, ...] = ()  # packages that have no precedent because their registry was down when asked
    fresh_days: int = 0
    floating: tuple[str, ...] = ()  # of the fresh releases, those that a range chose
    notices: tuple[Notice, ...] = ()
    opened: tuple[TurnSeen, ...] = ()  # these ran what an editor runs when the folder opens

    @property
    def turns(self) -> list[TurnSeen]:
        return [
            self.base.turn,
            self.head.turn,
            *(turn for each in self.dependencies for turn in (each.base, each.head) if turn.has_box),
            *filter(None, [self.head.base_again]),
            *self.woken_on_base,
            *self.opened,
        ]
