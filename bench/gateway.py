"""The gateway's throughput and memory, against a loopback server."""

import re
import socket
import socketserver
import tempfile
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path

from bench.timing import medians
from cujo_sandbox.gateway.client import Door, Gateway
from cujo_sandbox.gateway.policy import Endpoint

TOTAL = 10**9
BLOCK = bytes(10**5)
ROUNDS = 3


class Source(socketserver.StreamRequestHandler):
    """Sends as many bytes as it is asked for."""

    def handle(self) -> None:
        for _ in range(int(self.rfile.readline()) // len(BLOCK)):
            self.wfile.write(BLOCK)


class Server(socketserver.ThreadingTCPServer):
    request_queue_size = 256


def tunnel(door: Door, port: int) -> socket.socket:
    client = socket.socket(socket.AF_UNIX)
    client.connect(str(door.path))
    client.sendall(b"CONNECT 127.0.0.1:%d HTTP/1.1\r\n\r\n" % port)
    assert b" 200 " in client.recv(4096)
    return client


def download(connect: Callable[[], socket.socket], streams: int) -> None:
    def drain(client: socket.socket) -> int:
        with client:
            client.sendall(b"%d\n" % (TOTAL // streams))
            return sum(iter(partial(client.recv_into, bytearray(2**18)), 0))

    with ThreadPoolExecutor(streams) as pool:
        assert sum(pool.map(drain, [connect() for _ in range(streams)])) == TOTAL


def peak_megabytes(gateway: Gateway) -> int:
    found = re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{gateway.process.pid}/status").read_text())
    assert found
    return int(found[1]) // 1024


def main() -> None:
    with Server(("127.0.0.1", 0), Source) as server, tempfile.TemporaryDirectory() as folder:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        port = server.server_address[1]
        registry = Endpoint("127.0.0.1", port, tls=False)
        with closing(Gateway()) as gateway, closing(Door(gateway, Path(folder), [registry])) as door:
            door.open([])
            door.shut()  # it answers once it has started
            print(f"idle         {peak_megabytes(gateway)} MB")
            door.open([])
            ways = {
                "gateway": partial(tunnel, door, port),
                "direct": partial(socket.create_connection, ("127.0.0.1", port)),
            }
            for streams in (1, 200):
                download(ways["gateway"], streams)
                first = peak_megabytes(gateway)
                seconds = medians({name: partial(download, way, streams) for name, way in ways.items()}, ROUNDS)
                rates = ", ".join(f"{name} {TOTAL / 10**6 / taken:,.0f} MB/s" for name, taken in seconds.items())
                memory = f"peak {first} MB after 1 GB, {peak_megabytes(gateway)} MB after {ROUNDS + 1} GB"
                print(f"{streams:>3} at once  {rates}; {memory}")
        server.shutdown()


if __name__ == "__main__":
    main()
