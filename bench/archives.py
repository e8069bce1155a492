"""Serving a large archive: downloaded, then from the cache, with the gateway's peak memory."""

import http.server
import tempfile
import threading
import time
from contextlib import closing
from functools import partial
from pathlib import Path

from bench.gateway import peak_megabytes, tunnel
from cujo_sandbox.gateway.authority import Authority
from cujo_sandbox.gateway.client import Door, Gateway
from cujo_sandbox.gateway.policy import Endpoint
from cujo_sandbox.gateway.service import Service
from cujo_sandbox.gateway.sites import Paths
from cujo_sandbox.registries.logins import sites_at

BLOCK = bytes(10**6)
MEGABYTES = (20, 2000)


class Registry(http.server.BaseHTTPRequestHandler):
    """`/N.tgz` has N megabytes."""

    def do_GET(self) -> None:
        blocks = int(Path(self.path).stem)
        self.send_response(200)
        self.send_header("Content-Length", str(blocks * len(BLOCK)))
        self.end_headers()
        for _ in range(blocks):
            self.wfile.write(BLOCK)

    def log_message(self, *_: object) -> None:
        pass


def download(door: Door, port: int, megabytes: int) -> float:
    began = time.perf_counter()
    with tunnel(door, port) as client:
        client.sendall(b"GET /%d.tgz HTTP/1.1\r\nHost: registry\r\nConnection: close\r\n\r\n" % megabytes)
        assert sum(iter(partial(client.recv_into, bytearray(2**18)), 0)) > megabytes * len(BLOCK)
    return time.perf_counter() - began


def main() -> None:
    with http.server.HTTPServer(("127.0.0.1", 0), Registry) as server, tempfile.TemporaryDirectory() as name:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        folder, authority = Path(name), Authority.create()
        (folder / "trusted.pem").write_text(authority.certificate())
        served = (Endpoint("127.0.0.1", server.server_port, tls=False),)
        sites = tuple(sites_at([served[0].origin], Paths(archives={r"\.tgz": ""})))
        service = Service(sites, authority.key, str(folder / "trusted.pem"), archives=name, archive_bytes=2**32)
        with closing(Gateway()) as gateway, closing(Door(gateway, folder, served, service)) as door:
            door.open([])
            for megabytes in MEGABYTES:
                first, again = (megabytes / download(door, server.server_port, megabytes) for _ in range(2))
                rates = f"downloaded at {first:,.0f} MB/s, from the cache at {again:,.0f} MB/s"
                print(f"{megabytes:>5} MB  {rates}; peak {peak_megabytes(gateway)} MB")
        server.shutdown()


if __name__ == "__main__":
    main()
