import pytest

from cujo_service.settings import load_settings
from tests.repos import BROKEN_ROUNDING, UNITTEST_PROJECT, make_repo
from tests.standins.github import GitHub


@pytest.fixture
def github(tmp_path, monkeypatch):
    monkeypatch.delenv("GITHUB_TOKEN", raising=False)
    with GitHub(tmp_path / "github") as running:
        yield running


@pytest.fixture
def settings_with(github, tmp_path):
    return lambda **variables: load_settings(github.environment() | {"CUJO_HOME": str(tmp_path / "home")} | variables)


@pytest.fixture
def repository(github, tmp_path):
    return github.add_repository("octo/parcel", make_repo(tmp_path / "parcel", UNITTEST_PROJECT, BROKEN_ROUNDING))


@pytest.fixture
def remote_with(settings_with, repository):
    from cujo_service.github.app import App
    from cujo_service.github.remote import Remote

    def remote(**variables):
        app = App(settings_with(**variables).github)
        return Remote(app, app.find(repository.name))

    return remote


@pytest.fixture
def remote(remote_with):
    return remote_with()
