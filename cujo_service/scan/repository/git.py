"""Runs git on the trusted side, in a way that a repository cannot configure."""

import os
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from threading import Timer

from cujo_service.errors import CujoError
from cujo_service.text import one_line

TIMEOUT_SECONDS = 600
MAX_OUTPUT = 64 * 2**20

# No command that checks files out is run, so no filter applies. These close what is left.
_SETTINGS = ("core.hooksPath=/dev/null", "core.fsmonitor=false", "core.quotePath=false", "safe.directory=*")
_ENVIRONMENT = {
    "GIT_ALLOW_PROTOCOL": "",  # a partial clone would otherwise fetch from a remote of its own choosing
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_TERMINAL_PROMPT": "0",
    "LC_ALL": "C",
}


class GitError(CujoError):
    """Git failed."""

    said = ""  # in its own words
    exit_code = 0


class TooLargeError(CujoError):
    """An input is past one of the stated limits."""


type Input = bytes | Iterable[bytes]
type Variables = Mapping[str, str | None]  # None takes away one that is set here


def stream(folder: Path, *args: str, stdin: Input = b"", env: Variables | None = None) -> Iterator[bytes]:
    """Git's output, piece by piece. Closing the iterator stops git."""
    command = ["git", *(part for setting in _SETTINGS for part in ("-c", setting)), *args]
    variables = {"PATH": os.environ.get("PATH", os.defpath), **_ENVIRONMENT, **(env or {})}
    environment = {name: value for name, value in variables.items() if value is not None}
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as errors:
        given.writelines([stdin] if isinstance(stdin, bytes) else stdin)
        given.seek(0)
        try:
            process = subprocess.Popen(
                command, cwd=folder, env=environment, stdin=given, stdout=subprocess.PIPE, stderr=errors
            )
        except FileNotFoundError as error:
            raise CujoError(f"Could not run git in {folder}: {error.strerror}. Is git installed?") from error
        deadline = Timer(TIMEOUT_SECONDS, process.kill)
        deadline.daemon = True
        deadline.start()
        with process:
            try:
                assert process.stdout
                while piece := process.stdout.read(2**20):
                    yield piece
                process.wait()
            finally:
                deadline.cancel()
                process.kill()
        if process.returncode:
            errors.seek(0)
            said = one_line(errors.read(2000).decode(errors="replace")).rstrip(".") or f"exit {process.returncode}"
            fix = " This is a partial clone; clone it without `--filter`." if "promisor" in said else ""
            failure = GitError(f"git {args[0]} failed: {said}.{fix}")
            failure.said, failure.exit_code = said, process.returncode
            raise failure


def git(folder: Path, *args: str, stdin: Input = b"", env: Variables | None = None, limit: int = MAX_OUTPUT) -> bytes:
    output = bytearray()
    for piece in stream(folder, *args, stdin=stdin, env=env):
        output += piece
        if len(output) > limit:
            raise TooLargeError(f"git {args[0]} gave more than {limit:,} bytes, which is Cujo's limit.")
    return bytes(output)
