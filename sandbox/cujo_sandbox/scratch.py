"""Private folders for working files. One whose process was killed is removed by the next that needs a folder there.

A folder's owner holds a lock on it, which the kernel frees however the process ends.
"""

import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

_PREFIX = "cujo-tmp-"


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """Gives a new folder in `parent`, or else in the temporary folder, and removes it afterwards."""
    sweep_scratch(parent)
    with ExitStack() as stack:
        while True:  # a sweep can take a new folder before it is locked
            folder = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=parent))
            with suppress(FileNotFoundError):
                stack.enter_context(_locked(folder, fcntl.LOCK_EX))
                if folder.exists():
                    break
        stack.callback(shutil.rmtree, folder, ignore_errors=True)
        yield folder


def sweep_scratch(parent: Path | None = None) -> None:
    """Removes this user's scratch folders that no process holds."""
    for folder in Path(parent or tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with suppress(OSError):
            if folder.lstat().st_uid == os.getuid():
                with _locked(folder, fcntl.LOCK_EX | fcntl.LOCK_NB):
                    shutil.rmtree(folder)


@contextmanager
def _locked(folder: Path, mode: int) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        fcntl.flock(descriptor, mode)
        yield
    finally:
        os.close(descriptor)
