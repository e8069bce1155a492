import pytest

from cujo_service.settings import Settings
from tests.notify.support import receiving
from tests.standins.discord import Discord


@pytest.fixture
def discord():
    with Discord() as standin:
        yield standin


@pytest.fixture
def receiver():
    with receiving() as server:
        yield server


@pytest.fixture
def configure(tmp_path, discord):
    """Settings whose Discord is the stand-in."""

    def settings(sections=None, **options):
        return Settings(home=tmp_path / "home", discord={"api_url": discord.api_url, **options}, **sections or {})

    return settings
