import pytest

from cujo_service.scan.repository.host_names import check_host, domain, matches


@pytest.mark.parametrize("host", ["example.com", "*.example.com", "me.github.io", "a.b.example.co.uk", "db.invalid"])
def test_names_and_narrow_wildcards_are_taken(host):
    assert check_host(f" {host.upper()}. ") == host


@pytest.mark.parametrize(
    "host",
    [
        *("*", "*.com", "com", "*.co.uk", "*.github.io", "*.s3.amazonaws.com", "*.compute.amazonaws.com", "localhost"),
        *("a.*.com", "*example.com", "192.0.2.1", "::1", "[::1]", "2130706433", "0x7f.1", "127.1", "*.0.0.1"),
        *("example.com:443", "https://example.com", "a b.com", "", "a..com", "a" * 64 + ".com", "example.com\nb"),
    ],
)
def test_whatever_would_allow_too_much_is_refused(host):
    with pytest.raises(ValueError, match=r"address|public suffix|not a host name"):
        check_host(host)


def test_a_wildcard_covers_only_what_is_below_it():
    hosts = ["a.example.com", "a.b.example.com", "example.com", "badexample.com", "a.example.com.invalid"]
    assert [matches(host, ["*.example.com"]) for host in hosts] == [True, True, False, False, False]


def test_the_domain_is_what_somebody_registered():
    assert [domain(host) for host in ("a.b.example.co.uk", "192.0.2.1", "db")] == ["example.co.uk", "192.0.2.1", "db"]
