"""Fetches the repositories that workflows and hooks name, from the configured GitHub and nowhere else."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from cujo_service.errors import CujoError
from cujo_service.github.addresses import REPOSITORY_PATTERN, repository_at
from cujo_service.github.mirrors import FetchError, Mirror, MirrorKind, Mirrors
from cujo_service.scan.ecosystems.actions.hooks import CONFIG_PATH, hook_sources
from cujo_service.scan.ecosystems.actions.inventory import Inventory
from cujo_service.scan.repository.commits import Repository
from cujo_service.scan.repository.tree import Tree
from cujo_service.settings import Settings


@dataclass
class MirroredRepository:
    refs: Mapping[str, str]
    files: Mirror
    history: Mirror
    token: str | None
    has_history: bool = False

    def with_files(self, commit: str) -> Repository:
        self.files.require_files(commit, self.token)
        return self.files

    def with_history(self) -> Repository:
        if not self.has_history:
            self.history.fetch_commits(self.token)
            self.has_history = True
        return self.history


@dataclass(frozen=True)
class GitHubCodeHost:
    settings: Settings
    # Asked only for a repository that is not public. It raises `CujoError` if this scan may not read that one.
    token_for: Callable[[str], str]

    def name_at(self, url: str) -> str | None:
        return repository_at(self.settings.github, url)

    @contextmanager
    def open(self, name: str) -> Iterator[MirroredRepository]:
        if not re.fullmatch(REPOSITORY_PATTERN, name):
            raise CujoError("that is not the name of a repository")
        mirrors = Mirrors(self.settings)
        # What was fetched with a token is kept apart, so that it never serves a scan which has none.
        with (
            mirrors.open(name, MirrorKind.PUBLIC_SUBMODULE) as files,
            mirrors.open(name, MirrorKind.PUBLIC_HISTORY) as history,
        ):
            if (refs := _public_refs(files)) is not None:
                yield MirroredRepository(refs, files, history, None)
                return
        token = self.token_for(name)
        with (
            mirrors.open(name, MirrorKind.PRIVATE_SUBMODULE) as files,
            mirrors.open(name, MirrorKind.PRIVATE_HISTORY) as history,
        ):
            yield MirroredRepository(files.remote_refs(token), files, history, token)


def repositories_used(tree: Tree, settings: Settings) -> set[str | None]:
    """Return the repositories from which a commit takes actions, workflows or hooks."""
    used: set[str | None] = {"/".join(reference.name.split("/")[:2]) for reference in Inventory(tree, ()).references}
    for path in filter(CONFIG_PATH.fullmatch, tree.paths):
        with suppress(CujoError):
            used.update(repository_at(settings.github, source.url) for source in hook_sources(tree, path))
    return used


def _public_refs(mirror: Mirror) -> dict[str, str] | None:
    try:
        return mirror.remote_refs(None)
    except FetchError as error:
        if error.is_refusal:
            return None
        raise
