"""Finds the submodules of a commit, nested ones too: in the local checkout, or through a source that fetches them."""

import posixpath
from collections import deque
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass
from pathlib import Path

from cujo_sandbox.steps import Code
from cujo_service.errors import CujoError
from cujo_service.scan.model.accounting import Effect, Skipped
from cujo_service.scan.repository.commits import Repository
from cujo_service.scan.repository.git import GitError, git
from cujo_service.scan.repository.tree import MAX_CHECKOUT_BYTES, MAX_FILES, Tree
from cujo_service.text import one_line

MAX_SUBMODULES = 200
MAX_DEPTH = 5
_FETCH_IT_IN_THE_BOX = "Have `setup` in `.cujo.yml` fetch it, and put its host in `allow_hosts`."


@dataclass(frozen=True)
class Submodule:
    """All of it comes from the pull request."""

    path: str  # from the top of the checkout
    commit: str
    name: str
    url: str
    inside: "Submodule | None" = None

    @property
    def depth(self) -> int:
        return 1 + self.inside.depth if self.inside else 1


class SubmoduleError(CujoError):
    """A submodule is left out. The scan goes on without it."""

    def __init__(self, reason: str, remedy: str = _FETCH_IT_IN_THE_BOX) -> None:
        super().__init__(reason)
        self.remedy = remedy


# Gives a repository that holds the submodule's commit, or raises `SubmoduleError`.
type Source = Callable[[Submodule], AbstractContextManager[Repository]]


def pack_with_submodules(
    repository: Repository, commit: str, destination: Path, source: Source | None
) -> tuple[Code, tuple[Skipped, ...]]:
    found: dict[str, tuple[Repository, str]] = {}
    skipped: list[Skipped] = []
    waiting = deque((repository, submodule) for submodule in declared(repository.tree(commit)))
    files = size = 0
    with ExitStack() as held:
        while waiting and len(found) + len(skipped) < MAX_SUBMODULES:
            outer, submodule = waiting.popleft()
            try:
                inner = _checked_out(outer, submodule) or held.enter_context(_fetched(submodule, source))
                tree = inner.tree(submodule.commit)
                files, size = files + len(tree.entries), size + sum(entry.size for entry in tree.entries.values())
                if files > MAX_FILES or size > MAX_CHECKOUT_BYTES or submodule.depth > MAX_DEPTH:
                    raise SubmoduleError("the submodules are larger, or nested deeper, than Cujo's limit")
                waiting.extend((inner, nested) for nested in declared(tree, submodule))
                found[submodule.path] = inner, submodule.commit
            except CujoError as error:
                skipped.append(_skipped(submodule, error))
        if waiting:
            reason = f"Cujo takes {MAX_SUBMODULES} submodules, and {len(waiting):,} more are left out from here on"
            skipped.append(_skipped(waiting[0][1], SubmoduleError(reason)))
        return repository.pack(commit, destination, found), tuple(skipped)


def declared(tree: Tree, inside: Submodule | None = None) -> list[Submodule]:
    """The submodules that a tree pins. One that `.gitmodules` does not describe has no name and no URL."""
    if not tree.submodules:
        return []
    settings = _gitmodules(tree)
    names = {posixpath.normpath(value): name for (name, key), value in settings.items() if key == "path"}
    prefix = f"{inside.path}/" if inside else ""
    submodules = []
    for path in tree.submodules:
        name = names.get(path, "")
        submodules.append(
            Submodule(prefix + path, tree.entries[path].id, name, settings.get((name, "url"), ""), inside)
        )
    return submodules


def _gitmodules(tree: Tree) -> dict[tuple[str, str], str]:
    """Values by submodule and key. Git parses the file as text; none of it is applied."""
    text = (tree.text(".gitmodules") or "").encode()
    try:
        listing = git(Path("/"), "config", "--file=-", "--no-includes", "--list", "-z", stdin=text)
    except GitError:
        return {}
    settings = {}
    for row in listing.decode(errors="replace").split("\0"):
        key, _, value = row.partition("\n")
        if key.startswith("submodule."):
            name, _, setting = key.removeprefix("submodule.").rpartition(".")
            settings[name, setting] = value
    return settings


def _checked_out(outer: Repository, submodule: Submodule) -> Repository | None:
    """Where git keeps one that was initialised. A name or a link must not lead to another repository on this disk."""
    modules = outer.git_path("modules").resolve()
    own_path = submodule.path.removeprefix(f"{submodule.inside.path}/") if submodule.inside else submodule.path
    for within, folder, mark in ((outer.path.resolve(), own_path, ".git"), (modules, submodule.name, "HEAD")):
        try:
            place = (within / folder).resolve()
            is_there = place.is_relative_to(within) and (place / mark).exists()
        except (OSError, RuntimeError):  # too long a name, or a circle of links
            continue
        if is_there and Repository(place).find(submodule.commit):
            return Repository(place)
    return None


def _fetched(submodule: Submodule, source: Source | None) -> AbstractContextManager[Repository]:
    if not submodule.url:
        raise SubmoduleError("`.gitmodules` gives no URL for it", "Add it to `.gitmodules`, or remove it.")
    if source is None:
        raise SubmoduleError("it is not checked out", "Run `git submodule update --init --recursive`.")
    return source(submodule)


def _skipped(submodule: Submodule, error: CujoError) -> Skipped:
    """Often nothing needs it, as with a theme for the docs. Tests that do will fail, and then name it as the cause."""
    remedy = error.remedy if isinstance(error, SubmoduleError) else ""
    reason = one_line(f"this submodule is not in the box: {error}").rstrip(".")
    return Skipped(one_line(submodule.path), reason, Effect.NONE, remedy, path=submodule.path)
