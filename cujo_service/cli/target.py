"""Turns what a person typed into a repository and the commits to compare."""

import re
import sys
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

from cujo_sandbox.scratch import scratch_folder
from cujo_service.errors import CujoError
from cujo_service.github.addresses import repository_at
from cujo_service.github.code_host import GitHubCodeHost
from cujo_service.github.partial_clones import complete
from cujo_service.github.submodules import GitHubSubmodules
from cujo_service.scan.repository.commits import Repository
from cujo_service.scan.repository.git import GitError, git
from cujo_service.scan.repository.submodules import Submodule, SubmoduleError
from cujo_service.scan.repository.worktree import Worktree, has_checkout
from cujo_service.scan.request import ScanRequest
from cujo_service.settings import Settings
from cujo_service.text import one_line

if TYPE_CHECKING:
    from cujo_service.scan.package_trial import PackageSpec

_URL = re.compile(r"\w+://|git@")
_USUAL_DEFAULTS = ("main", "master", "trunk", "develop")


@contextmanager
def request_for(
    settings: Settings, target: str, base: str | None, head: str | None, use_cache: bool, *, worktree: bool = False
) -> Iterator[tuple[ScanRequest, str]]:
    """The request, and the name under which its run is recorded. With `worktree`, head is the uncommitted work."""
    if worktree and (head or _URL.match(target)):
        raise CujoError("--worktree scans the files of a local checkout, so it takes neither --head nor a URL.")
    if _URL.match(target):
        from cujo_service.github.fetch import fetch_url

        with fetch_url(settings, target, base=base, head=head) as fetched:
            baseline = fetched.repository.baseline(fetched.base, fetched.head)
            source = _submodules(settings, fetched.name, by_stranger=fetched.by_stranger)
            request = ScanRequest(fetched.repository, _run_id(), baseline, fetched.head, fetched.policy, use_cache)
            request = _from_github(settings, request, fetched.name, by_stranger=fetched.by_stranger)
            yield replace(request, submodules=source, branch=fetched.branch), target
        return
    repository = local_repository(Path(target))
    head_commit = repository.commit(head or "HEAD")
    base_commit = repository.commit(base or _default_base(repository, head_commit))
    if worktree:
        head_commit = _commit_worktree(repository)
    # The default branch is compared with its first parent. Any other commit that is named twice, with itself.
    itself = base_commit == head_commit and base and base.removeprefix("origin/") not in _default_names(repository)
    baseline = head_commit if itself else repository.baseline(base_commit, head_commit)
    source = _prepare_local(settings, repository, [baseline, base_commit, head_commit])
    request = ScanRequest(repository, _run_id(), baseline, head_commit, base_commit, use_cache)
    request = replace(request, code_host=_code_host(settings))
    yield replace(request, submodules=source, branch=repository.branch(head or "HEAD")), str(repository.path)


@contextmanager
def trial_for(settings: Settings, spec: "PackageSpec", use_cache: bool) -> Iterator[tuple[ScanRequest, str]]:
    """The request that examines one package, and the name under which its run is recorded."""
    from cujo_service.scan.package_trial import trial_request

    with scratch_folder() as folder:
        request = trial_request(settings, spec, folder, _run_id())
        yield replace(request, use_cache=use_cache, code_host=_code_host(settings)), request.tried


@contextmanager
def history_for(settings: Settings, target: str, last: int) -> Iterator[tuple[list[ScanRequest], str]]:
    """Requests for the last first-parent commits, the newest first, and the name under which runs are recorded.

    Each is compared with its parent, under today's `.cujo.yml`. A root commit, or the end of a shallow clone, has none.
    """
    if _URL.match(target):
        from cujo_service.github.fetch import fetch_url

        with fetch_url(settings, target) as fetched:
            line = fetched.repository.first_parents(fetched.head, last + 1)
            source = _submodules(settings, fetched.name, by_stranger=fetched.by_stranger)
            requests = _each_with_its_parent(fetched.repository, line, fetched.policy, source)
            name, by_stranger = fetched.name, fetched.by_stranger
            yield [_from_github(settings, request, name, by_stranger=by_stranger) for request in requests], target
        return
    repository = local_repository(Path(target))
    line = repository.first_parents(repository.commit("HEAD"), last + 1)
    source = _prepare_local(settings, repository, line)
    requests = _each_with_its_parent(repository, line, line[0], source)
    yield [replace(request, code_host=_code_host(settings)) for request in requests], str(repository.path)


def uncommitted_notice(request: ScanRequest) -> str:
    """Names the files that differ from head, if head is the commit that is checked out."""
    repository = request.repository
    with suppress(CujoError, OSError):  # a checkout that git cannot read must not cost the verdict
        if has_checkout(repository) and repository.find("HEAD") == request.head:
            with Worktree.open(repository) as work:
                if paths := work.changed_paths():
                    return f"Uncommitted changes were left out: {_some_names(paths)}."
    return ""


def mention_uncommitted(request: ScanRequest) -> None:
    if notice := uncommitted_notice(request):
        print(f"{notice} Add --worktree to take them too.", file=sys.stderr)


def _commit_worktree(repository: Repository) -> str:
    if not has_checkout(repository):
        raise CujoError(f"{repository.path} is a bare repository, so it has no uncommitted work.")
    with Worktree.open(repository) as work:
        if work.skipped_paths:
            reason = "they need a git filter or are repositories of their own"
            print(f"Not taken from the checkout, since {reason}: {_some_names(work.skipped_paths)}", file=sys.stderr)
        return work.commit()


def _some_names(paths: Sequence[str]) -> str:
    """The first three paths, and a count of the others."""
    return one_line(", ".join(paths[:3])) + (f" and {len(paths) - 3:,} more" if paths[3:] else "")


def local_repository(path: Path) -> Repository:
    if not path.is_dir():
        raise CujoError(f"{path} is not a folder. Give a git repository, or the URL of one on GitHub.")
    try:
        up = git(path, "rev-parse", "--show-cdup").decode().strip()
    except GitError as error:
        raise CujoError(f"{path} is not a git repository. Cujo compares commits, so commit the code first.") from error
    return Repository((path / up).resolve())


def _from_github(settings: Settings, request: ScanRequest, name: str | None, *, by_stranger: bool) -> ScanRequest:
    """Return the request with whose code it is, which decides the logins and the shared reports that it gets."""
    account = (name or "").partition("/")[0]
    request = replace(request, code_host=_code_host(settings, by_stranger=by_stranger))
    return replace(request, registry_logins=not by_stranger, account=account, by_stranger=by_stranger)


def _code_host(settings: Settings, *, by_stranger: bool = False) -> GitHubCodeHost:
    def token_for(name: str) -> str:
        if by_stranger:
            raise CujoError(f"{name} is not public, and the pull request comes from a stranger's fork")
        if token := _own_token(settings, name):
            return token
        raise CujoError(f"{name} is not public, and GITHUB_TOKEN is not set")

    return GitHubCodeHost(settings, token_for)


def _run_id() -> str:
    return uuid.uuid4().hex[:16]


def _each_with_its_parent(
    repository: Repository, line: Sequence[str], policy: str, source: GitHubSubmodules
) -> list[ScanRequest]:
    return [
        ScanRequest(repository, _run_id(), parent, commit, policy, submodules=source)
        for commit, parent in pairwise(line)
    ]


def _prepare_local(settings: Settings, repository: Repository, commits: Sequence[str]) -> GitHubSubmodules:
    complete(settings.github, repository, commits, partial(_own_token, settings))
    return _submodules(settings, repository_at(settings.github, repository.origin()))


def _submodules(settings: Settings, origin: str | None, *, by_stranger: bool = False) -> GitHubSubmodules:
    def token_for(_submodule: Submodule, name: str) -> str:
        if by_stranger:
            raise SubmoduleError(f"{name} is not public, and the pull request comes from a stranger's fork", "")
        if token := _own_token(settings, name):
            return token
        remedy = "Run `git submodule update --init --recursive`, or set GITHUB_TOKEN to a token that can read it."
        raise SubmoduleError(f"{name} is not public", remedy)

    return GitHubSubmodules(settings, origin, token_for)


def _own_token(settings: Settings, name: str) -> str | None:
    from cujo_service.github.fetch import token_for  # githubkit is large

    return token_for(settings.github, name, "contents:read")


def _default_names(repository: Repository) -> tuple[str, ...]:
    remote = git(repository.path, "for-each-ref", "--format=%(symref:strip=3)", "refs/remotes/origin/HEAD")
    return (*remote.decode(errors="replace").split(), *_USUAL_DEFAULTS)


def _default_base(repository: Repository, head: str) -> str:
    for name in _default_names(repository):
        local, remote = repository.find(f"refs/heads/{name}"), repository.find(f"refs/remotes/origin/{name}")
        if found := local if local == head else remote or local:
            return found
    raise CujoError("Could not tell which branch is the default one. Name it with --base.")
