import ssl

import pytest

from cujo_sandbox.box import SandboxError
from cujo_sandbox.kit import certificates
from cujo_sandbox.options import Options

CERTIFICATE = f"{ssl.PEM_HEADER}\nQUJD\n{ssl.PEM_FOOTER}\n"
KEY = "-----BEGIN PRIVATE KEY-----\nREVG\n-----END PRIVATE KEY-----\n"


def test_a_bundle_gives_its_certificates_and_nothing_else(tmp_path):
    saved = f"\ufeff# Ours\n{KEY}{CERTIFICATE}\n{KEY}{CERTIFICATE}".replace("\n", "\r\n")
    (tmp_path / "ca.pem").write_bytes(saved.encode())
    assert certificates(Options(ca_bundle=tmp_path / "ca.pem")) == CERTIFICATE


def test_what_the_hosts_clients_are_told_to_trust_is_added(tmp_path, monkeypatch):
    (tmp_path / "ca.pem").write_text(CERTIFICATE)
    monkeypatch.setenv("NODE_EXTRA_CA_CERTS", str(tmp_path / "ca.pem"))
    assert certificates(Options()).endswith(f"{ssl.PEM_FOOTER}\n{CERTIFICATE}")


@pytest.mark.parametrize("name", ["absent.pem", "key.pem"])
def test_a_useless_bundle_names_the_setting(tmp_path, name):
    (tmp_path / "key.pem").write_text(KEY)
    with pytest.raises(SandboxError, match="CUJO_BOX_CA_BUNDLE"):
        certificates(Options(ca_bundle=tmp_path / name))
