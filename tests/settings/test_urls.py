import pytest

from cujo_service.settings.model import ModelSettings
from cujo_service.settings.urls import is_confidential


@pytest.mark.parametrize(
    "url", ["https://a.invalid:8443/x\n", "http://127.0.0.1:80", "http://[::1]", "HTTP://LocalHost"]
)
def test_https_and_loopback_are_confidential(url):
    assert is_confidential(url)


@pytest.mark.parametrize(
    "url",
    [
        "http://a.invalid",
        "http://localhost.a.invalid",
        "http://localhost@a.invalid",
        "ftp://localhost",
        "a.invalid",
        "https://",
        "https://[",
        "https://a.invalid:port",
        "https://a.invalid:0",
    ],
)
def test_any_other_address_is_not(url):
    assert not is_confidential(url)


def test_the_models_key_is_never_sent_in_the_clear():
    with pytest.raises(ValueError, match="base_url must start with https://"):
        ModelSettings(base_url="http://a.invalid")
