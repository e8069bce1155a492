"""Downloaded archives on the disk, by the hash of their content. Only a registry's own answers are put here.

A file gets its name only once it is whole, so a cut-off download or a full disk leaves nothing.
"""

import asyncio
import hashlib
import json
import os
import time
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import BinaryIO

MAX_REMEMBERED = 10_000
_ROOM = 0.9  # of the cap, after an eviction, so that not every download starts one


@dataclass(frozen=True)
class Entry:
    digest: str
    headers: dict[str, str]
    checked: float  # when the registry last agreed


class Archives:
    def __init__(self, folder: Path, max_bytes: int) -> None:
        self.max_bytes = max_bytes
        self._contents, self._names = folder / "contents", folder / "names"
        self._bytes: int | None = None  # an estimate: other processes share the folder
        self._verified: dict[str, tuple[int, int]] = {}

    async def open(self, key: str) -> tuple[Entry, BinaryIO] | None:
        """A damaged entry is removed."""
        try:
            entry = Entry(**json.loads(self._name(key).read_bytes()))
            file = (self._contents / entry.digest).open("rb")
        except (OSError, ValueError, TypeError):
            return None
        if self._verified.get(entry.digest) != _stamp(file):
            found = await asyncio.to_thread(hashlib.file_digest, file, "sha256")
            if found.hexdigest() != entry.digest:
                file.close()
                with suppress(OSError):
                    (self._contents / entry.digest).unlink()
                return None
        with suppress(OSError):
            os.utime(file.fileno())
        if len(self._verified) >= MAX_REMEMBERED:
            self._verified.clear()
        self._verified[entry.digest] = _stamp(file)
        return entry, file

    def draft(self) -> BinaryIO:
        """A file with no name."""
        for folder in (self._contents.parent, self._contents, self._names):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # some archives are private
        return open(os.open(self._contents, os.O_TMPFILE | os.O_RDWR, 0o600), "r+b", buffering=0)

    def keep(self, key: str, draft: BinaryIO, digest: str, headers: dict[str, str]) -> None:
        with suppress(FileExistsError):
            # Given a folder's descriptor, Python asks the kernel to follow the link.
            os.link(f"/proc/self/fd/{draft.fileno()}", self._contents / digest, src_dir_fd=draft.fileno())
        self.confirm(key, Entry(digest, headers, 0))
        if self._bytes is not None:
            self._bytes += os.fstat(draft.fileno()).st_size
        if self._bytes is None or self._bytes > self.max_bytes:
            self._evict()

    def confirm(self, key: str, entry: Entry) -> None:
        """A name that is half written does not parse, and so is a miss."""
        self._name(key).write_text(json.dumps(asdict(entry) | {"checked": time.time()}))

    def _name(self, key: str) -> Path:
        return self._names / hashlib.sha256(key.encode()).hexdigest()

    def _evict(self) -> None:
        files = []
        for path in self._contents.iterdir():
            with suppress(FileNotFoundError):
                status = path.stat()
                files.append((status.st_mtime_ns, status.st_size, path))
        self._bytes = sum(size for _, size, _ in files)
        if self._bytes <= self.max_bytes:
            return
        for _, size, path in sorted(files)[:-1]:
            if self._bytes > self.max_bytes * _ROOM:
                path.unlink(missing_ok=True)
                self._bytes -= size
        for name in self._names.iterdir():
            with suppress(OSError, ValueError, KeyError):
                if not (self._contents / json.loads(name.read_bytes())["digest"]).exists():
                    name.unlink()


def _stamp(file: BinaryIO) -> tuple[int, int]:
    """No write leaves it as it was."""
    status = os.fstat(file.fileno())
    return status.st_ino, status.st_ctime_ns
