"""Changes to the paths where a silent edit would be the attack: seen as they happen, and compared by hash."""

import contextlib
import os
import stat
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from cujo_sensors.files import inotify, paths
from cujo_sensors.files.decoy import Decoys
from cujo_sensors.layout import HOME

MAX_FILES = 5_000  # below one sensitive path
MAX_HASHED = 2**20  # bytes of one file; past that, its size and time stand in
_FOLDER_EVENTS = inotify.ENTRIES | inotify.ATTRIB


class _File(NamedTuple):
    stamp: tuple[int, int, int]  # inode, size and change time: while they hold, so does the rest
    mode: int
    digest: int  # SipHash, under a random key that the project cannot read


class SensitivePaths:
    def __init__(self, roots: Sequence[str], decoys: Decoys, changed: Callable[[str, str], None]) -> None:
        """`changed` is given the path and what happened to it."""
        self._decoys = decoys
        self._changed = changed
        self._files: dict[str, dict[str, _File]] = {root: {} for root in map(os.path.normpath, roots)}
        self._roots_below: dict[str, list[str]] = {}
        for root in self._files:
            for folder in paths.lineage(os.path.dirname(root)):
                if folder.startswith(HOME):
                    self._roots_below.setdefault(folder, []).append(root)
        self._watched: dict[int, str] = {}
        self._by_inode: dict[int, str] = {}
        self.inotify = inotify.Inotify()
        self.dropped = 0

    def name_of(self, path: str) -> str | None:
        """The sensitive path that this one is, or is a hard link to."""
        if self._root_of(path):
            return path
        try:
            status = os.lstat(path)
            other = self._by_inode.get(status.st_ino) if status.st_nlink > 1 else None
            return other if other and os.path.samestat(status, os.lstat(other)) else None
        except OSError:
            return None

    def _root_of(self, path: str) -> str | None:
        while path and path not in self._files:
            path = path.rpartition("/")[0]
        return path or None

    def take_stock(self) -> None:
        """Take things as they are now."""
        self._watch_folders_above()
        self._files = {root: self._scan(root) for root in self._files}

    def skip_events(self) -> None:
        if list(self.inotify.read()):
            self.take_stock()
        self.dropped = 0

    def follow_events(self) -> None:
        stale: set[str] = set()
        for watch, mask, name in self.inotify.read():
            if mask & inotify.OVERFLOW:
                stale.update(self._files)
            elif watch in self._watched:
                path = f"{self._watched[watch]}/{name}" if name else self._watched[watch]
                stale.update(self._follow(path, mask))
        if stale:
            self._watch_folders_above()
        for root in stale:
            self._compare(root)

    def compare_all(self) -> None:
        self.follow_events()
        for root in self._files:
            self._compare(root)

    def _follow(self, path: str, mask: int) -> list[str]:
        """Report what no comparison would show later, and return the roots that need one."""
        root = self._root_of(path)
        if not root:
            return self._roots_below.get(path, []) if mask & inotify.ENTRIES else []
        if mask & inotify.MODIFY:
            self._changed(path, "changed")
            return []
        if mask & inotify.ENTRIES and not mask & inotify.IS_FOLDER:
            files = self._files[root]
            if mask & (inotify.DELETE | inotify.MOVED_FROM):
                files.pop(path, None)
                self._changed(path, "removed")
            else:
                self._changed(path, "replaced" if path in files else "created")
                if len(files) < MAX_FILES:
                    files.update(self._entries(path, root, files))
            return []
        return [root] if mask & _FOLDER_EVENTS else []

    def _compare(self, root: str) -> None:
        before, after = self._files[root], self._scan(root)
        self._files[root] = after
        for path in before.keys() - after.keys():
            self._changed(path, "removed")
        for path, file in after.items():
            if path not in before:
                self._changed(path, "created")
            elif file.digest != before[path].digest:
                self._changed(path, "changed")
            elif file.mode != before[path].mode:
                self._changed(path, "changed the mode of")

    def _watch_folders_above(self) -> None:
        for folder in sorted(self._roots_below):
            self._watch(folder, _FOLDER_EVENTS)

    def _scan(self, root: str) -> dict[str, _File]:
        if not os.access(root, os.F_OK, follow_symlinks=False):
            return {}
        found = {}
        for path, file in self._entries(root, root, self._files[root]):
            found[path] = file
            if len(found) == MAX_FILES:
                self.dropped += 1
                break
        return found

    def _entries(self, top: str, root: str, known: dict[str, _File]) -> Iterator[tuple[str, _File]]:
        """The files at and below `top`, each watched before it is read. A folder alone does nothing, so is none."""
        pending = [top]
        while pending:
            path = pending.pop()
            with contextlib.suppress(FileNotFoundError, NotADirectoryError, PermissionError):
                status = os.lstat(path)
                if stat.S_ISDIR(status.st_mode) or (path == root and os.path.isdir(path)):
                    self._watch(path, _FOLDER_EVENTS)
                    pending += (f"{path}/{name}" for name in os.listdir(path) if len(path) + len(name) < 4000)
                if not stat.S_ISDIR(status.st_mode):
                    yield path, self._describe(path, status, known.get(path))

    def _describe(self, path: str, status: os.stat_result, known: _File | None) -> _File:
        stamp = status.st_ino, status.st_size, status.st_ctime_ns
        if known and known.stamp == stamp:
            return known
        # The watch is on the inode, so it sees a write by any other name too.
        if os.path.isfile(path):
            self._watch(path, inotify.MODIFY)
            self._by_inode[status.st_ino] = path
        if stat.S_ISLNK(status.st_mode):
            content = os.fsencode(os.readlink(path))
        elif (planted := self._decoys.content((status.st_dev, status.st_ino), MAX_HASHED)) is not None:
            content = planted
        else:
            content = paths.read_start(path, MAX_HASHED)
        if status.st_size > MAX_HASHED:
            content += b"%d %d" % (status.st_size, status.st_mtime_ns)
        return _File(stamp, status.st_mode, hash(content))

    def _watch(self, path: str, mask: int) -> None:
        if os.access(path, os.R_OK):
            with contextlib.suppress(FileNotFoundError, NotADirectoryError):
                self._watched[self.inotify.watch(path, mask)] = path
