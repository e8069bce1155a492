"""Scans that a person asks for. They use no cached report."""

import re
from urllib.parse import quote

from cujo_service.authority.principal import Principal
from cujo_service.errors import CujoError
from cujo_service.github.addresses import REPOSITORY_PATTERN
from cujo_service.github.app import Installed
from cujo_service.github.payloads import REF_PATTERN
from cujo_service.github.remote import Remote
from cujo_service.service.context import Service
from cujo_service.service.intake import renames
from cujo_service.service.intake.new_runs import has_overtaken, hold_latest, new_run, pull_run, submit
from cujo_service.store.runs import Run, RunKind, new_run_id


def rescan(
    service: Service,
    repository: str,
    principal: Principal,
    cause: str,
    *,
    pull: int | None = None,
    branch: str | None = None,
) -> Run:
    """Queue a scan of a pull request or a branch; with neither, of the default branch."""
    if not re.fullmatch(REPOSITORY_PATTERN, repository):
        raise CujoError(f"{repository!r} does not name a repository. Write it as OWNER/REPO.")
    if not service.settings.github.serves(repository):
        raise CujoError(f"The owner of {repository} is not among the accounts in CUJO_GITHUB_ACCOUNTS.")
    remote = Remote(service.github, service.github.find(repository.lower()))
    return start(service, current_run(service, remote, pull, branch), new_run_id(), principal, cause)


def start(service: Service, run: Run, run_id: str, principal: Principal, cause: str) -> Run:
    run.id, run.use_cache = run_id, False
    with service.db.begin() as session:
        latest = hold_latest(session, run)
        if latest and has_overtaken(latest, run) and latest.head_sha != run.head_sha:
            return latest  # a push came in between, and its scan must not give way to the commit before it
        return submit(service, session, run, principal, cause)


def current_run(service: Service, remote: Remote, number: int | None, branch: str | None) -> Run:
    """A run of whatever GitHub has there now."""
    if branch is not None and (branch.startswith(".") or not re.fullmatch(REF_PATTERN, branch)):
        raise CujoError(f"{branch!r} cannot be the name of a branch.")
    repository = remote.repository()
    installed = Installed(repository.full_name, repository.id, remote.installed.installation_id)
    renames.follow(service, installed)
    if number is not None:
        pull = remote.pull(number)
        if pull.state != "open":
            raise CujoError(f"Pull request {number} is closed. Reopen it, or rescan a branch.")
        return pull_run(service, installed, repository.default_branch, pull)
    branch = branch or repository.default_branch or ""
    return new_run(
        installed,
        repository.default_branch,
        RunKind.BRANCH,
        branch=branch,
        trusted=True,
        base_branch=repository.default_branch or "",
        head_sha=remote.branch_head(branch),
        url=f"{service.settings.github.web_url}/{installed.name}/tree/{quote(branch)}",
    )
