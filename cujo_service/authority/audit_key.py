"""The key that seals the audit log. The operator sets one, or with the embedded database Cujo makes it."""

from secrets import token_hex

from sqlalchemy import event, exists, select
from sqlalchemy.orm import Session

from cujo_service.settings import Settings, secrets
from cujo_service.store.audit import AuditRow
from cujo_service.store.database import Database

VARIABLE = "CUJO_AUDIT_KEY"


def known(db: Database) -> str | None:
    """Returns the key, if there is one yet. Another process may have made it since the settings were loaded."""
    if not db.audit_key and db.key_home:
        db.audit_key = secrets.stored(db.key_home, VARIABLE)
    return db.audit_key


def make(db: Database, session: Session) -> str | None:
    """Returns a new key, which is kept once the writing session commits. None if the operator has to supply it."""
    home = db.key_home
    if not home or _has_seals(session):
        return None
    key = token_hex(32)
    event.listen(session, "before_commit", lambda _: secrets.store(home, {VARIABLE: key}))
    return key


def is_cujos_own(settings: Settings) -> bool:
    """Whether the settings hold a key that Cujo made, and not one that the operator chose."""
    key = settings.audit_key
    return key is not None and key.get_secret_value() == secrets.stored(settings.home, VARIABLE)


def problem(db: Database) -> str | None:
    """Says why new rows would not be sealed, and what to do. None if they would."""
    if known(db):
        return None
    if not db.key_home:
        return f"the audit log has no key. Set {VARIABLE} for every process, to what `openssl rand -hex 32` prints"
    with db.read() as session:
        if _has_seals(session):
            return f"the audit log is sealed with a key that is not set here. Set {VARIABLE}"
    return None


def _has_seals(session: Session) -> bool:
    """Whether any row is sealed. Then the log has a key, though this process was not given it."""
    return bool(session.scalar(select(exists().where(AuditRow.line.like('%"seal":"%","seq":%')))))
