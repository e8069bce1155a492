"""Runs a tool on the trusted side, for work that every box would repeat and that no repository has a say in."""

import os
import signal
import subprocess
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from cujo_sandbox.tools.tool import TELL_SECONDS, Tool
from cujo_sandbox.tools.toolchain import SYSTEM_PATH

MAX_SECONDS = 600


def on_host(tool: Tool, name: str) -> Path | None:
    """The program that a box would run by this name. None for a tool that only an image has."""
    if not tool.path:
        return None
    program = Path(tool.path[0], name)
    for target, source in tool.mounts.items():
        if program.is_relative_to(target):
            return source / program.relative_to(target)
    return program


def run(
    words: Sequence[str], folder: Path, variables: Mapping[str, str], lock: int, tell: Callable[[int], None]
) -> bool:
    """Runs it, and returns whether it worked. `tell` hears the seconds so far, and raises if the scan is cancelled."""
    with subprocess.Popen(
        words,
        cwd=folder,
        env={**variables, "PATH": ":".join(SYSTEM_PATH)},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        pass_fds=[lock],
        process_group=0,
    ) as process:
        try:
            for seconds in range(0, MAX_SECONDS, TELL_SECONDS):
                tell(seconds)
                with suppress(subprocess.TimeoutExpired):
                    return process.wait(TELL_SECONDS) == 0
            return False
        finally:
            if process.returncode is None:
                os.killpg(process.pid, signal.SIGKILL)  # with the compilers that it has started
