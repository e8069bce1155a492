"""Caps a bubblewrap box with a cgroup (version 2) of its own, below one that was handed to Cujo for the purpose."""

import os
import secrets
import time
from contextlib import suppress
from pathlib import Path

from cujo_sandbox.box import SandboxError
from cujo_sandbox.options import Options

CONTROLLERS = ("cpu", "memory", "pids")
ABANDONED_SECONDS = 60  # an empty cgroup that is younger may be waiting for its box
_ROOT = Path("/sys/fs/cgroup")
_PERIOD = 100_000  # microseconds


def delegated_cgroup(options: Options) -> Path | None:
    """The operator's, or else the one above ours, if systemd marked it as delegated."""
    if options.cgroup:
        try:
            return _enable_controllers(options.cgroup)
        except OSError as error:
            raise SandboxError(
                f"cannot use the cgroup {options.cgroup} ({error}). CUJO_BOX_CGROUP takes the folder of a version 2 "
                f"cgroup that Cujo may write to, that holds no process itself, and that has {', '.join(CONTROLLERS)}"
            ) from error
    with suppress(OSError):
        own = Path("/proc/self/cgroup").read_text().partition("0::/")[2].strip()
        # A cgroup that holds processes cannot cap those below it, so systemd's `DelegateSubgroup` puts us one down.
        if own and os.getxattr((_ROOT / own).parent, "user.delegate") == b"1":
            return _enable_controllers((_ROOT / own).parent)
    return None


def _enable_controllers(folder: Path) -> Path:
    with (folder / "cgroup.subtree_control").open("r+") as file:
        file.write(" ".join(f"+{name}" for name in CONTROLLERS))
    return folder


def make_cgroup(parent: Path, options: Options) -> Path:
    for left in parent.glob("cujo-box-*"):
        with suppress(OSError):  # the kernel keeps one that has processes
            if time.time() - left.stat().st_mtime > ABANDONED_SECONDS:
                left.rmdir()
    folder = parent / f"cujo-box-{secrets.token_hex(8)}"
    folder.mkdir()
    folder.chmod(0o755)  # the supervisor reads its counters
    (folder / "memory.max").write_text(str(options.memory_mb * 2**20))
    (folder / "pids.max").write_text(str(options.processes))
    (folder / "cpu.max").write_text(f"{int(options.cpus * _PERIOD)} {_PERIOD}")
    if (swap := folder / "memory.swap.max").exists():
        swap.write_text("0")
    return folder


def remove_cgroup(folder: Path) -> None:
    """If its last processes are still dying, a later box's start removes it."""
    with suppress(OSError):
        folder.rmdir()
