"""Fetches the commit that a `uses:` or a hook's `rev` names, and says where it lies in a box."""

import posixpath
import re
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property

from cujo_sensors.layout import HOME
from cujo_service.errors import CujoError
from cujo_service.scan.repository.code_host import CodeHost, HostedRepository
from cujo_service.scan.repository.commits import Repository
from cujo_service.scan.repository.git import git
from cujo_service.scan.repository.tree import Tree
from cujo_service.text import one_line

MAX_REVISIONS = 200  # that one scan fetches, old and new

NAME_PATTERN = r"[A-Za-z0-9][\w-]{0,99}(/\.?\w[\w.-]{0,99}){1,8}"
COMMIT = re.compile(r"[0-9a-fA-F]{40}")
NEEDS_DOCKER = "it needs Docker, which no box has"

_FOLDER = f"{HOME}/_actions"
_IN_FOLDER = re.compile(rf"{_FOLDER}/([^/]+)/")
_LAST_SECOND = 2**33  # a commit can claim any date


def package_at(path: str) -> str | None:
    found = _IN_FOLDER.match(path)
    return found[1].replace("+", "/") if found else None


def moment(seconds: str) -> datetime:
    """Return the time for one of git's timestamps."""
    return datetime.fromtimestamp(min(int(seconds[:20]), _LAST_SECOND) if seconds.isdecimal() else _LAST_SECOND, UTC)


@dataclass(frozen=True, eq=False)
class Revision:
    """One commit of an action, a reusable workflow or a repository of hooks."""

    written_name: str  # OWNER/REPOSITORY, and the path in it if there is one
    commit: str
    hosted: HostedRepository
    repository: Repository

    @property
    def name(self) -> str:
        return self.written_name.lower()

    @property
    def repository_name(self) -> str:
        return "/".join(self.name.split("/")[:2])

    @property
    def path(self) -> str:
        return "/".join(self.written_name.split("/")[2:])

    @property
    def root(self) -> str:
        """The folder in a box that holds the repository."""
        return f"{_FOLDER}/{self.name.replace('/', '+')}/{self.commit}"

    @property
    def folder(self) -> str:
        return posixpath.normpath(posixpath.join(self.root, self.path))

    @cached_property
    def tree(self) -> Tree:
        return self.repository.tree(self.commit)

    @cached_property
    def date(self) -> datetime:
        said = git(self.repository.path, "rev-list", "--no-walk", "--timestamp", self.commit)
        return moment(said.decode().split()[0])


class Revisions:
    """Each repository is asked once, so that a tag which moves meanwhile means one commit in the whole scan."""

    def __init__(self, host: CodeHost | None, held: ExitStack) -> None:
        self._host, self._held = host, held
        self._repositories: dict[str, HostedRepository | str] = {}
        self._found: dict[tuple[str, str], Revision | str] = {}

    def name_at(self, url: str) -> str | None:
        return self._host.name_at(url) if self._host else None

    def get(self, name: str, ref: str) -> Revision | str:
        """Return the revision, or why it cannot be had."""
        if (name, ref) not in self._found:
            try:
                self._found[name, ref] = self._fetch(name, ref)
            except CujoError as error:
                self._found[name, ref] = one_line(f"it cannot be fetched: {error}").rstrip(".")
        return self._found[name, ref]

    def _fetch(self, name: str, ref: str) -> Revision:
        if not ref or not re.fullmatch(NAME_PATTERN, name, re.ASCII):
            raise CujoError("it is not written as OWNER/REPOSITORY@REF")
        if len(self._found) >= MAX_REVISIONS:
            raise CujoError(f"one scan fetches at most {MAX_REVISIONS} commits")
        hosted = self._open("/".join(name.lower().split("/")[:2]))
        named = (hosted.refs.get(full) for full in (f"refs/tags/{ref}", f"refs/heads/{ref}", ref))
        wanted = ref.lower() if COMMIT.fullmatch(ref) else next(filter(None, named), None)
        if not wanted:
            raise CujoError(f"its repository has no tag or branch named {ref}")
        repository = hosted.with_files(wanted)
        # The id may be that of an annotated tag.
        revision = Revision(name, repository.commit(wanted), hosted, repository)
        if not revision.tree.paths:  # listing it checks its size
            raise CujoError("that commit has no files")
        return revision

    def _open(self, name: str) -> HostedRepository:
        if not self._host:
            raise CujoError("this scan has no GitHub to fetch from")
        if name not in self._repositories:
            try:
                self._repositories[name] = self._held.enter_context(self._host.open(name))
            except CujoError as error:
                self._repositories[name] = str(error)
        hosted = self._repositories[name]
        if isinstance(hosted, str):
            raise CujoError(hosted)
        return hosted
