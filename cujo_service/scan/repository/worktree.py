"""Finds a checkout's uncommitted work, and makes a commit of it that is on no branch.

Looking at files makes git run the filters, hooks and monitors that a repository names. So git is given a temporary
repository of ours, with a copy of the index and only the settings listed here.
"""

import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path

from cujo_sandbox.scratch import scratch_folder
from cujo_service.scan.repository.commits import Repository
from cujo_service.scan.repository.git import TooLargeError, Variables, git

MAX_BYTES = 2**30  # of all uncommitted files

# They say how files are compared and which are ignored. None names a program.
_COPIED_SETTINGS = (
    "core.autocrlf",
    "core.eol",
    "core.filemode",
    "core.symlinks",
    "core.ignorecase",
    "core.precomposeunicode",
    "core.excludesfile",
    "core.attributesfile",
)
# Git finds the user's own list of ignored files by these. That list often keeps secrets out of commits.
_HOME_VARIABLES = ("HOME", "XDG_CONFIG_HOME")


class Worktree:
    """Reads the checkout, and writes only objects, as `git stash create` does."""

    def __init__(self, repository: Repository, variables: dict[str, str], submodules: Mapping[str, "Worktree"]) -> None:
        self._folder, self._head, self._variables = repository.path, repository.commit("HEAD"), variables
        self._submodules = submodules

    @classmethod
    @contextmanager
    def open(cls, repository: Repository) -> Iterator["Worktree"]:
        with scratch_folder() as scratch, ExitStack() as stack:
            variables = _borrow(repository, scratch)
            checkouts = checked_out_submodules(repository, variables)
            submodules = {path: stack.enter_context(cls.open(inner)) for path, inner in checkouts.items()}
            yield cls(repository, variables, submodules)

    def changed_paths(self) -> list[str]:
        """Every file that is staged, edited, deleted or new, and that `commit` would take."""
        staged = self._paths("diff-index", "-z", "--cached", "--name-only", self._head)
        inside = (f"{folder}/{path}" for folder, inner in self._submodules.items() for path in inner.changed_paths())
        return sorted({*staged, *self._unstaged, *inside} - set(self.skipped_paths))

    @cached_property
    def skipped_paths(self) -> list[str]:
        """Unstaged paths that cannot be taken: repositories that are no submodule, and files that need a filter.

        Without its filter, a file that git-crypt encrypts would be committed as plain text.
        """
        fields = self._paths("check-attr", "-z", "--stdin", "filter", given=self._unstaged)
        filters = zip(fields[::3], fields[2::3], strict=True)
        own = [path for path, name in filters if path.endswith("/") or name not in ("unspecified", "unset")]
        return own + [f"{folder}/{path}" for folder, inner in self._submodules.items() for path in inner.skipped_paths]

    def commit(self) -> str:
        """A child of HEAD that holds the checkout's files, or HEAD itself if they are the same."""
        paths = sorted(set(self._unstaged) - set(self.skipped_paths))
        if sum(_size(self._folder / path) for path in paths) > MAX_BYTES:
            limit = f"{MAX_BYTES // 2**30} GB, which is Cujo's limit"
            raise TooLargeError(f"The uncommitted files hold more than {limit}. Put the large ones in .gitignore.")
        self._paths("update-index", "--add", "--remove", "--replace", "-z", "--stdin", given=paths)
        pins = [f"160000 {inner.commit()}\t{folder}" for folder, inner in self._submodules.items()]
        self._paths("update-index", "-z", "--index-info", given=pins)
        tree = self._line("write-tree", "--missing-ok")
        if tree == self._line("rev-parse", f"{self._head}^{{tree}}"):
            return self._head
        # With its parent's date, the same work is the same commit, and reports about it can be used again.
        date = self._line("show", "--no-patch", "--format=%cI", self._head)
        person = {"NAME": "Cujo", "EMAIL": "cujo@example.invalid", "DATE": date}
        signed = {f"GIT_{role}_{field}": value for role in ("AUTHOR", "COMMITTER") for field, value in person.items()}
        arguments = ("commit-tree", "-p", self._head, "-m", "Uncommitted work", tree)
        return git(self._folder, *arguments, env=self._variables | signed).decode().strip()

    @cached_property
    def _unstaged(self) -> list[str]:
        return sorted(set(self._paths("ls-files", "-z", "--modified", "--others", "--exclude-standard")))

    def _paths(self, *arguments: str, given: Sequence[str] = ()) -> list[str]:
        listing = [os.fsencode(path) + b"\0" for path in given]
        return os.fsdecode(git(self._folder, *arguments, stdin=listing, env=self._variables)).split("\0")[:-1]

    def _line(self, *arguments: str) -> str:
        return git(self._folder, *arguments, env=self._variables).decode().strip()


def has_checkout(repository: Repository) -> bool:
    """False for a bare repository."""
    return git(repository.path, "rev-parse", "--is-inside-work-tree").strip() == b"true"


def checked_out_submodules(repository: Repository, variables: Variables | None = None) -> dict[str, Repository]:
    """Returns, by path, the submodules of the index that have a checkout with a commit. No link is followed."""
    rows = os.fsdecode(git(repository.path, "ls-files", "-z", "--stage", env=variables)).split("\0")
    found = {}
    for path in (row.partition("\t")[2] for row in rows if row.startswith("160000 ")):
        inner = Repository(repository.path.resolve() / path)
        is_there = os.path.realpath(inner.path) == str(inner.path) and (inner.path / ".git").exists()
        # Where `.git` is no repository, git goes on to the outer one.
        if is_there and inner.find("HEAD") and not git(inner.path, "rev-parse", "--show-cdup").strip():
            found[path] = inner
    return found


def _borrow(repository: Repository, scratch: Path) -> dict[str, str]:
    """Makes a repository in `scratch` with the same objects and checkout. Returns the variables that select it."""
    hashing = git(repository.path, "rev-parse", "--show-object-format").decode().strip()
    git(scratch, "init", "--quiet", "--bare", "--template=", f"--object-format={hashing}")
    (scratch / "info").mkdir(exist_ok=True)
    index = repository.git_path("index")
    originals = {name: repository.git_path(name) for name in ("info/exclude", "info/attributes", "shallow")}
    originals |= {path.name: path for path in (index, *index.parent.glob("sharedindex.*"))}
    for name, original in originals.items():
        if original.is_file():
            shutil.copy2(original, scratch / name)  # git goes by the index's time to trust its entries
    home = {name: os.environ[name] for name in _HOME_VARIABLES if name in os.environ}
    variables = {
        **home,
        "GIT_DIR": str(scratch),
        "GIT_WORK_TREE": str(repository.path),
        "GIT_OBJECT_DIRECTORY": str(repository.git_path("objects")),
    }
    settings = _plain_settings(repository, home)
    for number, (key, value) in enumerate(settings.items()):
        variables |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return variables | {"GIT_CONFIG_COUNT": str(len(settings))}


def _plain_settings(repository: Repository, home: dict[str, str]) -> dict[str, str]:
    """The values of `_COPIED_SETTINGS` as the user's own git sees them. Listing settings runs nothing."""
    scopes = {name: os.environ.get(name) for name in ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_NOSYSTEM")}
    listing = os.fsdecode(git(repository.path, "config", "--list", "-z", env={**home, **scopes}))
    rows = (row.partition("\n") for row in listing.split("\0"))
    return {key: value if has_value else "true" for key, has_value, value in rows if key in _COPIED_SETTINGS}


def _size(path: Path) -> int:
    with suppress(FileNotFoundError, NotADirectoryError):
        return path.lstat().st_size
    return 0
