"""Runs: what was asked, how far it got, and what it found."""

import json
import secrets
import zlib
from collections.abc import Sequence
from datetime import datetime, timedelta
from enum import StrEnum

from pydantic import BaseModel
from sqlalchemy import BigInteger, ColumnElement, Enum, Index, LargeBinary, Select, Text, false, func, select
from sqlalchemy.orm import Mapped, Session, mapped_column

from cujo_service.errors import CujoError
from cujo_service.scan.model.result import ScanResult, Verdict
from cujo_service.store.database import Base, now


class RunKind(StrEnum):
    PULL_REQUEST = "pull_request"
    BRANCH = "branch"
    MERGE_GROUP = "merge_group"
    LOCAL = "local"  # `cujo scan`; its `repository` is a path or a URL


class RunState(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    FINISHED = "finished"  # it has a verdict and a result
    SUPERSEDED = "superseded"  # see `error`: a newer push, or the pull request was closed
    FAILED = "failed"  # see `error`: the scan could not be made
    INTERRUPTED = "interrupted"  # a `cujo scan` that was stopped


ACTIVE = (RunState.QUEUED, RunState.RUNNING)
# A `cujo scan` that is killed cannot say so. It counts as interrupted once it has been silent for this long.
MAX_SILENCE = timedelta(seconds=30)

# What is published of a run, by `--json` and the signed webhook. Scripts rely on these names.
_PUBLISHED = (
    "id", "kind", "state", "verdict", "error", "repository", "pull_number", "branch", "base_branch", "title", "author",
    "head_sha", "base_sha", "requested_by", "url", "check_url", "review_url", "tokens",
    "created_at", "started_at", "finished_at",
)  # fmt: skip


def new_run_id() -> str:
    return secrets.token_hex(6)


def _by_value(kind: type[StrEnum]) -> Enum:
    return Enum(kind, native_enum=False, length=20, values_callable=lambda members: [m.value for m in members])


class Run(Base):
    """`title`, `branch`, `author` and `error` may hold a stranger's text."""

    __tablename__ = "runs"
    __table_args__ = (
        Index("runs_by_target", "repository", "pull_number"),
        Index("runs_by_repository_id", "repository_id", "repository"),
    )

    id: Mapped[str] = mapped_column(primary_key=True, default=new_run_id)
    kind: Mapped[RunKind] = mapped_column(_by_value(RunKind), default=RunKind.PULL_REQUEST)
    state: Mapped[RunState] = mapped_column(_by_value(RunState), default=RunState.QUEUED, index=True)
    verdict: Mapped[Verdict | None] = mapped_column(_by_value(Verdict))
    error: Mapped[str] = mapped_column(default="")

    repository: Mapped[str]  # "owner/name" in lower case, since GitHub ignores case
    repository_id: Mapped[int | None] = mapped_column(BigInteger)
    installation_id: Mapped[int | None] = mapped_column(BigInteger)
    pull_number: Mapped[int | None]
    branch: Mapped[str] = mapped_column(default="")
    base_branch: Mapped[str] = mapped_column(default="")
    default_branch: Mapped[str] = mapped_column(default="")
    title: Mapped[str] = mapped_column(default="")
    author: Mapped[str] = mapped_column(default="")
    head_sha: Mapped[str]
    base_sha: Mapped[str] = mapped_column(default="")  # the baseline, once the code has been fetched
    policy_sha: Mapped[str] = mapped_column(default="")

    requested_by: Mapped[str] = mapped_column(default="")  # a principal
    cause: Mapped[str] = mapped_column(default="")
    by_stranger: Mapped[bool] = mapped_column(default=False)
    # Its code is not from a stranger's fork, so it may be given private submodules and packages.
    trusted: Mapped[bool] = mapped_column(default=False, server_default=false())
    by_member: Mapped[bool | None]  # whether its author may push; asked only once another pull request has its head
    use_cache: Mapped[bool] = mapped_column(default=True)

    starts: Mapped[int] = mapped_column(default=0)  # that did not end in an orderly way, and the one under way
    # It was stopped when the App lost its access, so its check could not be concluded then.
    lost_access: Mapped[bool] = mapped_column(default=False, server_default=false())
    audit_hash: Mapped[str] = mapped_column(default="")  # of the audit log's row about the present state

    pull_updated_at: Mapped[datetime | None]  # by GitHub's clock, which puts late deliveries in order
    created_at: Mapped[datetime] = mapped_column(default=now, index=True)
    started_at: Mapped[datetime | None]
    finished_at: Mapped[datetime | None]
    alive_at: Mapped[datetime | None]  # of a local scan

    url: Mapped[str] = mapped_column(default="")  # the pull request or the branch
    check_id: Mapped[int | None] = mapped_column(BigInteger)
    check_url: Mapped[str] = mapped_column(default="")
    check_digest: Mapped[str] = mapped_column(default="")  # of what the check shows
    # Its check is not the required one, since a member's pull request has the same head.
    gave_way: Mapped[bool] = mapped_column(default=False, server_default=false())
    review_id: Mapped[int | None] = mapped_column(BigInteger)
    review_url: Mapped[str] = mapped_column(default="")
    tokens: Mapped[int] = mapped_column(BigInteger, default=0)  # what the model used

    # These are large, so they load on first use, which has to be inside the session.
    result_json: Mapped[str | None] = mapped_column(Text, deferred=True)
    observations_zlib: Mapped[bytes | None] = mapped_column(LargeBinary, deferred=True)
    logs_zlib: Mapped[bytes | None] = mapped_column(LargeBinary, deferred=True)
    uncovered_json: Mapped[str | None] = mapped_column(Text, deferred=True)  # `report.uncovered.Excerpts`

    @property
    def outcome(self) -> Verdict | RunState:
        """The one word that a list shows."""
        if self.state is RunState.RUNNING and self.alive_at and self.alive_at < now() - MAX_SILENCE:
            return RunState.INTERRUPTED
        return self.verdict or self.state

    @property
    def result(self) -> ScanResult | None:
        return ScanResult.model_validate_json(self.result_json) if self.result_json else None

    @property
    def observations_json(self) -> bytes | None:
        return self.observations_zlib and zlib.decompress(self.observations_zlib)

    @property
    def logs(self) -> list[str] | None:
        """The output of each of the result's steps, in their order. None for a run of an earlier Cujo."""
        return json.loads(zlib.decompress(self.logs_zlib)) if self.logs_zlib else None

    @logs.setter
    def logs(self, outputs: list[str]) -> None:
        self.logs_zlib = zlib.compress(json.dumps(outputs).encode())

    @property
    def target(self) -> str:
        """As in `octo/parcel#7` or `octo/parcel@main`."""
        if self.pull_number:
            return f"{self.repository}#{self.pull_number}"
        return f"{self.repository}@{self.branch}" if self.branch else self.repository

    def describe(self) -> dict[str, object]:
        values = {name: getattr(self, name) for name in _PUBLISHED} | {
            "state": self.state if self.verdict else self.outcome
        }
        return {name: value.isoformat() if isinstance(value, datetime) else value for name, value in values.items()}

    def finish(self, result: ScanResult, observations: BaseModel | None = None) -> None:
        self.state, self.verdict, self.finished_at = RunState.FINISHED, result.verdict, now()
        self.result_json = result.model_dump_json()
        self.observations_zlib = zlib.compress(observations.model_dump_json().encode()) if observations else None


def find_run(session: Session, prefix: str) -> Run:
    """The run that a person named, by its id or the start of it."""
    found = session.scalars(select(Run).where(Run.id.startswith(prefix.lower(), autoescape=True)).limit(2)).all()
    if len(found) != 1:
        problem = "More than one run's id starts with" if found else "There is no run"
        raise CujoError(f"{problem} {prefix!r}. `cujo runs` lists them.")
    return found[0]


def list_runs(
    session: Session,
    *,
    repository: str | None = None,
    pull_number: int | None = None,
    verdict: Verdict | None = None,
    states: Sequence[RunState] = (),
    before: datetime | None = None,
    limit: int | None = 50,
) -> Sequence[Run]:
    """The newest first."""
    query = select(Run).order_by(Run.created_at.desc()).limit(limit)
    if repository:
        query = query.where(Run.repository.in_((repository, repository.lower())))
    if pull_number:
        query = query.where(Run.pull_number == pull_number)
    if verdict:
        query = query.where(Run.verdict == verdict)
    if states:
        query = query.where(Run.state.in_(states))
    if before:
        query = query.where(Run.created_at < before)
    return session.scalars(query).all()


def last_finished(session: Session, repository: str, pull_number: int | None = None) -> Run | None:
    found = list_runs(session, repository=repository, pull_number=pull_number, states=[RunState.FINISHED], limit=1)
    return found[0] if found else None


def runs_like(run: Run) -> Select[Run]:
    """The runs of the same pull request, branch or merge group, the newest first."""
    same = Run.pull_number == run.pull_number if run.pull_number else Run.branch == run.branch
    query = select(Run).where(Run.repository == run.repository, Run.kind == run.kind, same)
    return query.order_by(Run.created_at.desc())


def fell_silent() -> ColumnElement[bool]:
    """Local scans that were killed."""
    return (Run.state == RunState.RUNNING) & Run.alive_at.is_not(None) & (Run.alive_at < now() - MAX_SILENCE)


def count_runs(session: Session, state: RunState) -> int:
    """Of the App's runs."""
    return session.scalar(select(func.count()).where(Run.state == state, Run.kind != RunKind.LOCAL)) or 0
