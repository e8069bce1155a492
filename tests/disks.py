"""A disk of a few megabytes that a test can fill: a tmpfs that only one process sees, which needs no privilege."""

import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

from tests.sandbox.helpers import SAME_HOST


def with_small_disk(folder, megabytes):
    """The start of a command whose process finds such a disk at `folder`."""
    folder.mkdir(exist_ok=True)
    return [*SAME_HOST, "--die-with-parent", "--size", str(megabytes * 2**20), "--tmpfs", str(folder)]


def seen_by(bubblewrap_pid, folder):
    """The path by which this process reaches the disk of a command `with_small_disk`."""
    [child] = Path(f"/proc/{bubblewrap_pid}/task/{bubblewrap_pid}/children").read_text().split()
    return Path(f"/proc/{child}/root{folder}")


@contextmanager
def small_disk(folder, megabytes=1):
    command = [*with_small_disk(folder, megabytes), "sh", "-c", "echo; cat"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        yield seen_by(holder.pid, folder)


def fill(disk, megabytes):
    """Takes what room is left on a disk of that size."""
    with suppress(OSError), (disk / "filler").open("ab", buffering=0) as filler:
        for _ in range(megabytes * 256):
            filler.write(bytes(4096))
