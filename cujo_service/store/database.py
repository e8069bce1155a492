"""Cujo's own tables: SQLite in `CUJO_HOME`, or the PostgreSQL that `CUJO_DATABASE_URL` names."""

import fcntl
import hashlib
import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from datetime import UTC, datetime
from pathlib import Path
from threading import RLock
from typing import Any, ClassVar, Self

from sqlalchemy import (
    URL,
    DateTime,
    Dialect,
    TypeDecorator,
    create_engine,
    event,
    func,
    inspect,
    make_url,
    select,
    text,
)
from sqlalchemy.exc import ArgumentError, DBAPIError
from sqlalchemy.orm import DeclarativeBase, Session

from cujo_service.errors import CujoError
from cujo_service.settings import Settings
from cujo_service.text import one_line

MIGRATIONS = Path(__file__).with_name("migrations")
SQLITE_BUSY_SECONDS = 30


def now() -> datetime:
    return datetime.now(UTC)


class UtcTime(TypeDecorator[datetime]):
    """SQLite keeps no time zone, so both databases hold UTC without one."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


class Base(DeclarativeBase):
    type_annotation_map: ClassVar[dict[Any, Any]] = {datetime: UtcTime}


def database_url(settings: Settings) -> URL:
    if settings.database_url is None:
        return URL.create("sqlite", database=str(settings.home.absolute() / "cujo.sqlite"))
    fix = "CUJO_DATABASE_URL must be postgresql://USER@HOST/NAME or sqlite:///FILE."
    try:
        url = make_url(settings.database_url.get_secret_value())
    except (ArgumentError, ValueError):
        raise CujoError(fix) from None  # the cause would quote the password
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.drivername == "sqlite" and url.database not in (None, "", ":memory:"):
        return url.set(database=str(Path(str(url.database)).absolute()))
    raise CujoError(fix)


class Database:
    """Safe to share between threads. Rows stay readable after their session has ended."""

    def __init__(self, url: URL, home: Path, audit_key: str | None = None) -> None:
        self.url = url
        self.file = Path(str(url.database)) if url.drivername == "sqlite" else None
        # Where an audit key that Cujo makes is kept. Several machines share a PostgreSQL, and each has its own home.
        self.key_home = home if self.file else None
        self.audit_key = audit_key
        if self.file:
            self.engine = create_engine(url, connect_args={"timeout": SQLITE_BUSY_SECONDS}, max_overflow=-1)
            event.listen(self.engine, "connect", _configure_sqlite)
        else:
            self.engine = create_engine(url, pool_pre_ping=True, connect_args={"connect_timeout": 10})
        # SQLite makes a waiting writer sleep and poll. Queueing this process's writers here is faster, and fair.
        self._writer: AbstractContextManager[object] = RLock() if self.file else nullcontext()

    @classmethod
    def open(cls, settings: Settings) -> Self:
        """Connect, and bring the tables up to date."""
        audit_key = settings.audit_key.get_secret_value() if settings.audit_key else None
        database = cls(database_url(settings), settings.home, audit_key)
        try:
            database._upgrade()
        except (DBAPIError, OSError) as error:
            cause = one_line(str(getattr(error, "orig", error)))
            raise CujoError(f"Cannot open the database: {cause}. Check CUJO_DATABASE_URL and CUJO_HOME.") from None
        return database

    @contextmanager
    def begin(self) -> Iterator[Session]:
        """A transaction that writes. On SQLite it excludes every other writer: keep it short, and never nest it."""
        info = {"database": self}
        with self._writer, Session(self.engine, expire_on_commit=False, info=info) as session, session.begin():
            if self.file:
                session.execute(text("BEGIN IMMEDIATE"))
            yield session

    def read(self) -> Session:
        """A session for queries, which waits for no writer. Use it in a `with`."""
        return Session(self.engine)

    def close(self) -> None:
        self.engine.dispose()

    def _upgrade(self) -> None:
        with _created(self.file) if self.file else nullcontext():
            if self._revision() == max(path.name[:4] for path in MIGRATIONS.glob("versions/[0-9]*.py")):
                return
            # Alembic takes longer to import than most commands take to run.
            from alembic import command, config, util

            with self.begin() as session:
                lock(session, "migrations")
                options = config.Config(attributes={"connection": session.connection()})
                options.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
                try:
                    command.upgrade(options, "head")
                except util.CommandError as error:
                    raise CujoError(f"A newer Cujo has used this database ({error}). Upgrade Cujo.") from error

    def _revision(self) -> str | None:
        with self.engine.connect() as connection:
            if not inspect(connection).has_table("alembic_version"):
                return None
            revision: str | None = connection.scalar(text("SELECT version_num FROM alembic_version"))
            return revision


def lock(session: Session, name: str) -> None:
    """Until this `Database.begin` transaction ends, any other that asks for the same name waits, in any process."""
    if session.get_bind().dialect.name == "postgresql":
        key = int.from_bytes(hashlib.sha256(name.encode()).digest()[:8], signed=True)
        session.execute(select(func.pg_advisory_xact_lock(key)))


@contextmanager
def _created(file: Path) -> Iterator[None]:
    """Make the file owner-only, one process at a time: a change of journal mode does not wait for a busy database."""
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with file.with_name(f"{file.name}.lock").open("w") as guard:
        fcntl.flock(guard, fcntl.LOCK_EX)
        if not file.exists():
            file.touch(mode=0o600)
        yield


def _configure_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    connection.execute("PRAGMA journal_mode=WAL")
    connection.execute("PRAGMA foreign_keys=ON")
    # Each connection would fill 2 MB of its own as the file grows. The kernel has the same pages, once.
    connection.execute("PRAGMA cache_size=-128")
