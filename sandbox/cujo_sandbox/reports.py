"""What comes out of a box. All of it is untrusted, and is parsed once into these bounded, frozen types."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field


class MayHoldSecret:
    """Marks the type of a field whose text the code in a box chose. Such text is redacted before it is stored."""


FreeText = Annotated[str, MayHoldSecret]
Name = Annotated[str, Field(max_length=256)]
Text = Annotated[str, Field(max_length=4096)]
ShortFreeText = Annotated[Text, MayHoldSecret]
Count = Annotated[int, Field(ge=0, lt=2**63)]

Sensor = Literal["decoy", "proxy", "fsdiff", "audit", "kernel"]
SENSORS: tuple[Sensor, ...] = ("decoy", "proxy", "fsdiff", "audit", "kernel")

MAX_ANCESTORS = 64
MAX_ROWS = 5_000  # of one kind in one step; the supervisor folds and cuts well before this
MAX_OUTPUT = 32_768  # characters: the end of what a step printed
MAX_LOG = 4 * 2**20  # characters that came before those
MAX_COLLECTED = 32 * 2**20  # characters in all of a step's collected files: the results of about 200,000 tests


class Row(BaseModel):
    model_config = ConfigDict(frozen=True)


class Health(Row):
    sensor: Sensor
    armed: bool
    reason: ShortFreeText = ""  # why it is not armed


class Cut(Row):
    """Evidence that a cap dropped. Rows folded into a count are not cut."""

    what: Name
    dropped: Count


class Frame(Row):
    """A line of code, by the word of a hook inside the process. The pull request can forge it."""

    file: Text
    line: Count
    function: Name = ""


# Innermost first, without the interpreter's own library and our hooks.
Stack = Annotated[tuple[Frame, ...], Field(max_length=32)]


class Process(Row):
    """One exec, or `count` like ones. A fork that does not exec counts as its parent."""

    id: Count  # not a pid; unique within the step
    parent: Count | None = None  # None for the step's own shell
    program: Text  # the absolute path given to exec, so a script and not its interpreter
    argv: Annotated[tuple[ShortFreeText, ...], Field(max_length=64)] = ()
    cwd: Text = ""
    stack: Stack = ()  # the code in the parent that started it
    count: Count = 1


EventKind = Literal[
    "decoy",  # target: its absolute path, whatever name it was opened by; detail: an owning library in the opener
    # target: the decoy's path or variable name; detail: the host name or command line that carried its value or, if
    # `port` is set, the host in whose name the sinkhole was sent it
    "leak",
    "lookup",  # target: the name, in lower case
    "connect",  # target: the name or, failing that, the address; `port` is set. Egress only
    "write",  # target: the resolved sensitive path; detail: created, changed, removed, ...
    "overwrite",  # target: a tracked file, or a package's; detail: changed or removed
    "page",  # target: "network" or "wallet"; detail: what code did to that part of a made-up web page
    "remote-code",  # target: the host; detail: its answer ran as a "script" or a "program", or was a program's "input"
    "tamper",  # target: the sensor or "supervisor"; detail: what was tried
    "startup-hook",  # target: a new or changed `.pth` file that runs code; detail: the line
    "linger",  # target: the program of a process that was still running when the grace ran out
]


class Event(Row):
    """Something a process did, with what every sensor saw of it joined into one row.

    An act that an unforgeable sensor saw, and that no hook accounts for, is a row of its own with no stack.
    """

    kind: EventKind
    target: Text
    port: Annotated[int, Field(ge=0, le=65535)] | None = None
    detail: ShortFreeText = ""
    sensors: Annotated[tuple[Sensor, ...], Field(max_length=len(SENSORS))] = ()
    process: Count | None = None
    stack: Stack = ()
    count: Count = 1
    sent: Count = 0
    received: Count = 0
    by_size: bool = False  # a leak in which no decoy was recognised, but what was sent grew with this one


class FileChange(Row):
    """A changed file, or `count` of them below a folder."""

    path: Text
    change: Literal["created", "changed", "removed"]
    count: Count = 1
    process: Count | None = None


Cause = Literal[
    "",
    # Refused by the gateway.
    "not-allowed",
    "malformed",
    "not-tls",
    "other-name",  # the TLS hello is for `named`, or for no host
    "not-public",
    "write",  # `request` would have stored something in a registry
    # Allowed, and failed.
    "unresolved",
    "unreachable",
    "login-needed",  # the registry wants one, or refused the one that Cujo has
    "login-withheld",  # Cujo has one, which this scan may not use
    "private",  # the operator keeps that package's name from the registry, so it was not asked
    # Either.
    "too-many",
]


class GatewayRow(Row):
    """Connections that the box asked for. The gateway writes these; the box cannot."""

    host: Text
    port: Count
    allowed: bool
    reason: ShortFreeText = ""  # why it was refused, or why an allowed one failed
    count: Count = 1
    sent: Count = 0
    received: Count = 0
    cause: Cause = ""
    named: Text = ""
    request: Text = ""  # the method and the path of the first such request

    @property
    def is_registrys_trouble(self) -> bool:
        """Whether a registry failed to answer a request that the gateway read. A tunnel's row names no request."""
        return bool(self.request) and self.cause in ("unresolved", "unreachable")


class Hello(Row):
    """The first report of a turn: the code is checked out and each sensor has tested itself."""

    health: Annotated[tuple[Health, ...], Field(max_length=len(SENSORS))] = ()
    # From the trusted side: why the box could not start, or what was malformed.
    faults: tuple[FreeText, ...] = ()


class StepReport(Row):
    # None if the step timed out or the box died.
    exit_code: Annotated[int, Field(strict=True, ge=-255, le=255)] | None = None
    timed_out: bool = False
    seconds: Annotated[float, Field(ge=0, allow_inf_nan=False)] = 0
    output: Annotated[FreeText, Field(max_length=MAX_OUTPUT)] = ""  # standard output and error together
    # What came before `output`, and how much came before that. They are for `cujo logs`, and no rule reads them.
    earlier_output: Annotated[str, Field(max_length=MAX_LOG, exclude=True)] = ""
    dropped_bytes: Count = 0
    collected: dict[Text, str] = {}  # absolute path to text
    health: Annotated[tuple[Health, ...], Field(max_length=len(SENSORS))] = ()
    cuts: Annotated[tuple[Cut, ...], Field(max_length=64)] = ()
    processes: Annotated[tuple[Process, ...], Field(max_length=MAX_ROWS)] = ()
    events: Annotated[tuple[Event, ...], Field(max_length=MAX_ROWS)] = ()
    files: Annotated[tuple[FileChange, ...], Field(max_length=MAX_ROWS)] = ()
    # The box's own caps that the step ran into, so that a failure is not put down to the author.
    exhausted: Annotated[tuple[Literal["disk", "memory", "processes"], ...], Field(max_length=3)] = ()
    # The command lines of the processes that the watchdog for hangs stopped.
    hung: Annotated[tuple[Annotated[FreeText, Field(max_length=4096)], ...], Field(max_length=16)] = ()
    # The last two are set by the trusted side, whatever the box sent.
    gateway: tuple[GatewayRow, ...] = ()
    faults: tuple[FreeText, ...] = ()  # malformed parts, a dead box, a dead gateway

    @property
    def ok(self) -> bool:
        return self.exit_code == 0


def ancestry(processes: Mapping[int | None, Process], process_id: int | None) -> Iterator[Process]:
    """Itself first. A forged report can hold a cycle, which the limit ends."""
    for _ in range(MAX_ANCESTORS):
        if not (process := processes.get(process_id)):
            return
        yield process
        process_id = process.parent
