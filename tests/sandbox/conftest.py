import pytest

from cujo_sandbox.diagnosis import empty_code
from tests.sandbox.helpers import EchoServer


@pytest.fixture(scope="session")
def code(tmp_path_factory):
    return empty_code(tmp_path_factory.mktemp("code"))


@pytest.fixture
def echo():
    with EchoServer() as server:
        yield server
