"""Downloaded archives on the disk, by the hash of their content. Only a registry's own answers are put here.

A file gets its name only once it is whole, so a cut-off download or a full disk leaves nothing.
"""

import asyncio
import hashlib
import json
import os
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass
from itertools import product
from pathlib import Path
from typing import BinaryIO

from cujo_sandbox.gateway.sites import Site

PUBLIC = "public"
MAX_REMEMBERED = 10_000
_ROOM = 0.9  # of the cap, after an eviction, so that not every download starts one


def audience_of(site: Site) -> str:
    """Return the first word of an archive's key, so that what came with a login is only for scans that have it."""
    return site.url if site.is_logged_in else PUBLIC


@dataclass(frozen=True)
class Entry:
    digest: str
    headers: dict[str, str]
    checked: float  # when the registry last agreed


class Archives:
    def __init__(self, folder: Path, max_bytes: int) -> None:
        self.max_bytes = max_bytes
        self._contents, self._names = folder / "contents", folder / "names"
        self._checksums = folder / "checksums"  # links to the contents, by who may have them and by their SHA-512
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
        for folder in (self._contents.parent, self._contents, self._names, self._checksums):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # some archives are private
        return open(os.open(self._contents, os.O_TMPFILE | os.O_RDWR, 0o600), "r+b", buffering=0)

    def keep(self, key: str, draft: BinaryIO, digest: str, sha512: str, headers: dict[str, str]) -> None:
        with suppress(FileExistsError):
            # Given a folder's descriptor, Python asks the kernel to follow the link.
            os.link(f"/proc/self/fd/{draft.fileno()}", self._contents / digest, src_dir_fd=draft.fileno())
        self.confirm(key, Entry(digest, headers, 0))
        with suppress(FileExistsError):
            self._checksum_link(key.partition(" ")[0], sha512).symlink_to(f"../{self._contents.name}/{digest}")
        if self._bytes is not None:
            self._bytes += os.fstat(draft.fileno()).st_size
        if self._bytes is None or self._bytes > self.max_bytes:
            self._evict()

    def confirm(self, key: str, entry: Entry) -> None:
        """A name that is half written does not parse, and so is a miss."""
        self._name(key).write_text(json.dumps(asdict(entry) | {"checked": time.time()}))

    def lend(self, sites: Iterable[Site], checksums: Iterable[str], folder: Path) -> None:
        """Link into a folder those archives with these SHA-512s that a box with these sites could download.

        The one whose checksum is `aabbcc…` is `sha512/aa/bb/cc…`, and any user can read it.
        """
        audiences = {PUBLIC, *map(audience_of, sites)}
        for sha512, audience in product(checksums, audiences):
            with suppress(OSError):  # it is not there, or has just been evicted
                archive = self._checksum_link(audience, sha512).resolve(strict=True)
                lent = folder / "sha512" / sha512[:2] / sha512[2:4] / sha512[4:]
                lent.parent.mkdir(parents=True, exist_ok=True)
                lent.hardlink_to(archive)
                os.utime(lent)
        for path in (folder, *folder.rglob("*")):
            path.chmod(0o755 if path.is_dir() else 0o644)

    def _checksum_link(self, audience: str, sha512: str) -> Path:
        return self._checksums / hashlib.sha256(f"{audience} {sha512}".encode()).hexdigest()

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
        for link in self._checksums.iterdir():
            if not link.exists():
                link.unlink(missing_ok=True)


def _stamp(file: BinaryIO) -> tuple[int, int]:
    """No write leaves it as it was."""
    status = os.fstat(file.fileno())
    return status.st_ino, status.st_ctime_ns
