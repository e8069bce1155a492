"""Downloaded tools, shared by every scan and process of one installation. Only the trusted side writes here.

An entry is a folder, and counts only once the file that gives its size is there, so a cut-off download leaves none.
It has two locks: one for whoever fills it, and one that every box that mounts it shares.
The packages and listings that tools are made from lie beside them, and count towards the same cap.
"""

import fcntl
import os
import re
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path

from cujo_sandbox.disk import files_below
from cujo_sandbox.tools.catalogue import TOOLS
from cujo_sandbox.tools.channel import Channel, Downloads
from cujo_sandbox.tools.finishing import programs_folder
from cujo_sandbox.tools.tool import TELL_SECONDS, Tool, ToolError, version_numbers
from cujo_sensors.layout import TOOLS_ROOT

_DOWNLOADS = "downloads"
_VERSION = re.compile(r"\d[0-9a-z._]{0,31}")
_POLLS_A_TELLING = 20

# Makes an entry's folder. A process that it starts is to inherit the lock, whose descriptor comes second.
Fill = Callable[[Path, int], None]


class Store:
    def __init__(self, folder: Path, channel: Channel, max_bytes: int) -> None:
        self._folder = folder.absolute()
        self._channel = channel
        self._max_bytes = max_bytes

    def held(self, name: str) -> list[Tool]:
        """Newest first."""
        versions = [path.stem.removeprefix(f"{name}-") for path in self._folder.glob(f"{name}-[0-9]*.size")]
        return [self._tool(name, version) for version in sorted(versions, key=version_numbers, reverse=True)]

    def obtainable(self, name: str) -> list[str]:
        """The versions that the channel has, newest first."""
        with self._disk(), self._downloads() as downloads:
            return self._channel.versions(name, downloads)

    def get(self, name: str, version: str, progress: Callable[[str], None]) -> Tool:
        if not _VERSION.fullmatch(version):
            raise ToolError(f"{version[:40]!r} is not a full version of {name}")
        tool = self._tool(name, version)
        [prefix] = tool.mounts

        def download(folder: Path, lock: int) -> None:
            with self._downloads() as downloads:
                self._channel.install(name, version, folder, prefix, progress, lock, downloads)

        self.make(f"{name}-{version}", download, progress)
        return tool

    def make(self, entry: str, fill: Fill, progress: Callable[[str], None]) -> None:
        """Fills an entry, unless it is there. `progress` hears of any wait, and raises if the scan is cancelled."""
        with self._disk():
            if not self._size_file(entry).exists():
                with self._lock(entry, "use", fcntl.LOCK_SH):
                    self._fill(entry, fill, progress)
                    self._evict()

    @contextmanager
    def using_if_held(self, entry: str) -> Iterator[Path | None]:
        """Its folder, which is kept from eviction."""
        size_file = self._size_file(entry)
        if not size_file.exists():
            yield None
            return
        with self._lock(entry, "use", fcntl.LOCK_SH):
            if is_held := size_file.exists():
                os.utime(size_file)
            yield self._folder / entry if is_held else None

    @contextmanager
    def using(self, tool: Tool) -> Iterator[None]:
        """Keep it from eviction. If it went since it was chosen, it is fetched again."""
        entry = f"{tool.name}-{tool.version}"
        with self._lock(entry, "use", fcntl.LOCK_SH):
            self.get(tool.name, tool.version, lambda _: None)
            os.utime(self._size_file(entry))
            yield

    def clean(self) -> None:
        """Removes all that is not in use."""
        with self._disk():
            for folder in self._own_folders("*/"):
                self._remove(folder.name)

    def _own_folders(self, pattern: str) -> list[Path]:
        """Those that Cujo made, and so has a lock for. The operator may keep other things beside them."""
        return [folder for folder in self._folder.glob(pattern) if (self._folder / f"locks/{folder.name}.use").exists()]

    @contextmanager
    def _downloads(self) -> Iterator[Downloads]:
        with self._lock(_DOWNLOADS, "use", fcntl.LOCK_SH) as lock:
            yield Downloads(self._folder / _DOWNLOADS, lock)

    def _tool(self, name: str, version: str) -> Tool:
        prefix = f"{TOOLS_ROOT}/{name}-{version}"
        variables = {key: value.format(prefix=prefix) for key, value in TOOLS[name].variables.items()}
        mounts = {prefix: self._folder / f"{name}-{version}"}
        return Tool(name, version, (f"{prefix}/{programs_folder(name)}",), variables, mounts, stored=True)

    def _size_file(self, entry: str) -> Path:
        return self._folder / f"{entry}.size"

    def _fill(self, entry: str, fill: Fill, progress: Callable[[str], None]) -> None:
        folder = self._folder / entry
        with self._turn_to_fill(entry, progress) as lock:
            if self._size_file(folder.name).exists():
                return
            shutil.rmtree(folder, ignore_errors=True)
            try:
                fill(folder, lock)
                draft = folder / ".size"
                draft.write_text(str(sum(path.lstat().st_size for path in folder.rglob("*"))))
                draft.rename(self._size_file(folder.name))
            except BaseException:
                shutil.rmtree(folder, ignore_errors=True)
                raise

    @contextmanager
    def _turn_to_fill(self, entry: str, progress: Callable[[str], None]) -> Iterator[int]:
        """Gives the lock for filling. It polls, since a thread that waits in `flock` cannot be cancelled."""
        with ExitStack() as stack:
            for polls in count(1):
                with suppress(BlockingIOError):
                    lock = stack.enter_context(self._lock(entry, "fill", fcntl.LOCK_EX | fcntl.LOCK_NB))
                    break
                time.sleep(TELL_SECONDS / _POLLS_A_TELLING)
                if polls % _POLLS_A_TELLING == 0:
                    seconds = polls // _POLLS_A_TELLING * TELL_SECONDS
                    progress(f"Waiting for another scan that is preparing {entry} ({seconds} s)")
            yield lock

    def _evict(self) -> None:
        """Remove what cut-off downloads left, then the tools that were used longest ago, until the rest fit.

        The downloads go too, unless they fit as well.
        """
        entries = []
        for folder in self._own_folders("*-[0-9]*/"):
            size_file = self._size_file(folder.name)
            try:
                entries.append((size_file.stat().st_mtime, int(size_file.read_text()), folder.name))
            except (FileNotFoundError, ValueError):
                self._remove(folder.name)
        excess = sum(size for _, size, _ in entries) - self._max_bytes
        for _, size, entry in sorted(entries):
            if excess > 0 and self._remove(entry):
                excess -= size
        # A file with a second name is part of a tool, and has been counted.
        downloaded = (status for _, status in files_below(self._folder / _DOWNLOADS) if status.st_nlink == 1)
        if excess + sum(status.st_size for status in downloaded) > 0:
            self._remove(_DOWNLOADS)

    def _remove(self, entry: str) -> bool:
        now = fcntl.LOCK_EX | fcntl.LOCK_NB
        with suppress(BlockingIOError), self._lock(entry, "use", now), self._lock(entry, "fill", now):
            self._size_file(entry).unlink(missing_ok=True)
            shutil.rmtree(self._folder / entry, ignore_errors=True)
            return True
        return False

    @contextmanager
    def _lock(self, entry: str, purpose: str, mode: int) -> Iterator[int]:
        locks = self._folder / "locks"
        locks.mkdir(parents=True, exist_ok=True)
        with (locks / f"{entry}.{purpose}").open("a") as file:
            fcntl.flock(file, mode)
            yield file.fileno()

    @contextmanager
    def _disk(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise ToolError(
                f"cannot write to the tool store ({error}); free some disk space, or set CUJO_BOX_TOOL_STORE"
            ) from error
