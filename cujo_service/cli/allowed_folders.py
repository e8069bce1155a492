"""The folders that a user lets a coding agent scan."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from cujo_service.cli.target import local_repository
from cujo_service.errors import CujoError
from cujo_service.scan.repository.commits import Repository
from cujo_service.scan.repository.git import git
from cujo_service.scan.repository.worktree import checked_out_submodules


class AllowedFolders:
    def __init__(self, folders: Sequence[Path]) -> None:
        self._folders = [folder.resolve() for folder in folders]

    def repository(self, folder: str) -> Path:
        """Returns the root of a folder's repository. All of it goes into the box, so all of it must be allowed."""
        if not self._folders:
            raise CujoError("No folder may be scanned. The user has to start `cujo mcp` with --folder.")
        allowed = ", ".join(map(str, self._folders))
        if not folder and self._folders[1:]:
            raise CujoError(f"Name the folder to scan. These are allowed: {allowed}")
        path = (self._folders[0] / folder).resolve()
        # Outside them, not even git is run, and the answer does not tell what exists.
        if not self._holds(path) or not self._holds_whole(repository := local_repository(path)):
            raise CujoError(f"That is no repository wholly within the folders that the user allowed: {allowed}")
        return repository.path

    def _holds(self, path: Path) -> bool:
        return any(path.resolve().is_relative_to(folder) for folder in self._folders)

    def _holds_whole(self, repository: Repository) -> bool:
        """Whether the checkout, its history and its submodules are allowed.

        An agent that writes in a folder can make its `.git` lead to any repository on the disk.
        """
        if not self._holds(repository.path):
            return False
        own = _git_folder(repository)
        is_vouched_for = not self._holds(own) and _checkout_named_by(own) == repository.path
        if not is_vouched_for and not all(map(self._holds, (own, *_object_places(repository)))):
            return False
        return all(map(self._holds_whole, checked_out_submodules(repository).values()))


def _git_folder(repository: Repository) -> Path:
    return Path(os.fsdecode(git(repository.path, "rev-parse", "--absolute-git-dir")).removesuffix("\n")).resolve()


def _checkout_named_by(git_folder: Path) -> Path | None:
    """Returns the checkout that a linked worktree's or a submodule's git folder calls its own."""
    with suppress(OSError):
        return (git_folder / os.fsdecode((git_folder / "gitdir").read_bytes()).strip()).parent.resolve()
    setting = git(git_folder, "config", "--file=config", "--default=", "--get", "core.worktree").strip()
    return (git_folder / os.fsdecode(setting)).resolve() if setting else None


def _object_places(repository: Repository) -> Iterator[Path]:
    """Yields each folder from which git reads the repository's objects and submodules, and each link in those."""
    rows = os.fsdecode(git(repository.path, "count-objects", "-v")).splitlines()
    borrowed = [row.removeprefix("alternate: ") for row in rows if row.startswith("alternate: ")]
    # Git quotes an odd name. It cannot be checked then, so it counts as outside.
    stores = [repository.git_path("objects"), *(Path("/") / name for name in borrowed)]
    for store in (*stores, repository.git_path("modules")):
        yield store
        yield from (path for path in store.resolve().rglob("*") if path.is_symlink())
