"""Which lines a change adds or alters."""

import re
from collections.abc import Sequence

from cujo_service.scan.model.changes import Change
from cujo_service.scan.repository.commits import Repository
from cujo_service.scan.repository.git import git

MAX_DIFF_BYTES = 32 * 2**20

_HUNK = re.compile(rb"@@ -[\d,]+ \+(\d+)(?:,(\d+))? @@")


def changed_lines(repository: Repository, base: str, head: str, changes: Sequence[Change]) -> dict[str, list[int]]:
    """By path on head. `--text`, because a file's attributes are the pull request's to choose."""
    paths = [path for change in changes for path in (change.old, change.new) if path]
    if not paths:
        return {}
    options = ("-r", "--patch", "--unified=0", "--text", "--find-renames", "--no-ext-diff", "--no-textconv")
    patch = git(repository.path, "diff-tree", *options, base, head, "--", *paths, limit=MAX_DIFF_BYTES)
    found: dict[str, list[int]] = {}
    # A line of content begins with a sign, so it cannot pass for the start of a file or of a hunk.
    for section in patch.split(b"\ndiff --git "):
        header, _, hunks = section.partition(b"\n@@")
        name = header.rpartition(b"\n+++ ")[2].removesuffix(b"\t")
        matches = filter(None, map(_HUNK.match, (b"@@" + hunks).split(b"\n")))
        if lines := [int(each[1]) + offset for each in matches for offset in range(int(each[2] or 1))]:
            found[_unquoted(name).removeprefix("b/")] = lines
    return found


def _unquoted(name: bytes) -> str:
    """git writes an unusual name as a C string."""
    if name.startswith(b'"'):
        name = name[1:-1].decode("unicode_escape").encode("latin-1")
    return name.decode(errors="replace")
