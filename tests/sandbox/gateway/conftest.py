from contextlib import closing

import pytest

from cujo_sandbox.gateway.client import Gateway
from tests.sandbox.gateway.scripted import Visitor, scripted_registry


@pytest.fixture(scope="package")
def gateway():
    with closing(Gateway()) as gateway:
        yield gateway


@pytest.fixture
def registry():
    with scripted_registry() as server:
        yield server


@pytest.fixture
def storage():
    with scripted_registry() as server:
        yield server


@pytest.fixture
def visitor(gateway, tmp_path):
    return Visitor(gateway, tmp_path)
