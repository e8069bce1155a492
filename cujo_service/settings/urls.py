"""Which addresses a secret may be sent to."""

from ipaddress import ip_address
from urllib.parse import urlsplit


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def is_confidential(url: str) -> bool:
    """Whether it is well formed, and nobody on the way can read what is sent to it: https, or http on loopback."""
    try:
        parts = urlsplit(url.strip())
        host = parts.hostname if parts.port != 0 else None
    except ValueError:
        return False
    return bool(host and (parts.scheme == "https" or (parts.scheme == "http" and is_loopback(host))))


def confidential_host(url: str, key: str) -> str:
    """For a validator. Its error leaves out the address, which may be a secret."""
    if not is_confidential(url):
        raise ValueError(f"{key} must start with https://, or with http:// for a loopback address, and be well formed")
    return urlsplit(url).hostname or ""
