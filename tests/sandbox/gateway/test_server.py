"""The real gateway process, spoken to as a box would. These also guard our use of mitmproxy's internals."""

import json
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cujo_sandbox.gateway.client import Door
from cujo_sandbox.gateway.ledger import MAX_ROWS, OTHERS
from cujo_sandbox.gateway.policy import Endpoint
from cujo_sandbox.reports import GatewayRow
from tests.sandbox.helpers import ROOT, SAME_HOST, connect, converse, tls_hello

ESTABLISHED = b"HTTP/1.1 200 Connection established\r\n\r\n"


@pytest.fixture
def door(gateway, echo, tmp_path):
    registries = [Endpoint("localhost", echo.port), Endpoint("127.0.0.1", echo.port, tls=False)]
    with closing(Door(gateway, tmp_path, registries)) as door:
        yield door


def step(door, *requests, hosts=()):
    door.open(hosts)
    answers = [converse(door, request) for request in requests]
    rows, faults = door.shut()
    assert faults == ()
    return answers, rows


def test_tls_to_a_registry_passes_untouched_and_is_counted(door, echo):
    data = tls_hello("localhost") + b"payload"
    answers, rows = step(door, *[connect("LocalHost.", echo.port) + data] * 2)
    assert answers == [ESTABLISHED + data] * 2
    total = 2 * len(data)
    assert rows == (GatewayRow(host="localhost", port=echo.port, allowed=True, count=2, sent=total, received=total),)


@pytest.mark.parametrize(
    ("opening", "reason"),
    [
        (tls_hello("other.invalid"), "the TLS hello names other.invalid"),
        (tls_hello(None), "the TLS hello names no host"),
        (b"GET / HTTP/1.1\r\n\r\n", "not TLS"),
        (b"\x16\x03\x01\xff\xff\x01\xff\xff\xff" + bytes(60_000), "the TLS hello is too long"),
    ],
    ids=["another name", "no name", "plain", "endless"],
)
def test_an_allowed_name_opens_nothing_else(door, echo, opening, reason):
    _, [row] = step(door, connect("localhost", echo.port) + opening)
    assert (row.allowed, row.reason, echo.visits) == (False, reason, [])


def test_only_connect_is_served(door, echo):
    plain = f"GET http://127.0.0.1:{echo.port}/ HTTP/1.1\r\n\r\n".encode()
    _, rows = step(door, plain, b"CONNECT " + b"a" * 100_000, b"\r\n\r\n")
    assert [(row.host, row.count, row.allowed) for row in rows] == [
        ("127.0.0.1", 1, False),
        ("(malformed request)", 2, False),
    ]
    assert echo.visits == []


def test_a_steps_host_is_its_own_and_must_be_public(gateway, echo, tmp_path):
    request = connect("localhost", echo.port) + tls_hello("localhost")
    with closing(Door(gateway, tmp_path, [])) as door:
        reasons = [step(door, request, hosts=hosts)[1][0].reason for hosts in (["localhost"], [])]
    assert reasons == ["it resolves to an address that is not public", "not an allowed host"]
    assert echo.visits == []


def test_a_request_is_on_record_even_if_the_box_did_not_wait(door):
    with socket.socket(socket.AF_UNIX) as client:
        client.connect(str(door.path))
        client.sendall(connect("hasty.invalid", 443))
    assert [row.host for row in step(door)[1]] == ["hasty.invalid"]


def test_a_tunnel_ends_with_its_step(door, echo):
    door.open([])
    with socket.socket(socket.AF_UNIX) as client:
        client.connect(str(door.path))
        client.sendall(connect("127.0.0.1", echo.port) + b"ping")
        assert client.recv(len(ESTABLISHED) + 4, socket.MSG_WAITALL) == ESTABLISHED + b"ping"
        [row], _ = door.shut()
        assert (row.received, client.recv(1)) == (4, b"")


def test_a_flood_of_names_is_folded_and_hides_no_allowed_tunnel(door, echo):
    flood = [connect(f"n{number}.invalid", 443) for number in range(MAX_ROWS + 20)]
    _, rows = step(door, *flood, connect("127.0.0.1", echo.port))
    assert len(rows) == MAX_ROWS + 2
    assert [(row.host, row.count) for row in rows[-2:]] == [(OTHERS, 20), ("127.0.0.1", 1)]


def test_many_tunnels_at_once_keep_their_bytes_apart(door, echo):
    payloads = [b"%06d" % number * 5000 for number in range(100)]
    door.open([])
    with ThreadPoolExecutor(50) as pool:
        answers = list(pool.map(lambda data: converse(door, connect("127.0.0.1", echo.port) + data), payloads))
    assert answers == [ESTABLISHED + data for data in payloads]
    assert door.shut()[0][0].count == 100


@given(noise=st.binary(max_size=12), at=st.integers(0, 260), cut=st.integers(0, 4))
def test_a_damaged_opening_gets_an_answer_and_reaches_nothing(gateway, tmp_path_factory, noise, at, cut):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        port = closed.getsockname()[1]
        whole = connect("localhost", port) + tls_hello("other.invalid")
        with closing(Door(gateway, tmp_path_factory.getbasetemp(), [Endpoint("localhost", port)])) as door:
            _, rows = step(door, whole[:at] + noise + whole[at + cut :])
    # An allowed tunnel with a reason is one that the gateway tried to open.
    assert [row for row in rows if row.allowed and row.reason] == []


@pytest.mark.sandbox
def test_a_name_is_looked_up_only_once_it_is_allowed(tmp_path):
    (tmp_path / "resolv.conf").write_text("nameserver 127.0.0.1\n")
    (tmp_path / "nsswitch.conf").write_text("hosts: dns\n")
    own_network = [*SAME_HOST, "--unshare-user", "--unshare-net", "--uid", "0", "--cap-add", "ALL"]
    for name in ("resolv.conf", "nsswitch.conf"):
        own_network += ["--ro-bind", tmp_path / name, Path("/etc", name).resolve()]
    watcher = [sys.executable, "-m", "tests.sandbox.gateway.watch_lookups", tmp_path]
    looked_up = subprocess.check_output([*own_network, *watcher], cwd=ROOT)
    assert json.loads(looked_up) == ["allowed"]
