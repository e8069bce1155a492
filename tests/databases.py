"""Fixtures for an empty database of each kind. PostgreSQL is a real server, started here from its binaries."""

import glob
import os
import shutil
import signal
import subprocess
import tempfile
import time
import uuid
from contextlib import closing, contextmanager
from pathlib import Path

import pytest


def postgres_binaries():
    """Debian keeps them off the PATH."""
    initdb = shutil.which("initdb") or max(glob.glob("/usr/lib/postgresql/*/bin/initdb"), default=None)
    return initdb and Path(initdb).resolve().parent


class Postgres:
    """A server that listens only on a Unix socket in a folder of its own."""

    def __init__(self, folder, options):
        self.folder, self._options = folder, options

    def start(self):
        binaries = postgres_binaries()
        postgres = [binaries / "postgres", "-D", "data", "-k", self.folder, "-h", "", "-F", "-N", "200"]
        self._server = subprocess.Popen(postgres, stderr=subprocess.DEVNULL, **self._options)
        while subprocess.run([binaries / "pg_isready", "-q", "-h", self.folder], check=False).returncode:
            assert self._server.poll() is None, "PostgreSQL did not start"
            time.sleep(0.05)

    def stop(self):
        self._server.send_signal(signal.SIGQUIT)
        self._server.wait()

    def new_database(self):
        """Returns its URL."""
        import psycopg

        name = f"cujo_{uuid.uuid4().hex[:12]}"
        with psycopg.connect(host=self.folder, user="cujo", dbname="postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"postgresql://cujo@/{name}?host={self.folder}"


@contextmanager
def running_postgres():
    binaries = postgres_binaries()
    with tempfile.TemporaryDirectory(prefix="cujo-pg-") as folder:
        options = {"cwd": folder, "stdout": subprocess.DEVNULL}
        if os.getuid() == 0:  # PostgreSQL refuses to run as root
            options["user"] = "nobody"
            shutil.chown(folder, "nobody")
        initdb = [binaries / "initdb", "-D", "data", "-U", "cujo", "-A", "trust", "-E", "UTF8", "--no-locale", "-N"]
        subprocess.run(initdb, check=True, **options)
        server = Postgres(folder, options)
        try:
            server.start()
            yield server
        finally:
            server.stop()


@pytest.fixture(scope="session")
def postgres():
    """Missing binaries are a visible skip, except in CI."""
    if not (postgres_binaries() or os.environ.get("CI")):
        pytest.skip("install PostgreSQL")
    with running_postgres() as server:
        yield server


def open_database(home, url=None):
    from cujo_service.settings import Settings
    from cujo_service.store.database import Database

    return Database.open(Settings(home=home, database_url=url))


@pytest.fixture
def database(tmp_path):
    """SQLite, where `Settings(home=tmp_path / "home")` finds it."""
    with closing(open_database(tmp_path / "home")) as opened:
        yield opened


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, tmp_path):
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path}/cujo.sqlite"
    return request.getfixturevalue("postgres").new_database()


@pytest.fixture
def each_database(database_url, tmp_path):
    with closing(open_database(tmp_path / "home", database_url)) as opened:
        yield opened
