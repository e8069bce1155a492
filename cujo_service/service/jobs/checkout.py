"""A run's code, fetched into this machine's mirror."""

from collections.abc import Iterator
from contextlib import contextmanager

from cujo_service.github.mirrors import Mirror
from cujo_service.scan.repository.commits import Repository
from cujo_service.service.context import Service
from cujo_service.store.runs import Run, RunKind


def fetch(service: Service, run: Run, mirror: Mirror) -> tuple[str, str]:
    """Returns the baseline, and the tip of the default branch, which is where policy comes from."""
    default = f"refs/heads/{run.default_branch}" if run.default_branch else "HEAD"
    base, head = default, f"refs/heads/{run.branch}"
    if run.kind is RunKind.PULL_REQUEST:
        # A fork's commits are in the base repository too, so no other repository is ever contacted.
        base, head = f"refs/heads/{run.base_branch}", f"refs/pull/{run.pull_number}/head"
    elif run.kind is RunKind.MERGE_GROUP:
        # Not its `base_sha`, which holds the entries ahead of it. Where only the last must pass, none would scan those.
        base = f"refs/heads/{run.base_branch}"
    remote = service.remote(run)
    with remote.app.token(remote.installed, "contents:read") as token:
        policy, base_tip = mirror.fetch([default, base], token)
        mirror.require(run.head_sha, token, head)
    return mirror.baseline(base_tip, run.head_sha), policy


@contextmanager
def checkout(service: Service, run: Run) -> Iterator[Repository]:
    """The commits of a run that has been scanned, perhaps on another machine or long ago."""
    with service.mirrors.open(run.repository) as mirror:
        for commit in (run.head_sha, run.base_sha, run.policy_sha):
            if not mirror.has(commit):
                remote = service.remote(run)
                with remote.app.token(remote.installed, "contents:read") as token:
                    mirror.require(commit, token)
        yield mirror
