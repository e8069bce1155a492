"""The published result of a scan: what `cujo scan --json` prints. Fields may be added, and never changed or removed.

Every string here may hold text from the pull request. Escape it where it is shown.
"""

from enum import StrEnum
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from cujo_service.scan.model.causes import Cause


class Severity(StrEnum):
    CRITICAL = "critical"
    WARN = "warn"
    INFO = "info"

    @property
    def rank(self) -> int:
        """0 for the gravest."""
        return list(Severity).index(self)


class Verdict(StrEnum):
    BLOCK = "block"
    INCONCLUSIVE = "inconclusive"
    WARN = "warn"
    PASS = "pass"


class Phase(StrEnum):
    """What a step is for. Some behaviour is ordinary in a test and alarming in an install."""

    INSTALL = "install"
    IMPORT = "import"  # a dependency's start-up or import
    TEST = "test"
    SMOKE = "smoke"
    PROBE = "probe"
    WAKE = "wake"  # made-up calls of code that nothing else runs


# Nobody has asked the code to do anything yet.
BEFORE_USE = (Phase.INSTALL, Phase.IMPORT)

Mode = Literal["enforce", "advisory"]
Conclusion = Literal["success", "neutral", "failure", "action_required"]

_OUTCOMES: dict[Verdict, tuple[int, Conclusion]] = {
    Verdict.BLOCK: (1, "failure"),
    Verdict.INCONCLUSIVE: (3, "action_required"),
    Verdict.WARN: (0, "neutral"),
    Verdict.PASS: (0, "success"),
}


class Published(BaseModel):
    model_config = ConfigDict(frozen=True)


class Finding(Published):
    rule: str
    severity: Severity
    title: str  # one line: who did what to which target
    package: str | None = None
    path: str | None = None  # in the repository at head
    line: int | None = None
    evidence: tuple[str, ...] = ()
    detail: str = ""  # a few lines of output or a failure message
    advice: str = ""  # what to do
    inconclusive: bool = False  # the scan could not look
    host: str | None = None  # the name that, if allowed, would settle this finding
    # Equal for the same finding on another push, whatever its line or temporary names.
    fingerprint: str = ""
    cause: Cause | None = None  # of an inconclusive finding
    woken_by: str = ""  # the made-up call that set it off, where no install, import or test did
    allow: tuple[str, ...] = ()  # the lines under `allow:` in `.cujo.yml` that would make it a note
    allowed_by: tuple[str, ...] = ()  # the entries there that did


class Evidence(Published):
    id: str
    turn: str
    step: int | None = None  # an index into the turn's steps
    kind: str  # a sensor event's kind, or "test", "step", "sensor" or "file"
    target: str
    detail: str = ""
    sensors: tuple[str, ...] = ()  # who saw it; "gateway" among them
    process: int | None = None  # an id among the step's processes
    actor: str = ""
    stack: tuple[str, ...] = ()  # "file:line", innermost first
    count: int = 1
    new: bool = False  # base does not show it
    from_registry: bool = False  # an ordinary download of packages


class ProcessRecord(Published):
    id: int
    parent: int | None = None
    command: str
    count: int = 1
    new: bool = False
    by_cujo: bool = False  # Cujo's own command started it, and no code under review did


class FileRecord(Published):
    path: str
    change: str
    count: int = 1
    process: int | None = None


class StepRecord(Published):
    name: str
    phase: Phase
    command: str
    exit_code: int | None
    timed_out: bool = False
    started: float  # seconds after the scan began
    seconds: float
    output: str = ""
    output_is_cut: bool = False  # `output` is only the end; `cujo logs` has more
    processes: tuple[ProcessRecord, ...] = ()
    files: tuple[FileRecord, ...] = ()


class SensorRecord(Published):
    name: str
    armed: bool  # throughout the turn
    reason: str = ""


class TurnRecord(Published):
    name: str  # "base", "head", "pypi dependencies", "pypi dependencies on base"
    side: Literal["base", "head"]
    commit: str
    cached: bool = False
    sensors: tuple[SensorRecord, ...] = ()
    caps: tuple[str, ...] = ()  # where a cap cut evidence
    steps: tuple[StepRecord, ...] = ()


class TestCounts(Published):
    passed: int = 0
    failed: int = 0
    skipped: int = 0

    def __str__(self) -> str:
        return ", ".join(f"{count:,} {status}" for status, count in self if count) or "none ran"


class Tests(Published):
    base: TestCounts = TestCounts()
    head: TestCounts = TestCounts()
    regressions: tuple[str, ...] = ()
    flaky: tuple[str, ...] = ()
    new_failing: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()  # newly skipped ones too
    fixed: tuple[str, ...] = ()
    new_skipped: tuple[str, ...] = ()  # base lacks them, and head skips them
    still_failing: tuple[str, ...] = ()  # on both sides
    unfinished: str = ""  # why head's counts lack some or all of its tests


Woken = Literal["fully", "partly", "not", "nothing-to-wake"]


class PackageAct(Published):
    """Something that a changed package was seen to do, whether or not a rule holds it against the change."""

    kind: Literal["host", "program", "read", "write"]
    target: str
    when: Literal["install", "import", "wake"]
    new: bool  # the version that it replaces was not seen to do this


class Dependency(Published):
    ecosystem: str
    name: str
    version: str | None
    examined: bool
    previous: str | None = None  # the version on base
    via: tuple[str, ...] = ()  # its parents, the declared one first
    path: str | None = None
    line: int | None = None
    reason: str = ""  # why it was not examined
    woken: Woken | None = None  # how much of its changed code was called; results that an earlier Cujo stored have none
    acts: tuple[PackageAct, ...] = ()


class NotChecked(Published):
    what: str
    reason: str


class Environment(Published):
    """What head ran with."""

    model_config = ConfigDict(serialize_by_alias=True, validate_by_name=True)

    tools: dict[str, str] = {}  # name to version
    services: tuple[str, ...] = ()
    read_from: tuple[str, ...] = Field(default=(), alias="from")  # the files that asked for these


class LineRange(Published):
    path: str
    line: int
    end_line: int


class Coverage(Published):
    """Of the changed lines that can run. It informs, and never changes the verdict."""

    changed_lines: int = 0
    ran: int = 0
    not_run: tuple[LineRange, ...] = ()


class ScanResult(Published):
    schema_version: Literal[1] = 1
    run_id: str
    verdict: Verdict
    base: str
    head: str
    mode: Mode = "enforce"
    policy_digest: str = ""
    sandbox: str = ""
    seconds: float = 0
    findings: tuple[Finding, ...] = ()  # the most severe first
    tests: Tests = Tests()
    dependencies: tuple[Dependency, ...] = ()
    evidence: tuple[Evidence, ...] = ()
    turns: tuple[TurnRecord, ...] = ()
    not_checked: tuple[NotChecked, ...] = ()
    environment: Environment = Environment()
    coverage: Coverage | None = None  # None where it was not measured
    cause: Cause | None = None  # what an inconclusive result leads with; results stored without one have none
    tried: str = ""  # what `cujo try` was asked; base and head are then commits of a project that it made

    @property
    def exit_code(self) -> int:
        return 0 if self.mode == "advisory" else _OUTCOMES[self.verdict][0]

    @property
    def conclusion(self) -> Conclusion:
        if self.mode == "advisory" and self.verdict is not Verdict.PASS:
            return "neutral"
        return _OUTCOMES[self.verdict][1]

    @property
    def notable(self) -> tuple[Finding, ...]:
        """The findings that made the verdict."""
        return tuple(finding for finding in self.findings if finding.severity is not Severity.INFO)
