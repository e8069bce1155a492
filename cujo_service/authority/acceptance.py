"""`/cujo accept`: a person lets one run through. Its verdict stays as it is, and no later run inherits anything."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy.orm import Session

from cujo_service.authority import audit
from cujo_service.authority.principal import Principal
from cujo_service.authority.record import binding
from cujo_service.authority.rights import Person, RefusedError, require_accepter
from cujo_service.redact import redact
from cujo_service.scan.model.result import Verdict
from cujo_service.store.database import lock
from cujo_service.store.grants import Acceptance
from cujo_service.store.runs import Run, RunState, list_runs
from cujo_service.text import one_line

MAX_REASON = 500
# A scan can finish while someone is still typing about the one before it.
TYPING_TIME = timedelta(minutes=10)
_RUN_OR_COMMIT = re.compile(r"[0-9a-f]{12}|(?=[a-f]*[0-9])[0-9a-f]{7,40}")  # but not "defaced"


@dataclass(frozen=True)
class PullRequestNow:
    """As GitHub has it when the command is handled."""

    repository: str
    number: int
    author: Principal
    head_sha: str
    base_branch: str
    contributor_ids: frozenset[str] | None  # who wrote, committed or pushed its commits; None if they are too many


def accept(
    session: Session, actor: Person, pull: PullRequestNow, arguments: str, *, written_at: datetime, cause: str
) -> Run:
    """`arguments` is `[RUN] REASON`. Handling the same `cause` again changes nothing."""
    require_accepter(actor, pull.author, pull.contributor_ids)
    named, reason = _parse(arguments)
    lock(session, f"accept {pull.repository} {pull.number}")
    runs = list_runs(session, repository=pull.repository, pull_number=pull.number)
    if not runs:
        raise RefusedError("Cujo has not scanned this pull request, so there is nothing to accept.")
    run = runs[0]
    _require_shown(run, pull, written_at)
    if earlier := session.get(Acceptance, run.id):
        if earlier.cause == cause:
            return run
        raise RefusedError(f"Run {run.id} has already been accepted.")
    if named and not (run.id.startswith(named) or run.head_sha.startswith(named)):
        raise RefusedError(f"{named} is neither the latest run, {run.id}, nor its commit, {run.head_sha[:7]}.")
    if not named and any(_could_be_meant(session, other, run, written_at) for other in runs[1:]):
        raise RefusedError(
            f"Run {run.id} has only just replaced another. Read it, then name it: /cujo accept {run.id} REASON"
        )
    audit_hash = audit.append(
        session,
        "accept",
        actor.principal,
        cause=cause,
        run_id=run.id,
        repository=run.repository,
        reason=reason,
        role=actor.role,
        bound_to=binding(result) if (result := run.result) else {"head": run.head_sha, "error": run.error},
    )
    accepter = actor.principal.name
    session.add(Acceptance(run_id=run.id, accepter=accepter, reason=reason, cause=cause, audit_hash=audit_hash))
    return run


def _parse(arguments: str) -> tuple[str, str]:
    text = one_line(redact(arguments), MAX_REASON)
    first, _, rest = text.partition(" ")
    first = first.strip("`:,.()").lower()  # Cujo itself shows ids as code
    named, reason = (first, rest) if _RUN_OR_COMMIT.fullmatch(first) else ("", text)
    if reason.strip("<>").lower() in ("", "reason"):
        raise RefusedError("Say why, for the record: /cujo accept REASON")
    return named, reason


def _require_shown(run: Run, pull: PullRequestNow, written_at: datetime) -> None:
    """It must be the run that closed the gate when the comment was written."""
    if (run.head_sha, run.base_branch) != (pull.head_sha, pull.base_branch):
        raise RefusedError("The pull request has changed since its last scan. Wait for the new one, and read it.")
    if not run.finished_at or run.state is RunState.SUPERSEDED:
        raise RefusedError(f"Run {run.id} is {run.state} and has no verdict to accept. Wait for one, or rescan.")
    if run.finished_at > written_at:
        raise RefusedError(f"Run {run.id} finished after that comment was written. Read it, then comment again.")
    if not _is_gating(run) or ((result := run.result) and result.mode == "advisory"):
        raise RefusedError(f"Run {run.id} holds nothing up, so there is nothing to accept.")


def _is_gating(run: Run) -> bool:
    """A scan that could not be made counts, or the change that mends a broken `.cujo.yml` could never be merged."""
    return run.state is RunState.FAILED or run.verdict in (Verdict.BLOCK, Verdict.INCONCLUSIVE)


def _could_be_meant(session: Session, other: Run, latest: Run, written_at: datetime) -> bool:
    assert latest.finished_at
    recent = written_at - latest.finished_at < TYPING_TIME
    return recent and _is_gating(other) and not session.get(Acceptance, other.id)
