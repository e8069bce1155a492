"""Where every run begins."""

from datetime import timedelta

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from cujo_service.authority import audit
from cujo_service.authority.chain import sha256
from cujo_service.authority.principal import Principal
from cujo_service.github.app import Installed
from cujo_service.github.payloads import PullRequest
from cujo_service.service.context import Service
from cujo_service.service.jobs import lifecycle
from cujo_service.service.jobs.scans import scan
from cujo_service.store.database import lock, now
from cujo_service.store.runs import ACTIVE, Run, RunKind, RunState, runs_like


def run_id_for(cause: str) -> str:
    """A delivery or a comment that is handled twice names the same run."""
    return sha256(cause)[:12]


def new_run(installed: Installed, default_branch: str | None, kind: RunKind, **fields: object) -> Run:
    return Run(
        kind=kind,
        repository=installed.name,
        repository_id=installed.id,
        installation_id=installed.installation_id,
        default_branch=default_branch or "",
        **fields,
    )


def pull_run(service: Service, installed: Installed, default_branch: str | None, pull: PullRequest) -> Run:
    return new_run(
        installed,
        default_branch,
        RunKind.PULL_REQUEST,
        pull_number=pull.number,
        branch=pull.head.ref,
        base_branch=pull.base.ref,
        title=pull.title,
        author=pull.user.login if pull.user else "",
        head_sha=pull.head.sha,
        pull_updated_at=pull.updated_at,
        trusted=pull.is_trusted(installed.name),
        url=f"{service.settings.github.web_url}/{installed.name}/pull/{pull.number}",
    )


def submit(service: Service, session: Session, run: Run, principal: Principal, cause: str) -> Run:
    """Queue the run in place of any other of the same pull request or branch."""
    lifecycle.hold(session, run)
    if known := session.get(Run, run.id):
        return known
    run.requested_by, run.cause = str(principal), cause
    over_limit = run.by_stranger and _recent_scans(session, run) >= service.settings.github.stranger_scans_per_hour
    supersede(service, session, run, f"A newer scan, of `{run.head_sha[:12]}`, took this one's place.")
    session.add(run)
    reason = f"{principal.name} has caused as many scans this hour as the operator allows someone from outside."
    run.audit_hash = audit.append(
        session,
        "refusal" if over_limit else "scan",
        principal,
        cause=cause,
        run_id=run.id,
        repository=run.repository,
        target=run.target,
        head=run.head_sha,
        **({"reason": reason} if over_limit else {}),
    )
    if over_limit:
        lifecycle.end(service, session, run, RunState.FAILED, reason)
    else:
        service.queue.add(session, scan(run.id), run.repository)
        lifecycle.republish(service, session, run)
    return run


def hold_latest(session: Session, like: Run) -> Run | None:
    lifecycle.hold(session, like)
    return session.scalar(runs_like(like).limit(1))


def has_overtaken(latest: Run, run: Run) -> bool:
    """Whether `latest` knows of a later state of the pull request."""
    return bool(run.pull_updated_at and latest.pull_updated_at and run.pull_updated_at < latest.pull_updated_at)


def supersede(service: Service, session: Session, like: Run, reason: str) -> None:
    lifecycle.hold(session, like)
    for run in session.scalars(runs_like(like).where(Run.state.in_(ACTIVE))).all():
        lifecycle.end(service, session, run, RunState.SUPERSEDED, reason)


def _recent_scans(session: Session, run: Run) -> int:
    """Of the same person, in any repository. Refusals do not count, so that the limit ends."""
    lock(session, f"scans by {run.requested_by}")
    query = select(func.count()).where(
        Run.requested_by == run.requested_by,
        Run.by_stranger,
        Run.created_at > now() - timedelta(hours=1),
        (Run.state != RunState.FAILED) | Run.started_at.is_not(None),
    )
    return session.scalar(query) or 0
