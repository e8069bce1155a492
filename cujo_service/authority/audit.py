"""Appends to the audit log, and reads it back."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict
from datetime import UTC, datetime

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from cujo_service.authority import audit_key, chain, seals
from cujo_service.authority.principal import CUJO, Principal
from cujo_service.errors import CujoError
from cujo_service.redact import redact
from cujo_service.store.audit import AuditHead, AuditRow
from cujo_service.store.database import Database
from cujo_service.text import clip

VERSION = 1
# Rows are never removed, so nobody may make one large.
MAX_TEXT = 2000
MAX_ITEMS = 100
MAX_DETAILS = 32_000
_PAGE = 1000


def append(
    store: Database | Session,
    action: str,
    principal: Principal,
    *,
    cause: str,
    run_id: str | None = None,
    repository: str | None = None,
    **details: object,
) -> str:
    """Add a row and return its hash. In a session, do so last: other writers wait until the session ends."""
    if isinstance(store, Database):
        with store.begin() as session:
            return append(session, action, principal, cause=cause, run_id=run_id, repository=repository, **details)
    key = _key(store)
    entry = {
        "version": VERSION,
        "action": action,
        "principal": _plain(asdict(principal)),
        "cause": _plain(cause),
        "run_id": run_id,
        "repository": _plain(repository),
        "details": _bounded(details),
    }
    claim = update(AuditHead).values(seq=AuditHead.seq + 1).returning(AuditHead.seq, AuditHead.hash)
    seq, previous = store.execute(claim).one()
    entry |= {"seq": seq, "time": datetime.now(UTC).isoformat(timespec="milliseconds")}
    if key:
        entry = seals.sealed(key, previous, entry)
    row = chain.link(previous, entry)
    store.add(AuditRow(seq=seq, run_id=run_id, line=chain.canonical(row)))
    store.execute(update(AuditHead).values(hash=row["hash"]))
    return str(row["hash"])


def _key(session: Session) -> str | None:
    """Returns the key that seals this session's rows. A new key first vouches for the rows that are older than it."""
    if "audit_key" not in session.info:
        db: Database = session.info["database"]
        key = audit_key.known(db)
        session.info["audit_key"] = key or audit_key.make(db, session)
        if not key and session.info["audit_key"] and (older := _head(session)).rows:
            append(session, seals.ADOPTION, CUJO, cause="a new key", rows=older.rows, ending_in=older.hash)
    sealing: str | None = session.info["audit_key"]
    return sealing


def _plain(value: object) -> object:
    """Redacted JSON without floats, which other languages would print, and so hash, differently."""
    if value is None or isinstance(value, int):
        return value
    if isinstance(value, Mapping):
        return {_plain(str(key)): _plain(item) for key, item in list(value.items())[:MAX_ITEMS]}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value[:MAX_ITEMS]]
    return clip(redact(str(value)), MAX_TEXT)


def _bounded(details: Mapping[str, object]) -> object:
    text = chain.canonical(plain := _plain(details))
    return plain if len(text) <= MAX_DETAILS else {"clipped": clip(text, MAX_TEXT), "sha256": chain.sha256(text)}


def head(db: Database) -> chain.Head:
    with db.read() as session:
        return _head(session)


def _head(session: Session) -> chain.Head:
    return chain.Head(*session.execute(select(AuditHead.seq, AuditHead.hash)).one())


def lines(db: Database, run_id: str | None = None) -> Iterator[str]:
    """The log in order, a page at a time."""
    query = select(AuditRow.seq, AuditRow.line).order_by(AuditRow.seq).limit(_PAGE)
    if run_id:
        query = query.where(AuditRow.run_id == run_id)
    page_query = query
    while True:
        with db.read() as session:
            page = session.execute(page_query).all()
        if not page:
            return
        yield from (row.line for row in page)
        page_query = query.where(AuditRow.seq > page[-1].seq)


def verify(db: Database, expected: Iterable[str] = ()) -> chain.Head:
    """Checks the log's hashes and, if there is a key, its seals. Returns its end."""
    return _verify(db, expected, audit_key.known(db))


def adopt(db: Database, expected: Iterable[str] = ()) -> chain.Head:
    """Vouch, with the key, for a log that was begun without it or with another."""
    if problem := audit_key.problem(db):
        raise CujoError(f"Cannot seal anything: {problem}.")
    found = _verify(db, expected, None)
    append(db, seals.ADOPTION, Principal.operator(), cause="cujo audit seal", rows=found.rows, ending_in=found.hash)
    return found


def _verify(db: Database, expected: Iterable[str], key: str | None) -> chain.Head:
    recorded = head(db)
    found = seals.verify(lines(db), expected, key)
    if found.rows < recorded.rows:
        raise chain.BrokenError(f"row {found.rows + 1} is missing: the log had {recorded.rows} rows")
    if found.rows == recorded.rows and found != recorded:
        raise chain.BrokenError(f"row {found.rows} is not the one that was written")
    return found
