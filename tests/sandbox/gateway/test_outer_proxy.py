"""The gateway behind a company's proxy, which alone can reach the registries."""

import select
import socket
import socketserver
import threading
from contextlib import closing

import pytest

from cujo_sandbox.gateway.authority import Authority
from cujo_sandbox.gateway.client import Door, Gateway
from cujo_sandbox.gateway.outer_proxy import proxy_for
from cujo_sandbox.gateway.policy import Endpoint
from cujo_sandbox.gateway.sites import basic
from tests.sandbox.gateway.test_mirror import Bench, registry_server, whole
from tests.sandbox.helpers import connect, converse, tls_hello


class Proxy(socketserver.ThreadingTCPServer):
    """Opens tunnels for one user, each to the same port on loopback, whatever the name."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), None)
        self.targets = []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def finish_request(self, client, _):
        head = client.recv(2**16).decode()
        host, port = head.split()[1].split(":")
        if f"Proxy-Authorization: {basic('me', 'p@ss')}" not in head or host == "banned.invalid":
            client.sendall(b"HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\n\r\n")
            return
        self.targets.append(host)
        with socket.create_connection(("127.0.0.1", int(port))) as server:
            client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            other = {client: server, server: client}
            while other:
                for source in select.select(other, [], [])[0]:
                    if data := source.recv(2**16):
                        other[source].sendall(data)
                    else:
                        other.pop(source).shutdown(socket.SHUT_WR)


@pytest.fixture
def proxy(monkeypatch):
    with Proxy() as server:
        monkeypatch.setenv("https_proxy", f"http://me:p%40ss@127.0.0.1:{server.server_address[1]}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        with closing(Gateway()) as server.gateway:
            yield server
        server.shutdown()


def test_registries_and_tunnels_go_through_it(proxy, echo, tmp_path):
    public = Authority.create()
    with registry_server(public) as registry, registry_server(public) as storage:
        bench = Bench(proxy.gateway, tmp_path, registry, storage, public)
        assert bench.get("/a.tgz") == whole("/a.tgz")
        registry.redirects["/b.tgz"] = f"{storage.endpoint.origin}/blob"
        assert bench.get("/b.tgz", storage=())[0] == 502  # loopback is no more public for being asked by a proxy
        assert storage.asked == []
    assert set(proxy.targets) == {"localhost"}

    proxy.targets.clear()
    openings = {host: tls_hello(host) for host in ("files.invalid", "banned.invalid", "localhost")} | {
        "127.0.0.1": b"hi"
    }
    with closing(Door(proxy.gateway, tmp_path, [Endpoint("127.0.0.1", echo.port, tls=False)])) as door:
        door.open(["files.invalid", "banned.invalid", "localhost"])
        echoed = [host for host, data in openings.items() if data in converse(door, connect(host, echo.port) + data)]
        rows, _ = door.shut()
    assert (echoed, proxy.targets) == (["files.invalid", "127.0.0.1"], ["files.invalid"])
    assert {row.host: row.reason for row in rows if row.reason} == {
        "banned.invalid": "the proxy did not connect to it",
        "localhost": "it resolves to an address that is not public",
    }


@pytest.mark.parametrize(
    ("host", "is_direct"),
    [
        ("corp.invalid", True),
        ("a.corp.invalid", True),
        ("acorp.invalid", False),
        ("127.0.9.1", True),
        ("127.1.0.1", False),
    ],
)
def test_no_proxy_takes_domains_and_networks(monkeypatch, host, is_direct):
    monkeypatch.setenv("https_proxy", "proxy.invalid:3128")
    monkeypatch.setenv("no_proxy", ".corp.invalid, 127.0.0.0/16")
    assert proxy_for(Endpoint(host, 443)) == (None if is_direct else "http://proxy.invalid:3128")
