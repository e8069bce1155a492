"""A git repository on the trusted side: its commits, what changed between them, and the code for a box."""

import json
from collections.abc import Mapping, Sequence
from itertools import chain
from pathlib import Path

from cujo_sandbox.steps import Code
from cujo_service.errors import CujoError
from cujo_service.scan.model.changes import Change
from cujo_service.scan.repository.git import GitError, TooLargeError, git, stream
from cujo_service.scan.repository.tree import Tree

MAX_PACK_BYTES = 2 * 2**30
_NO_DRIVERS = ("--no-ext-diff", "--no-textconv")


class Repository:
    def __init__(self, path: Path) -> None:
        self.path = path

    def _line(self, *args: str) -> str:
        return git(self.path, *args).decode(errors="replace").strip()

    def find(self, ref: str) -> str | None:
        """The commit that a branch, tag or id names."""
        try:
            return self._line("rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")
        except GitError:
            return None

    def commit(self, ref: str) -> str:
        if found := self.find(ref):
            return found
        raise CujoError(f"{self.path} has no branch, tag or commit named {ref!r}. Fetch it, or name another.")

    def baseline(self, base: str, head: str) -> str:
        """What `head` is compared with: the merge base or, for the base branch itself, its first parent."""
        base, head = self.commit(base), self.commit(head)
        try:
            common = self._line("merge-base", base, head)
        except GitError as error:
            fix = "This clone is shallow: run `git fetch --unshallow`." if self._shallow() else "Name another base."
            raise CujoError(f"{base[:12]} and {head[:12]} have no history in common. {fix}") from error
        if base != head:
            return common
        if head in self._shallow():
            raise CujoError(f"This clone is shallow and lacks the parent of {head[:12]}: run `git fetch --deepen=1`.")
        return self.find(f"{head}^") or head

    def tree(self, commit: str) -> Tree:
        return Tree(self.path, commit)

    def changes(self, base: str, head: str) -> list[Change]:
        listing = git(self.path, "diff-tree", "-r", "-z", "--name-status", "--find-renames", *_NO_DRIVERS, base, head)
        fields = iter(listing.decode(errors="replace").split("\0")[:-1])
        changes = []
        for status in fields:
            path = next(fields)
            new = next(fields) if status.startswith("R") else path
            changes.append(Change(None if status == "A" else path, None if status == "D" else new))
        return changes

    def diff(self, base: str, head: str, *paths: str, limit: int = 16 * 2**20) -> str:
        """A unified diff with GitHub's three lines of context. Raises `TooLargeError` past `limit` bytes."""
        options = ("-r", "--patch", "--find-renames", *_NO_DRIVERS)
        return git(self.path, "diff-tree", *options, base, head, "--", *paths, limit=limit).decode(errors="replace")

    def tags(self, commit: str) -> dict[str, str]:
        rows = self._line(
            "for-each-ref", "--format=%(refname:strip=2) %(objectname)", f"--merged={commit}", "refs/tags"
        )
        return dict(row.split(" ") for row in rows.split("\n") if row)

    def branch(self, ref: str) -> str:
        """The short name of the branch or tag that `ref` stands for, if there is one."""
        name = self._line("rev-parse", "--verify", "--quiet", "--abbrev-ref", "--end-of-options", ref)
        return "" if name == "HEAD" else name

    def first_parents(self, commit: str, count: int) -> list[str]:
        """The commit and those before it, the newest first."""
        return self._line("rev-list", "--first-parent", f"--max-count={count}", commit).split()

    def origin(self) -> str:
        return self._line("config", "--default=", "--get", "remote.origin.url")

    def promisor(self) -> str:
        """The address from which a partial clone expects what it lacks."""
        rows = git(self.path, "config", "--local", "--list", "-z").decode(errors="replace").split("\0")
        settings = dict(row.partition("\n")[::2] for row in rows)
        remotes = (key.removesuffix(".promisor") for key in settings if key.endswith(".promisor"))
        return next((settings.get(f"{remote}.url", "") for remote in remotes), "")

    def missing(self, commits: Sequence[str]) -> list[str]:
        """The ids of the files and folders of these commits that the clone lacks."""
        rows = self._line("rev-list", "--objects", "--quiet", "--no-walk", "--missing=print", *commits).split()
        return [row.removeprefix("?") for row in rows]

    def git_path(self, name: str) -> Path:
        return self.path / self._line("rev-parse", "--git-path", name)

    def pack(
        self, commit: str, destination: Path, submodules: Mapping[str, tuple["Repository", str]] | None = None
    ) -> Code:
        """Write the commit, the history that the clone has of it, and the tags on that; nothing from other branches.

        `submodules` gives, by path, a repository and its pinned commit. They come without history.
        """
        tags, submodules = self.tags(commit), submodules or {}
        wanted = "".join(f"{object_id}\n" for object_id in (commit, *tags.values())).encode()
        listings = [stream(self.path, "rev-list", "--objects", "--missing=allow-any", "--stdin", stdin=wanted)]
        listings += [
            stream(inner.path, "rev-list", "--objects", "--no-walk", pin) for inner, pin in submodules.values()
        ]
        # Git reads a quoted entry as C does, so that a colon in it separates nothing.
        stores = {
            json.dumps(str(inner.git_path("objects").absolute()), ensure_ascii=False)
            for inner, _ in submodules.values()
        }
        env = {"GIT_ALTERNATE_OBJECT_DIRECTORIES": ":".join(stores)}
        options = ("--stdout", "--delta-base-offset", "-q")
        with destination.open("wb") as file:
            for piece in stream(self.path, "pack-objects", *options, stdin=chain(*listings), env=env):
                file.write(piece)
                if file.tell() > MAX_PACK_BYTES:
                    raise TooLargeError(
                        f"The history is larger than {MAX_PACK_BYTES // 2**30} GB, which is Cujo's limit."
                    )
        return Code(destination, commit, tags, self._shallow(), {path: pin for path, (_, pin) in submodules.items()})

    def _shallow(self) -> tuple[str, ...]:
        listing = self.git_path("shallow")
        return tuple(listing.read_text().split()) if listing.exists() else ()
