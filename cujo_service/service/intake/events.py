"""What each webhook delivery leads to."""

from typing import Any

import structlog
from sqlalchemy import select

from cujo_service.authority import audit
from cujo_service.authority.principal import Principal
from cujo_service.authority.rights import WRITERS
from cujo_service.errors import CujoError
from cujo_service.github.api import UnavailableError
from cujo_service.github.events import (
    EVENTS,
    CommentEvent,
    InstallationEvent,
    MergeGroupEvent,
    PullRequestEvent,
    RepositoryEvent,
    RerunEvent,
)
from cujo_service.github.remote import Remote
from cujo_service.service.commands.dispatch import on_comment
from cujo_service.service.context import Service
from cujo_service.service.intake import renames, rescans
from cujo_service.service.intake.new_runs import (
    has_overtaken,
    hold_latest,
    new_run,
    pull_run,
    run_id_for,
    submit,
    supersede,
)
from cujo_service.service.jobs import lifecycle
from cujo_service.service.publishing.checks import sync_check
from cujo_service.service.queue import Lane, job
from cujo_service.store.pushes import record_push
from cujo_service.store.runs import ACTIVE, Run, RunKind, RunState, runs_like

_REPEATED = (
    "pull_number",
    "branch",
    "base_branch",
    "title",
    "author",
    "head_sha",
    "base_sha",
    "pull_updated_at",
    "url",
    "trusted",
)

log = structlog.get_logger()


def delivery_key(guid: str) -> str:
    return f"delivery-{guid}"


@job("delivery", Lane.DELIVERIES)
def handle_delivery(service: Service, *, guid: str, name: str, payload: dict[str, Any]) -> None:
    event = EVENTS[name][0].model_validate(payload)
    sender, cause = Principal.github(event.sender.login, event.sender.id), f"delivery {guid}"
    log.info("delivery", guid=guid, kind=f"{name}.{event.action}", subject=event.subject)
    if isinstance(event, RepositoryEvent) and service.settings.github.serves(event.repository.full_name):
        event = _under_its_present_name(service, event)
    match event:
        case RepositoryEvent() if not service.settings.github.serves(event.repository.full_name):
            reason = "The account is not in CUJO_GITHUB_ACCOUNTS."
            audit.append(service.db, "refusal", sender, cause=cause, repository=event.installed.name, reason=reason)
        case PullRequestEvent():
            _on_pull_request(service, event, sender, cause)
        case MergeGroupEvent():
            _on_merge_group(service, event, sender, cause)
        case RerunEvent():
            _on_rerun(service, event, sender, cause)
        case CommentEvent():
            on_comment(service, event)
        case InstallationEvent():
            _on_installation(service, event, sender, cause)


def _under_its_present_name(service: Service, event: RepositoryEvent) -> RepositoryEvent:
    if not renames.is_news(service, event.installed):
        return event
    current = event.model_copy(update={"repository": Remote(service.github, event.installed).repository()})
    renames.follow(service, current.installed)
    return current


def _on_pull_request(service: Service, event: PullRequestEvent, sender: Principal, cause: str) -> None:
    run = pull_run(service, event.installed, event.repository.default_branch, event.pull_request)
    run.id, run.by_stranger = run_id_for(cause), event.by_stranger
    with service.db.begin() as session:
        latest = hold_latest(session, run)
        if event.action == "synchronize":
            record_push(session, run.repository_id or 0, event.pull_request.number, sender.id)
        if latest and has_overtaken(latest, run):
            log.info("a newer delivery has overtaken this one")
            return
        if latest and run.pull_updated_at:
            latest.pull_updated_at = run.pull_updated_at
        if event.action == "closed":
            supersede(service, session, run, "The pull request was closed.")
            lifecycle.release_twins(service, session, run)
        elif event.pull_request.state == "open" and not (latest and _covers(latest, run, event.action)):
            submit(service, session, run, sender, cause)
            if latest and latest.head_sha != run.head_sha:
                lifecycle.release_twins(service, session, latest)


def _covers(latest: Run, wanted: Run, action: str) -> bool:
    """A push that has its verdict is a repeat. Reopening, or leaving draft, asks afresh: base may have moved."""
    same_code = (latest.head_sha, latest.base_branch) == (wanted.head_sha, wanted.base_branch)
    # A repository that was deleted and made again has the old one's name, numbers and commits, but not its checks.
    same_repository = latest.repository_id == wanted.repository_id
    repeat = latest.state is RunState.FINISHED and action in ("opened", "synchronize")
    return same_code and same_repository and (latest.state in ACTIVE or repeat)


def _on_merge_group(service: Service, event: MergeGroupEvent, sender: Principal, cause: str) -> None:
    group = event.merge_group
    run = new_run(
        event.installed,
        event.repository.default_branch,
        RunKind.MERGE_GROUP,
        id=run_id_for(cause),
        branch=group.head_ref.removeprefix("refs/heads/"),
        base_branch=group.base_ref.removeprefix("refs/heads/"),
        head_sha=group.head_sha,
        base_sha=group.base_sha,
        trusted=True,  # someone with write access queued it to be merged
        url=f"{service.settings.github.web_url}/{event.installed.name}/commit/{group.head_sha}",
    )
    with service.db.begin() as session:
        if event.action == "checks_requested":
            submit(service, session, run, sender, cause)
        else:
            supersede(service, session, run, "The merge group was dissolved.")


def _on_rerun(service: Service, event: RerunEvent, sender: Principal, cause: str) -> None:
    """GitHub lets only those with write access re-run a check. Its docs promise no such thing of an App's button."""
    try:
        if event.requested_action and Remote(service.github, event.installed).role(event.sender.login) not in WRITERS:
            raise CujoError("Scanning again needs write access to the repository.")
        rescans.start(service, _run_again(service, event), run_id_for(cause), sender, cause)
    except UnavailableError:
        raise
    except CujoError as error:
        audit.append(service.db, "refusal", sender, cause=cause, repository=event.installed.name, reason=str(error))


def _run_again(service: Service, event: RerunEvent) -> Run:
    check, remote = event.check, Remote(service.github, event.installed)
    query = select(Run).filter_by(repository=event.installed.name, head_sha=check.head_sha)
    if check.external_id:
        query = query.filter_by(id=check.external_id)
    with service.db.read() as session:
        # A whole suite holds a branch's check too, but the pull request's is the one that gates.
        shown = session.scalar(query.order_by(Run.pull_number.is_(None), Run.created_at.desc()).limit(1))
        latest = shown and session.scalar(runs_like(shown).limit(1))
    if latest and latest.head_sha == check.head_sha:
        fields = {name: getattr(latest, name) for name in _REPEATED}
        return new_run(event.installed, event.repository.default_branch, latest.kind, **fields)
    # An outdated check must not displace the scan of what is there now.
    if latest:
        return rescans.current_run(service, remote, latest.pull_number, None if latest.pull_number else latest.branch)
    if check.pull_requests:
        return rescans.current_run(service, remote, check.pull_requests[0].number, None)
    raise CujoError("The run has expired, and GitHub names no pull request for it.")


def _on_installation(service: Service, event: InstallationEvent, sender: Principal, cause: str) -> None:
    """Tokens are made anew, with today's permissions. Code that Cujo may no longer read is not kept."""
    service.github.forget(event.installation.id)
    lost = select(Run).filter_by(installation_id=event.installation.id)
    if event.action not in ("deleted", "suspend"):
        lost = lost.where(Run.repository.in_([repository.full_name for repository in event.repositories_removed]))
    with service.db.read() as session:
        active = session.scalars(lost.where(Run.state.in_(ACTIVE))).all()
        names = session.scalars(lost.with_only_columns(Run.repository).distinct()).all()
    for run in active:
        with service.db.begin() as session:
            supersede(service, session, run, "The App lost its access to the repository.")
            session.get_one(Run, run.id).lost_access = True
    for name in names:
        service.mirrors.remove(name)
    if event.action in ("unsuspend", "added"):
        _conclude_abandoned(service, event.installation.id)
    audit.append(service.db, "installation", sender, cause=cause, change=event.action, id=event.installation.id)


def _conclude_abandoned(service: Service, installation_id: int) -> None:
    """Without access, Cujo could not conclude the checks of the scans that it stopped."""
    with service.db.begin() as session:
        for run in session.scalars(select(Run).filter_by(installation_id=installation_id, lost_access=True)).all():
            service.queue.add(session, sync_check(run.id), run.target)
