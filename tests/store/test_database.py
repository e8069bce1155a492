import importlib
import pkgutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from cujo_service import store
from cujo_service.errors import CujoError
from cujo_service.store.database import Base, lock
from cujo_service.store.runs import Run
from tests.databases import open_database


def test_migrations_build_the_tables_that_the_models_describe(each_database):
    for module in pkgutil.iter_modules(store.__path__, "cujo_service.store."):
        importlib.import_module(module.name)
    with each_database.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Base.metadata) == []


def test_processes_may_upgrade_at_once(database_url, tmp_path):
    program = "import sys, tests.databases as d; d.open_database(*sys.argv[1:])"
    processes = [subprocess.Popen([sys.executable, "-c", program, tmp_path, database_url]) for _ in range(2)]
    assert [process.wait() for process in processes] == [0, 0]


def test_a_lock_loses_no_update(each_database, database_url, tmp_path):
    with each_database.begin() as session:
        session.add(Run(id="a", repository="octo/parcel", head_sha="0" * 40))

    def count(database):
        for _ in range(20):
            with database.begin() as session:
                lock(session, "count")
                session.get(Run, "a").tokens += 1

    other = open_database(tmp_path, database_url)
    with ThreadPoolExecutor() as pool:
        list(pool.map(count, [each_database, other] * 2))
    with other.read() as session:
        assert session.get(Run, "a").tokens == 80
    other.close()


def test_the_sqlite_file_is_owner_only(database):
    assert database.file.stat().st_mode & 0o077 == 0


def test_a_database_from_a_newer_cujo_is_refused(database, tmp_path):
    with database.begin() as session:
        session.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(CujoError, match="Upgrade Cujo"):
        open_database(tmp_path / "home")


@pytest.mark.parametrize(
    "url", ["hunter2", "mysql://u:hunter2@db.invalid/x", "sqlite://", "postgres://u:hunter2@/x?host=/nowhere"]
)
def test_a_bad_url_names_the_setting_and_not_the_password(url, tmp_path):
    with pytest.raises(CujoError, match="CUJO_DATABASE_URL") as raised:
        open_database(tmp_path, url)
    assert "hunter2" not in str(raised.value)
