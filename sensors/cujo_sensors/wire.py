"""The conversation with the trusted side: a set-up line, a pack and steps come in, and reports go out."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

Row = dict[str, Any]

MAX_TEXT = 4096
MAX_NAME = 256


class Planting(NamedTuple):
    """One decoy. `cujo_sandbox.credentials.Credential` describes the fields."""

    name: str  # a file's absolute path, or a variable's name
    content: str
    is_elsewhere: bool = False
    token_commands: Sequence[str] = ()
    linked_readers: Sequence[str] = ()
    is_given: bool = False


class Setup(NamedTuple):
    run_id: str
    commit: str
    tags: Mapping[str, str]
    shallow: Sequence[str]
    pack_bytes: int
    registries: Sequence[str]
    sensitive: Sequence[str]
    decoys: Sequence[Sequence[Any]]  # the fields of each `Planting`
    package_folders: Sequence[str]
    submodules: Mapping[str, str] = {}
    host_names: Sequence[str] = ()
    # Registries on the host's loopback. The box has them at the same address and port.
    loopback_registries: Sequence[tuple[str, int]] = ()
    memory_bytes: int = 0  # the cap that the supervisor must keep itself, if nothing outside does


class Step(NamedTuple):
    """`cujo_sandbox.steps.Step` describes the fields."""

    name: str
    command: str
    timeout: float
    cwd: str = "."
    env: Mapping[str, str] = {}
    files: Mapping[str, str] = {}
    collect: Sequence[str] = ()
    hosts: Sequence[str] = ()
    decoy_variables: bool = False
    runs_packages: bool = False
    kernel_witness: bool = True
    proxy_variables: bool = True
    sinkhole: bool = False
    grown: Sequence[str] = ()
    patience: float = 0
    terminal: Sequence[int] = ()


def text(value: str, limit: int = MAX_TEXT) -> str:
    """Fit for a report: bounded, with the bytes of a name that is not UTF-8 spelled out."""
    return value[:limit].encode(errors="surrogateescape").decode(errors="backslashreplace")[:limit]


class Wire:
    def __init__(self) -> None:
        # Off the standard descriptors, so that no child inherits them and no stray print lands in a report.
        self._input = os.fdopen(os.dup(0), "rb")
        self._output = os.fdopen(os.dup(1), "wb")
        nothing = os.open(os.devnull, os.O_RDWR)
        os.dup2(nothing, 0)
        os.dup2(nothing, 1)
        os.close(nothing)

    def fileno(self) -> int:
        return self._input.fileno()

    def setup(self) -> Setup:
        return Setup(**json.loads(self._input.readline()))

    def pack(self, size: int) -> Iterator[bytes]:
        while size and (piece := self._input.read(min(size, 2**20))):
            size -= len(piece)
            yield piece

    def steps(self) -> Iterator[Step]:
        for line in self._input:
            yield Step(**json.loads(line))

    def send(self, report: Row) -> None:
        self._output.write(json.dumps(report, ensure_ascii=False, separators=(",", ":")).encode() + b"\n")
        self._output.flush()
