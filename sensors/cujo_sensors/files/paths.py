"""Where a path leads, as the process that gave it would find."""

import os
import stat
from collections.abc import Iterator

AT_FDCWD = -100
_MAX_LINKS = 40
# These mean a different place to each process.
_OWN = (("/proc/self/", ""), ("/proc/thread-self/", ""), ("/dev/fd/", "fd/"))
_STREAMS = {"/dev/stdin": "fd/0", "/dev/stdout": "fd/1", "/dev/stderr": "fd/2"}


def resolve(pid: int, path: str, dirfd: int = AT_FDCWD, *, follow: bool = True) -> str:
    """Like `realpath`, in a few calls, and without opening the file itself, which might be a decoy."""
    if not path.startswith("/"):
        path = f"/proc/{pid}/cwd/{path}" if dirfd == AT_FDCWD else f"/proc/{pid}/fd/{dirfd}/{path}"
    for _ in range(_MAX_LINKS):
        folder, _, name = _as_seen_by(pid, path).rstrip("/").rpartition("/")
        folder = _real_folder(folder)
        path = f"{folder}/{name}"
        if not follow or folder.startswith("/proc/1/"):
            break
        try:
            path = os.path.join(folder or "/", os.readlink(path))
        except OSError:
            break
    return os.path.normpath(path) if name in (".", "..") else path


def _as_seen_by(pid: int, path: str) -> str:
    if path.startswith(("/proc/", "/dev/")):
        if path in _STREAMS:
            return f"/proc/{pid}/{_STREAMS[path]}"
        for prefix, below in _OWN:
            if path.startswith(prefix):
                return f"/proc/{pid}/{below}{path[len(prefix) :]}"
    return path


def _real_folder(folder: str) -> str:
    """With no slash at its end. The part that does not exist is kept as written."""
    missing = ""
    while folder:
        try:
            fd = os.open(folder, os.O_PATH | os.O_DIRECTORY)
        except OSError:
            folder, _, name = folder.rpartition("/")
            missing = f"/{name}{missing}"
            continue
        try:
            folder = os.readlink(f"/proc/self/fd/{fd}").rstrip("/")
        except OSError:  # deeper than a path can spell
            return ""
        finally:
            os.close(fd)
        break
    return os.path.normpath(folder + missing) if missing else folder


def lineage(path: str) -> Iterator[str]:
    """The path, and then each folder above it but the root."""
    while path:
        yield path
        path = path.rpartition("/")[0]


def read_start(path: str, size: int) -> bytes:
    """The start of a regular file that the project may have made. It never waits, on a pipe or on a decoy's lease."""
    try:
        if not stat.S_ISREG((status := os.stat(path)).st_mode):
            return b""
        with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
            return file.read(min(size, status.st_size))
    except OSError:
        return b""
