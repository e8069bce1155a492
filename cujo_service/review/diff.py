"""The pull request's diff, file by file, and the lines on which GitHub takes a comment."""

import re
from functools import cached_property

from cujo_service.scan.model.changes import Change
from cujo_service.scan.repository.commits import Repository
from cujo_service.scan.repository.git import TooLargeError

MAX_PATCH_BYTES = 2**20  # GitHub shows no diff of a file past this, and refuses comments on it
_HUNK = re.compile(r"^@@ -\S+ \+(\d+)(?:,(\d+))? @@", re.MULTILINE)


class Diff:
    def __init__(self, repository: Repository, base: str, head: str) -> None:
        self._repository, self._base, self._head = repository, base, head
        self._patches: dict[str, str | None] = {}

    @cached_property
    def changes(self) -> dict[str, Change]:
        """By the path at head, or at base for a file that was removed."""
        return {change.new or change.old or "": change for change in self._repository.changes(self._base, self._head)}

    def patch(self, path: str) -> str | None:
        """None for a file that did not change, or changed too much."""
        if path in self.changes and path not in self._patches:
            change = self.changes[path]
            names = filter(None, (change.old, change.new))
            try:
                self._patches[path] = self._repository.diff(self._base, self._head, *names, limit=MAX_PATCH_BYTES)
            except TooLargeError:
                self._patches[path] = None
        return self._patches.get(path)

    def holds(self, path: str, first: int, last: int) -> bool:
        """Whether one hunk shows all these lines of head. A single comment elsewhere fails the whole review."""
        hunks = ((int(start), int(count or 1)) for start, count in _HUNK.findall(self.patch(path) or ""))
        return any(start <= first <= last < start + count for start, count in hunks)
