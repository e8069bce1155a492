"""The files of one commit, read from git objects and never from a checkout."""

import posixpath
from collections.abc import KeysView
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from cujo_service.scan.git import TooLargeError, git, stream

MAX_FILES = 500_000
MAX_CHECKOUT_BYTES = 4 * 2**30
MAX_FILE_BYTES = 32 * 2**20  # of a file that the trusted side parses; the largest lock files are about a third of it
_MAX_LINK_HOPS = 8
_SYMLINK, _SUBMODULE = "120000", "160000"


@dataclass(frozen=True)
class Entry:
    mode: str
    id: str
    size: int


class Tree:
    def __init__(self, repository: Path, commit: str) -> None:
        self._repository = repository
        self._blobs: dict[str, bytes] = {}
        self.commit = commit

    @cached_property
    def entries(self) -> dict[str, Entry]:
        """By path. A few objects can describe billions of files, so the limits are checked while listing."""
        entries: dict[str, Entry] = {}
        total, rest = 0, b""
        for piece in stream(self._repository, "ls-tree", "-r", "-l", "-z", "--full-tree", self.commit):
            *rows, rest = (rest + piece).split(b"\0")
            for row in rows:
                facts, _, path = row.decode(errors="replace").partition("\t")
                mode, _, object_id, size = facts.split()
                entries[path] = Entry(mode, object_id, int(size) if size.isdigit() else 0)
                total += entries[path].size + len(row)
            if len(entries) > MAX_FILES or total > MAX_CHECKOUT_BYTES:
                raise TooLargeError(
                    f"Commit {self.commit[:12]} holds more than {MAX_FILES:,} files or "
                    f"{MAX_CHECKOUT_BYTES // 2**30} GB, which is Cujo's limit."
                )
        return entries

    @property
    def paths(self) -> KeysView[str]:
        return self.entries.keys()

    @cached_property
    def submodules(self) -> list[str]:
        return [path for path, entry in self.entries.items() if entry.mode == _SUBMODULE]

    def __contains__(self, path: str) -> bool:
        return path in self.entries

    def below(self, folder: str) -> list[str]:
        """Every path under a folder, relative to that folder."""
        prefix = f"{folder}/" if folder else ""
        return [path.removeprefix(prefix) for path in self.paths if path.startswith(prefix)]

    def read(self, path: str) -> bytes | None:
        """None if there is no such file. Links are followed within the tree and never out of it."""
        for _ in range(_MAX_LINK_HOPS):
            path = posixpath.normpath(path)
            entry = self.entries.get(path)
            if entry is None or entry.mode == _SUBMODULE:
                return None
            if entry.size > MAX_FILE_BYTES:
                raise TooLargeError(f"{path} is larger than {MAX_FILE_BYTES // 2**20} MB, which is Cujo's limit.")
            if entry.id not in self._blobs:
                self._blobs[entry.id] = git(self._repository, "cat-file", "blob", entry.id)
            if entry.mode != _SYMLINK:
                return self._blobs[entry.id]
            path = posixpath.join(posixpath.dirname(path), self._blobs[entry.id].decode(errors="replace"))
        return None

    def text(self, path: str) -> str | None:
        content = self.read(path)
        return None if content is None else content.decode("utf-8-sig", errors="replace")
