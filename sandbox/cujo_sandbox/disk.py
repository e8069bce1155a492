"""Measures and trims folders that other processes may be changing."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path


def files_below(folder: Path) -> Iterator[tuple[Path, os.stat_result]]:
    """Each file at any depth, with its status. No link is followed."""
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(FileNotFoundError):
                yield Path(parent, name), Path(parent, name).lstat()


def used_bytes(folder: Path) -> int:
    """The size of its files. One with several names counts once."""
    return sum({status.st_ino: status.st_size for _, status in files_below(folder)}.values())


def trim(folder: Path, max_bytes: int) -> None:
    """Removes the oldest files until the rest fit."""
    room = max_bytes
    for path, status in sorted(files_below(folder), key=lambda file: file[1].st_mtime, reverse=True):
        room -= status.st_size
        if room < 0:
            path.unlink(missing_ok=True)
