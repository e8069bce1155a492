"""Fetches submodules, from the configured GitHub and nowhere else."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from cujo_service.github.addresses import repository_at
from cujo_service.github.mirrors import FetchError, Mirror, MirrorKind, Mirrors
from cujo_service.redact import redact
from cujo_service.scan.repository.commits import Repository
from cujo_service.scan.repository.submodules import Submodule, SubmoduleError
from cujo_service.settings import Settings
from cujo_service.text import one_line


@dataclass(frozen=True)
class GitHubSubmodules:
    settings: Settings
    origin: str | None  # the repository that relative URLs start from
    # Asked only for one that is not public. It raises `SubmoduleError` if this scan may not read it.
    token_for: Callable[[Submodule, str], str]

    @contextmanager
    def __call__(self, submodule: Submodule) -> Iterator[Repository]:
        name = name_of(self.settings, submodule, self.origin)
        if name is None:
            place = self.settings.github.web_url
            raise SubmoduleError(f"{one_line(redact(submodule.url), 120)} is not a repository on {place}")
        mirrors = Mirrors(self.settings)
        # What was fetched with a token is kept apart, so that it never serves a scan which has none.
        with mirrors.open(name, MirrorKind.PUBLIC_SUBMODULE) as public:
            if _is_public(public, submodule.commit):
                yield public
                return
        token = self.token_for(submodule, name)
        with mirrors.open(name, MirrorKind.PRIVATE_SUBMODULE) as private:
            private.require_files(submodule.commit, token)
            yield private


def name_of(settings: Settings, submodule: Submodule, origin: str | None) -> str | None:
    outer = name_of(settings, submodule.inside, origin) if submodule.inside else origin
    return repository_at(settings.github, submodule.url, outer)


def _is_public(mirror: Mirror, commit: str) -> bool:
    try:
        mirror.require_files(commit, None)
    except FetchError as error:
        if error.is_refusal:
            return False
        raise
    return True
