import pytest

from cujo_sandbox.gateway.policy import EgressPolicy, Endpoint, Permit, is_public

POLICY = EgressPolicy(
    (Endpoint("mirror.invalid", 8080, tls=False),), ("API.invalid", "*.cdn.invalid", "127.0.0.1", "*.1")
)


@pytest.mark.parametrize("host", ["api.invalid", "a.cdn.invalid", "a.b.cdn.invalid"])
def test_a_steps_host_needs_tls_and_a_public_address(host):
    assert POLICY.permit(host, 443) == Permit(tls=True, public_only=True)


@pytest.mark.parametrize(
    "host",
    [
        *("cdn.invalid", "evilcdn.invalid", "x.api.invalid", "api.invalid.other.invalid", ".cdn.invalid"),
        *("a\0.cdn.invalid", "a/.cdn.invalid", "é.cdn.invalid", "a." * 200 + "cdn.invalid"),
        *("127.0.0.1", "0x7f.1", "mirror.invalid", ""),
    ],
)
def test_near_misses_are_refused(host):
    assert POLICY.permit(host, 443) is None


def test_a_registry_may_be_private_at_its_own_port():
    assert POLICY.permit("mirror.invalid", 8080) == Permit(tls=False, public_only=False)


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "0.0.0.0", "10.0.0.1", "100.64.0.1", "169.254.169.254", "224.0.0.1", "255.255.255.255"),
        *("::1", "fd00::1", "fe80::1%lo", "ff0e::1", "::ffff:100.64.0.1", "64:ff9b::a00:1", "2002:a00:1::", "::a00:1"),
    ],
)
def test_addresses_that_are_not_public(address):
    assert not is_public(address)


@pytest.mark.parametrize("address", ["93.184.216.34", "2606:2800:220:1::1"])
def test_addresses_that_are_public(address):
    assert is_public(address)
