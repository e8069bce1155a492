"""What each form of sandbox provides."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol

from cujo_sandbox.tools.tool import Tool
from cujo_sensors.layout import HOME, SENSORS_ROOT

Kind = Literal["docker", "bubblewrap"]

SUPERVISOR = ("python3", "-I", "-S", f"{SENSORS_ROOT}/cujo_sensors/main.py")
SCRATCH_MOUNTS = {HOME: "0755", "/tmp": "1777", "/dev/shm": "1777"}  # all that a box can write, with its mode
CHUNK = 2**18
MAX_COMPLAINT = 2000  # bytes kept from the end of a box's standard error


class SandboxError(Exception):
    """A wrong set-up. The message names the cause and the fix."""


@dataclass(frozen=True)
class Launch:
    """All that a new box is given."""

    run_id: str
    command: tuple[str, ...]
    environment: Mapping[str, str]
    mounts: Mapping[str, Path]  # read-only: the path in the box to the path on the host


class Box(Protocol):
    """A running box. Its methods raise OSError once it, or its engine, is gone."""

    def send(self, data: bytes) -> None:
        """Write to its standard input."""

    def output(self) -> Iterator[bytes]:
        """Its standard output, until it ends."""

    def last_words(self) -> str:
        """Once destroyed, the end of its standard error. Raises SandboxError if no box can start on this host."""

    def interrupt(self) -> None:
        """Make `send` and `output` return at once. Any thread may call this."""

    def destroy(self) -> None:
        """End every process in it, and free what it held."""


class Form(Protocol):
    """A way of making boxes."""

    kind: Kind
    identity: str  # changes when the tools in its boxes do
    has_cgroups: bool  # the kernel caps its boxes' memory and CPU
    python: str  # the path of the Python that its boxes have

    def start(self, launch: Launch) -> Box: ...

    def own_tools(self, name: str) -> list[Tool]:
        """The versions of a tool that its boxes can have with no download, best first."""

    def output_of(self, *command: str) -> str | None:
        """What a program prints that its boxes have and the host lacks."""

    def sweep(self, is_live: Callable[[str], bool]) -> None:
        """Remove this installation's boxes whose run is not live."""

    def close(self) -> None: ...
