"""Leases: one host, for one package or the repository's own code, under one policy, for a limited time."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import cache
from typing import Self

from sqlalchemy import select
from sqlalchemy.orm import Session

from cujo_service.authority import audit
from cujo_service.authority.principal import Principal
from cujo_service.authority.rights import GRANTERS, Person, RefusedError, require_granter
from cujo_service.scan.model.policy import HostException
from cujo_service.scan.repository.host_names import check_host
from cujo_service.store.database import Database, lock, now
from cujo_service.store.grants import Grant
from cujo_service.store.runs import Run

DEFAULT_DAYS = 30
MAX_DAYS = 365
MAX_GRANTS = 100  # in force in one repository

_COMMAND = re.compile(r"host (?P<host>\S{1,300})(?: for (?P<package>\S+))?(?: (?P<days>[0-9]{1,9})d)?", re.IGNORECASE)
_PACKAGE = re.compile(r"(?:@[\w.~-]{1,100}/)?[\w.~-]{1,214}", re.ASCII)


@dataclass(frozen=True)
class Terms:
    host: str
    package: str | None
    days: int

    @classmethod
    def checked(cls, host: str, package: str | None, days: int) -> Self:
        if "*" in host:
            raise RefusedError("A lease names one exact host. A wildcard belongs in allow_hosts in .cujo.yml.")
        try:
            host = check_host(host)
        except ValueError as error:
            raise RefusedError(f"That host cannot be allowed: {str(error).rstrip('.')}.") from None
        if package is not None and not _PACKAGE.fullmatch(package):
            raise RefusedError("A lease names one exact package, as the finding spells it and with no version.")
        if not 1 <= days <= MAX_DAYS:
            raise RefusedError(f"A lease lasts from 1 to {MAX_DAYS} days.")
        return cls(host, package, days)

    @classmethod
    def parse(cls, arguments: str) -> Self:
        """What follows `/cujo allow`."""
        if not (match := _COMMAND.fullmatch(" ".join(arguments.replace("`", "").split()))):
            raise RefusedError("Write it as: /cujo allow host NAME [for PACKAGE] [30d]")
        return cls.checked(match["host"], match["package"], int(match["days"] or DEFAULT_DAYS))


def grant(session: Session, actor: Person, run: Run, terms: Terms, cause: str) -> Grant:
    """Grant a lease in the repository of `run`, under the policy that it was judged by."""
    require_granter(actor)
    if run.repository_id is None or not (result := run.result):
        raise RefusedError("A lease is bound to the policy of a finished run of the App, and this is not one.")
    lock(session, f"grants {run.repository_id}")
    if len(in_force(session, repository_id=run.repository_id)) >= MAX_GRANTS:
        raise RefusedError(f"This repository already has {MAX_GRANTS} leases. Revoke one, or use allow_hosts.")
    lease = Grant(
        repository=run.repository,
        repository_id=run.repository_id,
        host=terms.host,
        package=terms.package,
        policy_digest=result.policy_digest,
        granter_kind=actor.principal.kind,
        granter=actor.principal.name,
        granter_id=actor.principal.id,
        cause=cause,
        expires_at=now() + timedelta(days=terms.days),
    )
    session.add(lease)
    session.flush()
    _log(session, "grant", actor, lease, cause)
    return lease


def revoke(session: Session, actor: Person, grant_id: str, cause: str, repository_id: int | None = None) -> Grant:
    """Only the operator may leave out the repository. Revoking twice is no error."""
    require_granter(actor)
    lease = session.get(Grant, grant_id.lower(), with_for_update=True) if grant_id.isalnum() else None
    if not lease or (actor.principal.kind != "operator" and lease.repository_id != repository_id):
        raise RefusedError("There is no lease with that id here. The grants command lists them.")
    if not lease.revoked_at:
        lease.revoked_at = now()
        _log(session, "revoke", actor, lease, cause)
    return lease


def _log(session: Session, action: str, actor: Person, lease: Grant, cause: str) -> None:
    audit.append(session, action, actor.principal, cause=cause, repository=lease.repository, lease=lease.terms())


def in_force(session: Session, repository_id: int | None = None) -> Sequence[Grant]:
    """Neither revoked nor expired, the oldest first."""
    query = select(Grant).where(Grant.revoked_at.is_(None), Grant.expires_at > now()).order_by(Grant.created_at)
    return session.scalars(query if repository_id is None else query.filter_by(repository_id=repository_id)).all()


def exceptions(
    db: Database, repository_id: int, policy_digest: str, role_of: Callable[[Principal], str]
) -> tuple[HostException, ...]:
    """The leases that apply to a scan. One lapses when the policy changes or its granter loses the right to grant."""
    with db.read() as session:
        leases = [lease for lease in in_force(session, repository_id) if lease.policy_digest == policy_digest]
    role_of = cache(role_of)
    return tuple(
        HostException(lease.host, lease.package, lease.id)
        for lease in leases
        if lease.granter_kind == "operator" or role_of(Principal.github(lease.granter, lease.granter_id)) in GRANTERS
    )
