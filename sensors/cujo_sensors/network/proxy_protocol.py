"""The little of HTTP that a proxy must understand: where a request wants to go."""

import re
from typing import NamedTuple

MAX_HEAD = 2**16
END_OF_HEAD = re.compile(rb"\r?\n\r?\n")

_AUTHORITY = (
    rb"(?:\[(?P<address>[0-9a-fA-F:.]{2,45})\]|(?P<name>[^\x00-\x20\x7f/?#@:\[\]]{1,1024}))(?::(?P<port>\d{1,5}))?"
)
_CONNECT = re.compile(rb"CONNECT " + _AUTHORITY + rb" HTTP/1\.[01]")
_PLAIN = re.compile(
    rb"(?P<method>[A-Z-]+) (?i:http(?P<secure>s)?)://(?:[^ /?#@]*@)?"
    + _AUTHORITY
    + rb"(?P<path>[/?][^ ]*)? (?P<version>HTTP/1\.[01])"
)


class Request(NamedTuple):
    host: str
    port: int
    # The head to send on to the server. None for CONNECT, where the client speaks for itself.
    forward: bytes | None


def parse_request(head: bytes) -> Request | None:
    """None for anything but a well-formed proxy request."""
    first, *headers = head.splitlines() or [b""]
    if match := _CONNECT.fullmatch(first):
        default_port, forward = 443, None
    elif match := _PLAIN.fullmatch(first):
        default_port = 443 if match["secure"] else 80
        line = b"%s /%s %s" % (match["method"], (match["path"] or b"").removeprefix(b"/"), match["version"])
        kept = [header for header in headers if header and not header.lower().startswith((b"proxy-", b"connection:"))]
        # One request a connection: the next one might be for another host.
        forward = b"\r\n".join([line, *kept, b"Connection: close", b"", b""])
    else:
        return None
    host = (match["address"] or match["name"]).decode("ascii", "backslashreplace").lower().removesuffix(".")
    port = int(match["port"] or default_port)
    return Request(host, port, forward) if host and port < 2**16 else None


def connect_request(host: str, port: int) -> bytes:
    authority = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
    return f"CONNECT {authority} HTTP/1.1\r\nHost: {authority}\r\n\r\n".encode()


def is_success(head: bytes) -> bool:
    return re.match(rb"HTTP/1\.[01] 2\d\d\b", head) is not None


def response(status: str) -> bytes:
    ending = "" if status.startswith("2") else "Content-Length: 0\r\nConnection: close\r\n"
    return f"HTTP/1.1 {status}\r\n{ending}\r\n".encode()
