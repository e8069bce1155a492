"""Gives a partial clone the files of the commits that a scan compares. Older files stay missing."""

from collections.abc import Callable, Sequence

from cujo_sandbox.scratch import scratch_folder
from cujo_service.errors import CujoError
from cujo_service.github.addresses import repository_at
from cujo_service.github.mirrors import Mirror
from cujo_service.scan.repository.commits import Repository
from cujo_service.scan.repository.git import git
from cujo_service.settings.github import GitHubSettings


def complete(
    settings: GitHubSettings, clone: Repository, commits: Sequence[str], token_for: Callable[[str], str | None]
) -> None:
    """Git would fetch them by itself, but with the clone's own settings, which can name programs to run."""
    remote = clone.promisor()
    if not (remote and (missing := clone.missing(commits))):
        return
    if name := repository_at(settings, remote):
        url, token = f"{settings.web_url}/{name}.git", token_for(name)
    elif remote.startswith(("/", "file:///")):
        url, token = f"file://{remote.removeprefix('file://')}", None
    else:
        raise CujoError(
            f"This partial clone lacks files of the commits to compare, and Cujo fetches only from {settings.web_url}. "
            f"Run `git diff --stat {commits[0][:12]} {commits[-1][:12]}`, which makes git fetch them."
        )
    with scratch_folder() as folder:
        Mirror(folder, url, settings).fetch_objects(missing, token)
        for pack in folder.glob("objects/pack/*.pack"):
            with pack.open("rb") as content:
                git(clone.path, "index-pack", "--stdin", "--promisor", stdin=iter(lambda: content.read(2**20), b""))
