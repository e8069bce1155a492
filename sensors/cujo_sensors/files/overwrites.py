"""Sees packages change or remove files that are not theirs: the checkout's tracked ones, and other packages'.

The diff between two steps shows that for files which were there before the step. An installer also runs scripts in
the step in which it unpacks their neighbours, so a folder is listed just before a script first writes there.
"""

import contextlib
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from cujo_sensors.evidence.events import Actor
from cujo_sensors.evidence.processes import Process
from cujo_sensors.evidence.record import Record
from cujo_sensors.files import paths
from cujo_sensors.files.tree import Change
from cujo_sensors.layout import CHECKOUT
from cujo_sensors.wire import Step

MAX_NAMED = 5  # files of one owner that one writer changed; the rest are counted with the last
MAX_LISTED_FOLDERS = 1_000
MAX_REMEMBERED = 100_000  # paths that were opened for writing
MAX_COMPARED = 2**20  # bytes of a file that may be written anew as it was

_Stamps = dict[str, tuple[int, int, int]]


class _Script(NamedTuple):
    """The process with which an installer started a package's script, and that package's folder."""

    process: Process
    folder: str


class Overwrites:
    def __init__(self, record: Record, package_folders: Sequence[str]) -> None:
        """`package_folders` are regular expressions. A match at the start of a path is a package's folder."""
        self._record = record
        self._package_folder = re.compile("|".join(f"(?:{pattern})" for pattern in package_folders) or "(?!)")
        self._tracked: set[str] = set()
        self._tracked_folders: set[str] = set()
        # Builds leave files in their neighbours' folders, and the next build writes them again.
        self._made_by_scripts: set[str] = set()
        self.start(Step("", "", 0))

    def take_stock(self, paths: Iterable[str]) -> None:
        """Note which of these files, all that a new box holds, are the checkout's."""
        self._tracked = {path for path in paths if path.startswith(f"{CHECKOUT}/") and "/.git/" not in path}
        self._tracked_folders = {path.rpartition("/")[0] for path in self._tracked}

    def start(self, step: Step) -> None:
        self._step = step
        self._scripts: dict[Process | None, _Script | None] = {}
        self._openers: dict[str, Process | None] = {}
        self._digests: dict[str, int | None] = {}  # of each, before it was first opened
        self._listed: dict[str, tuple[_Stamps, _Script]] = {}

    def opened_for_writing(self, path: str, process: Process | None) -> None:
        if not self._step.decoy_variables:  # only installs and imports answer for this
            return
        script = self._script_behind(process)
        if not (script or self._step.runs_packages) or not self._is_foreign(path, script):
            return
        if len(self._openers) < MAX_REMEMBERED:
            self._openers[path] = process
            if path not in self._digests:
                self._digests[path] = _digest(path)
        if not script:
            return
        if not os.path.lexists(path) and len(self._made_by_scripts) < MAX_REMEMBERED:
            self._made_by_scripts.add(path)
        folder = os.path.dirname(path)
        if folder not in self._listed and len(self._listed) < MAX_LISTED_FOLDERS:
            self._listed[folder] = _stamps(folder), script

    def finish(self, changes: Iterable[Change], rewritten: set[str]) -> None:
        """Record the step's events. `rewritten` holds the files whose content, and not just mode, may differ."""
        found = dict(self._in_listed_folders())
        for path, change in changes if self._step.decoy_variables else ():
            is_overwritten = change == "removed" or (
                change == "changed" and (path in rewritten or path in self._openers)
            )
            if is_overwritten and path not in found and self._owner(path):
                found[path] = change, self._openers.get(path) or self._record.writers.likeliest(path).process
        counts: Counter[object] = Counter()
        last_named: dict[object, str] = {}
        for path, (change, process) in sorted(found.items()):
            script = self._script_behind(process)
            if path in self._made_by_scripts or not self._is_foreign(path, script) or self._is_as_before(path):
                continue
            if script or self._step.runs_packages:
                actor = Actor(script.process if script else process)
                group = self._owner(path), actor
                counts[group] += 1
                if counts[group] <= MAX_NAMED:
                    last_named[group] = path
                self._record.events.add("overwrite", last_named[group], actor, "fsdiff", detail=change)

    def _in_listed_folders(self) -> Iterator[tuple[str, tuple[str, Process | None]]]:
        for folder, (before, script) in self._listed.items():
            after = _stamps(folder)
            for path, stamp in before.items():
                if after.get(path) != stamp or path in self._openers:
                    yield path, ("changed" if path in after else "removed", self._openers.get(path) or script.process)

    def _is_as_before(self, path: str) -> bool:
        before = self._digests.get(path)
        return before is not None and before == _digest(path)

    def _owner(self, path: str) -> str | None:
        """The folder of the package or checkout that a file came with."""
        if "/__pycache__/" in path:  # any import may write these
            return None
        if package := self._package_folder.match(path):
            return package[0]
        return CHECKOUT if path in self._tracked else None

    def _is_foreign(self, path: str, script: _Script | None) -> bool:
        """Whether a path is in a package other than the script's, or beside tracked files, which it may replace."""
        if script and path.startswith(f"{script.folder}/"):
            return False
        return bool(self._owner(path)) or os.path.dirname(path) in self._tracked_folders

    def _script_behind(self, process: Process | None) -> _Script | None:
        """The outermost one, since a script can start its children in any folder."""
        if process and process not in self._scripts:
            script = self._script_behind(process.parent)
            if not script and (package := self._package_folder.match(process.cwd)):
                script = _Script(process, package[0])
            self._scripts[process] = script
        return self._scripts.get(process)


def _digest(path: str) -> int | None:
    """A hash of a small file's content, under a key that the project cannot read. None if empty or large."""
    content = paths.read_start(path, MAX_COMPARED)
    return hash(content) if 0 < len(content) < MAX_COMPARED else None


def _stamps(folder: str) -> _Stamps:
    stamps = {}
    with contextlib.suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_file(follow_symlinks=False):
                status = entry.stat(follow_symlinks=False)
                stamps[entry.path] = status.st_ino, status.st_size, status.st_mtime_ns
    return stamps
