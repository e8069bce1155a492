import os
import uuid
from unittest.mock import patch

import pytest
from hypothesis import HealthCheck, settings
from platformdirs import user_cache_path

pytest_plugins = ["tests.databases"]

settings.register_profile(
    "seeded", derandomize=True, max_examples=100, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.register_profile("fuzz", settings.get_profile("seeded"), derandomize=False, max_examples=2_000)
settings.register_profile("quick", settings.get_profile("seeded"), max_examples=10)
settings.load_profile("seeded")


def pytest_configure():
    """An operator's own settings and keys must not steer a test towards a real service."""
    for name in list(os.environ):
        if name.startswith(("CUJO_", "ANTHROPIC_")) and not name.startswith("CUJO_TEST_"):
            del os.environ[name]


@pytest.fixture(autouse=True)
def _own_secrets():
    """Tests share a thread, and so a context. What one's settings hide is no secret to the next."""
    from cujo_service.redact import hiding

    with hiding(()):
        yield


def pytest_collection_modifyitems(items):
    for item in items:
        if {"sandbox", "tool_store"} & set(item.fixturenames):
            item.add_marker(pytest.mark.sandbox)
        has_server = {"browser", "postgres"} & set(item.fixturenames) or "postgresql" in item.name
        if has_server or item.path.parent.name == "cli":
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session")
def tool_store():
    """Kept between runs, so that each tool is downloaded once. Delete the folder to start afresh."""
    return user_cache_path("cujo-tests", ensure_exists=True) / "tools"


@pytest.fixture(scope="session")
def scanner(tmp_path_factory, tool_store):
    from cujo_service.scan.scanner import Scanner
    from cujo_service.settings import Settings

    settings = Settings(home=tmp_path_factory.mktemp("home"), sandbox="bubblewrap", box={"tool_store": tool_store})
    with Scanner.open(settings) as opened:
        yield opened


@pytest.fixture(scope="session")
def bubblewrap(tool_store):
    from cujo_sandbox.options import Options
    from cujo_sandbox.sandbox import Sandbox

    with Sandbox.open("bubblewrap", Options(tool_store=tool_store)) as opened:
        yield opened


@pytest.fixture(scope="session")
def docker_sandbox(tool_store):
    """A missing engine is a visible skip, which `.ci/run` refuses. A broken one is a failure."""
    from cujo_sandbox.options import Options
    from cujo_sandbox.sandbox import Sandbox

    if not os.environ.get("DOCKER_HOST"):
        pytest.skip("set DOCKER_HOST to an engine that has Cujo's image")
    with Sandbox.open("docker", Options(tool_store=tool_store)) as opened:
        yield opened


@pytest.fixture(scope="session", params=["bubblewrap", "docker"])
def sandbox(request):
    return request.getfixturevalue("docker_sandbox" if request.param == "docker" else "bubblewrap")


@pytest.fixture(scope="session")
def scan_repo(scanner):
    """Scan branch `pr` of a repository from `make_repo` against `main`."""
    from cujo_service.scan.analysis import flakiness
    from cujo_service.scan.repository.commits import Repository
    from cujo_service.scan.request import ScanRequest

    def scan(path, **options):
        repository = Repository(path)
        base, head = repository.commit("main"), repository.commit("pr")
        request = ScanRequest(repository, uuid.uuid4().hex[:12], base, head, base, **options)
        # One rerun, on head alone, keeps the suite short. tests/scan/turns/test_reruns.py has the real numbers.
        with patch.multiple(flakiness, HEAD_RERUNS=1, BASE_RERUNS=0, BASE_SAMPLES=dict.fromkeys(flakiness.Scope, 0)):
            return scanner.scan(request).result

    return scan
