"""Turns what a person typed into a repository and the commits to compare."""

import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cujo_service.errors import CujoError
from cujo_service.scan.repository.commits import Repository
from cujo_service.scan.repository.git import GitError, git
from cujo_service.scan.request import ScanRequest
from cujo_service.settings import Settings

_URL = re.compile(r"\w+://|git@")
_USUAL_DEFAULTS = ("main", "master", "trunk", "develop")


@contextmanager
def request_for(
    settings: Settings, target: str, base: str | None, head: str | None, use_cache: bool
) -> Iterator[tuple[ScanRequest, str]]:
    """The request, and the name under which its run is recorded."""
    run_id = uuid.uuid4().hex[:16]
    if _URL.match(target):
        from cujo_service.github.fetch import fetch_url

        with fetch_url(settings, target, base=base, head=head) as fetched:
            baseline = fetched.repository.baseline(fetched.base, fetched.head)
            yield ScanRequest(fetched.repository, run_id, baseline, fetched.head, fetched.policy, use_cache), target
        return
    repository = local_repository(Path(target))
    head_commit = repository.commit(head or "HEAD")
    base_commit = repository.commit(base or _default_base(repository, head_commit))
    # The default branch is compared with its first parent. Any other commit that is named twice, with itself.
    itself = base_commit == head_commit and base and base.removeprefix("origin/") not in _default_names(repository)
    baseline = head_commit if itself else repository.baseline(base_commit, head_commit)
    yield ScanRequest(repository, run_id, baseline, head_commit, base_commit, use_cache), str(repository.path)


def local_repository(path: Path) -> Repository:
    if not path.is_dir():
        raise CujoError(f"{path} is not a folder. Give a git repository, or the URL of one on GitHub.")
    try:
        up = git(path, "rev-parse", "--show-cdup").decode().strip()
    except GitError as error:
        raise CujoError(f"{path} is not a git repository. Cujo compares commits, so commit the code first.") from error
    return Repository((path / up).resolve())


def _default_names(repository: Repository) -> tuple[str, ...]:
    remote = git(repository.path, "for-each-ref", "--format=%(symref:strip=3)", "refs/remotes/origin/HEAD")
    return (*remote.decode(errors="replace").split(), *_USUAL_DEFAULTS)


def _default_base(repository: Repository, head: str) -> str:
    for name in _default_names(repository):
        local, remote = repository.find(f"refs/heads/{name}"), repository.find(f"refs/remotes/origin/{name}")
        if found := local if local == head else remote or local:
            return found
    raise CujoError("Could not tell which branch is the default one. Name it with --base.")
