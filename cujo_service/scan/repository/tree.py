"""The files of one commit, read from git objects and never from a checkout."""

import io
import posixpath
from collections.abc import Iterable, KeysView
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from cujo_service.errors import CujoError
from cujo_service.scan.repository.git import GitError, TooLargeError, git, stream

MAX_FILES = 500_000
MAX_CHECKOUT_BYTES = 4 * 2**30
MAX_FILE_BYTES = 32 * 2**20  # of a file that the trusted side parses; the largest lock files are about a third of it
_MAX_LINK_HOPS = 8
_SMALL_BYTES = 64 * 2**10
_ROW_BYTES = 300  # on average, with the path
_NO_MATCH = 1
_EXECUTABLE, _SYMLINK, _SUBMODULE = "100755", "120000", "160000"


@dataclass(frozen=True)
class Entry:
    mode: str
    id: str
    size: int


class Tree:
    def __init__(self, repository: Path, commit: str) -> None:
        self._repository = repository
        self._blobs: dict[str, bytes] = {}
        self._searches: dict[str, set[str]] = {}
        self.commit = commit

    @cached_property
    def entries(self) -> dict[str, Entry]:
        """By path."""
        rows = (row.decode(errors="replace").split(maxsplit=2) for row in self._listing())
        files = [(mode, *rest.split("\t", 1)) for mode, kind, rest in rows if kind != "tree"]
        blobs = list({object_id for mode, object_id, _ in files if mode != _SUBMODULE})
        answers = git(self._repository, "cat-file", "--batch-check=%(objectsize)", stdin="\n".join(blobs).encode())
        if b"missing" in answers:
            raise CujoError(f"This clone lacks files of commit {self.commit[:12]}. Clone it again.")
        sizes = dict(zip(blobs, map(int, answers.split()), strict=True))
        entries = {path: Entry(mode, object_id, sizes.get(object_id, 0)) for mode, object_id, path in files}
        if sum(entry.size for entry in entries.values()) > MAX_CHECKOUT_BYTES:
            raise self._too_large(f"{MAX_CHECKOUT_BYTES // 2**30} GB")
        return entries

    def _listing(self) -> list[bytes]:
        """A few objects can describe billions of files or folders, so they are counted as they come."""
        listing, count = bytearray(), 0
        for piece in stream(self._repository, "ls-tree", "-r", "-t", "-z", "--full-tree", self.commit):
            listing += piece
            count += piece.count(0)
            if count > MAX_FILES or len(listing) > MAX_FILES * _ROW_BYTES:
                raise self._too_large(f"{MAX_FILES:,} files and folders")
        return bytes(listing).split(b"\0")[:-1]

    def _too_large(self, limit: str) -> TooLargeError:
        return TooLargeError(f"Commit {self.commit[:12]} holds more than {limit}, which is Cujo's limit.")

    @property
    def paths(self) -> KeysView[str]:
        return self.entries.keys()

    @cached_property
    def submodules(self) -> list[str]:
        return [path for path, entry in self.entries.items() if entry.mode == _SUBMODULE]

    def __contains__(self, path: str) -> bool:
        return path in self.entries

    def is_executable(self, path: str) -> bool:
        return path in self.entries and self.entries[path].mode == _EXECUTABLE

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

    def load(self, paths: Iterable[str]) -> None:
        """Read small files by one call of git, where `read` would make one for each."""
        entries = (self.entries[path] for path in paths)
        wanted = {each.id: each.size for each in entries if each.mode != _SUBMODULE and each.size <= _SMALL_BYTES}
        if wanted := {name: size for name, size in wanted.items() if name not in self._blobs}:
            answer = io.BytesIO(git(self._repository, "cat-file", "--batch", stdin="\n".join(wanted).encode()))
            for name, size in wanted.items():
                answer.readline()
                self._blobs[name] = answer.read(size + 1)[:size]

    def containing(self, pattern: str) -> set[str]:
        """The files that have a line which matches an extended regular expression."""
        if pattern not in self._searches:
            try:
                found = git(self._repository, "grep", "-a", "-l", "-z", "-E", "-e", pattern, self.commit, "--")
            except GitError as error:
                if error.exit_code != _NO_MATCH:
                    raise
                found = b""
            names = found.decode(errors="replace").split("\0")[:-1]
            self._searches[pattern] = {name.removeprefix(f"{self.commit}:") for name in names}
        return self._searches[pattern]

    def text(self, path: str) -> str | None:
        content = self.read(path)
        return None if content is None else content.decode("utf-8-sig", errors="replace")
