"""Every file in the box's writable folders, by stat. A step pays only for the folders that it touched."""

import contextlib
import os
from collections.abc import Callable, Iterator, Sequence

from cujo_sensors.files import inotify
from cujo_sensors.kernel import procfs

MAX_FILES = 300_000  # past this, only the files that `always` picks are followed
# Boxes share the host's allowance of watches. A folder without one is checked by its change time, which shows a file
# added or removed, but not one edited in place.
_SHARE_OF_WATCHES = 16
_EVENTS = inotify.ENTRIES | inotify.MODIFY | inotify.ATTRIB
_STATUS_BITS = 32  # the low ones of a file's stamp, which also differ after a new mode or a new link

Change = tuple[str, str]  # a path and what happened to it


class Tree:
    def __init__(self, roots: Sequence[str], always: Callable[[str], bool]) -> None:
        self._roots = roots
        self._always = always
        self._inotify = inotify.Inotify()
        self._max_watches = int(procfs.read("/proc/sys/fs/inotify/max_user_watches") or 0) // _SHARE_OF_WATCHES
        self._folders: dict[str, dict[str, int]] = {}  # each entry's stamp, by name
        self._watched: dict[int, str] = {}
        self._unwatched: dict[str, int] = {}
        self._files = 0
        self.touched: set[str] = set(roots)
        self.rewritten: set[str] = set()  # of the last changes, the files with another inode, size or time of writing

    def changes(self) -> Iterator[Change]:
        """What differs since the last call."""
        for root in self._roots:
            os.scandir(root).close()
        stale, self.touched, self.rewritten = self.touched, set(), set()
        for watch, mask, _ in self._inotify.read():
            if mask & inotify.OVERFLOW:
                stale.update(self._folders)
            elif watch in self._watched:
                stale.add(self._watched.pop(watch) if mask & inotify.GONE else self._watched[watch])
        stale.update(folder for folder, time in self._unwatched.items() if _change_time(folder) != time)
        pending = sorted((stale & self._folders.keys()) | (stale & set(self._roots)), reverse=True)
        while pending:
            yield from self._rescan(pending.pop(), pending)

    def _rescan(self, folder: str, pending: list[str]) -> Iterator[Change]:
        if folder not in self._folders and folder not in self._roots:
            return
        self._watch(folder)
        before = self._folders.get(folder, {})
        after = self._folders[folder] = self._list(folder, before)
        self._files += len(after) - len(before)
        for name, stamp in before.items():
            now = after.get(name)
            if now is None or (now != stamp and min(now, stamp) < 0):
                yield from self._remove(f"{folder}/{name}")
            elif now != stamp:
                if now >> _STATUS_BITS != stamp >> _STATUS_BITS:
                    self.rewritten.add(f"{folder}/{name}")
                yield f"{folder}/{name}", "changed"
        for name, stamp in after.items():
            was = before.get(name)
            if stamp < 0 and was != stamp:
                self._folders[f"{folder}/{name}"] = {}
                pending.append(f"{folder}/{name}")
            elif stamp >= 0 and (was is None or was < 0):
                yield f"{folder}/{name}", "created"

    def _list(self, folder: str, known: dict[str, int]) -> dict[str, int]:
        """A folder's stamp is its inode, negated; a file's is a hash of its stat."""
        stamps: dict[str, int] = {}
        with contextlib.suppress(OSError), os.scandir(folder) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    stamps[entry.name] = -entry.inode()
                elif self._files + len(stamps) < MAX_FILES or entry.name in known or self._always(entry.path):
                    status = entry.stat(follow_symlinks=False)
                    content = abs(hash((status.st_ino, status.st_size, status.st_mtime_ns)))
                    stamps[entry.name] = content << _STATUS_BITS | hash((status.st_ctime_ns,)) % 2**_STATUS_BITS
        return stamps

    def _remove(self, top: str) -> Iterator[Change]:
        pending = [top]
        while pending:
            path = pending.pop()
            if (names := self._folders.pop(path, None)) is None:
                yield path, "removed"
            else:
                self._files -= len(names)
                self._unwatched.pop(path, None)
                pending += (f"{path}/{name}" for name in names)

    def _watch(self, folder: str) -> None:
        if folder not in self._unwatched and len(self._watched) < self._max_watches:
            with contextlib.suppress(OSError):
                self._watched[self._inotify.watch(folder, _EVENTS)] = folder
                return
        self._unwatched[folder] = _change_time(folder)


def _change_time(folder: str) -> int:
    try:
        return os.lstat(folder).st_ctime_ns
    except OSError:
        return 0
