"""Puts runs on record. A verdict's row has the digests that tie an exported bundle to the audit log."""

from collections import Counter
from datetime import datetime, timedelta
from importlib.metadata import version

from pydantic import BaseModel
from sqlalchemy import update
from sqlalchemy.orm import Session

from cujo_service.authority import audit
from cujo_service.authority.chain import digest, parse
from cujo_service.authority.principal import CUJO, Principal
from cujo_service.errors import CancelledError
from cujo_service.redact import redact
from cujo_service.scan.model.observations import Observations, StepSeen
from cujo_service.scan.model.result import ScanResult
from cujo_service.scan.request import ScanRequest
from cujo_service.store.database import Database, now
from cujo_service.store.runs import Run, RunKind, RunState
from cujo_service.text import one_line


def binding(result: ScanResult) -> dict[str, str]:
    """What an acceptance is bound to."""
    findings = digest([finding.model_dump(mode="json") for finding in result.findings])
    return {"head": result.head, "base": result.base, "findings": findings, "policy": result.policy_digest}


def record(store: Database | Session, action: str, run: Run, /, **details: object) -> str:
    """Log what Cujo itself did about a run. Returns the chain's hash."""
    return audit.append(store, action, CUJO, cause=run.cause, run_id=run.id, repository=run.repository, **details)


def record_verdict(session: Session, run: Run, result: ScanResult, observations: BaseModel) -> str:
    """Finish the run. Returns the chain's hash."""
    run.finish(result, observations)
    if isinstance(observations, Observations):
        run.logs = [_log_of(step) for turn in observations.turns for step in turn.steps]
    return record(
        session,
        "verdict",
        run,
        verdict=result.verdict,
        cujo_version=version("cujo"),  # whose rules gave it
        base=result.base,
        head=result.head,
        policy_digest=result.policy_digest,
        rules=Counter(finding.rule for finding in result.notable),
        result_digest=digest(parse(result.model_dump_json())),
        observations_digest=digest(parse(observations.model_dump_json())),
    )


def _log_of(step: StepSeen) -> str:
    earlier = step.report.earlier_output
    if step.output_is_cut and not earlier:
        earlier = "[This step came from the cache, which keeps only the end of an output. Scan with --no-cache.]\n"
    return earlier + step.report.output


def record_local_start(db: Database, request: ScanRequest, target: str) -> None:
    """Log a `cujo scan` as it begins, so that one that fails or is interrupted leaves a row too."""
    with db.begin() as session:
        run = session.merge(_local_run(request, target, now()))
        operator = Principal.operator()
        audit.append(
            session,
            "scan",
            operator,
            cause=run.cause,
            run_id=run.id,
            repository=target,
            base=request.base,
            head=request.head,
        )


def record_local_pulse(db: Database, run_id: str) -> None:
    """Call it several times in each `MAX_SILENCE`."""
    with db.begin() as session:
        session.execute(update(Run).filter_by(id=run_id).values(alive_at=now()))


def record_local_end(db: Database, run_id: str, error: BaseException) -> None:
    """End a `cujo scan` that has no verdict."""
    stopped = isinstance(error, KeyboardInterrupt | CancelledError)
    with db.begin() as session:
        run = session.get_one(Run, run_id)
        run.state, run.finished_at = RunState.INTERRUPTED if stopped else RunState.FAILED, now()
        run.error = "" if stopped else one_line(redact(str(error)), 1500)


def record_local_scan(
    db: Database,
    request: ScanRequest,
    target: str,
    result: ScanResult,
    observations: BaseModel,
    uncovered_json: str | None = None,
) -> None:
    """Keep a finished `cujo scan` of `target`, an absolute path or a URL, for the commands that take a run."""
    with db.begin() as session:
        run = session.merge(_local_run(request, target, now() - timedelta(seconds=result.seconds)))
        run.uncovered_json = uncovered_json
        record_verdict(session, run, result, observations)


def _local_run(request: ScanRequest, target: str, started: datetime) -> Run:
    return Run(
        id=request.run_id,
        kind=RunKind.LOCAL,
        state=RunState.RUNNING,
        repository=redact(target),
        branch=one_line(request.branch),
        head_sha=request.head,
        base_sha=request.base,
        policy_sha=request.policy_commit,
        requested_by=str(Principal.operator()),
        cause="cujo scan",
        trusted=request.registry_logins,
        use_cache=request.use_cache,
        created_at=started,
        started_at=started,
        alive_at=now(),
    )
