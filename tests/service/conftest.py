import pytest

from tests.service.harness import installed_app


@pytest.fixture(scope="session")
def shared_app(tmp_path_factory):
    limits = {"CUJO_GITHUB_ACCOUNTS": "Octo", "CUJO_GITHUB_STRANGER_SCANS_PER_HOUR": "1"}
    with installed_app(tmp_path_factory.mktemp("app"), enterprise=True, **limits) as app:
        app.serve()
        yield app


@pytest.fixture
def served(shared_app):
    """One `cujo serve` for many tests, as the App of an Enterprise Server. Each test makes its own repository."""
    yield shared_app
    shared_app.github.heal()
    assert "Traceback" not in shared_app.processes[0].log
    assert "only a newer Cujo" not in shared_app.processes[0].log, "a job is missing from JOBS"
