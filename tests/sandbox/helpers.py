import os
import shlex
import socket
import socketserver
import ssl
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

from cujo_sandbox.steps import Step
from tests.repos import PY_GUARD, SH_GUARD

ROOT = Path(__file__).parents[2]
CUJO = Path(sys.executable).with_name("cujo")
# The host as it is, for a command that adds mounts of its own.
SAME_HOST = ("bwrap", "--dev-bind", "/", "/")


def shell(command, timeout=120, **options):
    return Step("test", f"{SH_GUARD}\n{command}", timeout, **options)


def python(source, **options):
    return Step("test", shlex.join(["python3", "-c", f"{PY_GUARD}\n{source}"]), 120, **options)


def cujo(*args, home, within=(), program=CUJO, **variables):
    """Run the command line, perhaps `within` a wrapper."""
    env = os.environ | {"CUJO_HOME": str(home), **variables}
    return subprocess.run([*within, program, *args], env=env, cwd="/", capture_output=True, text=True)


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def processes_with(marker):
    """The ids of the host's processes, those in boxes included, whose command line holds the marker."""
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            if marker.encode() in path.read_bytes():
                found.append(int(path.parent.name))
    return found


def tls_hello(name):
    outgoing = ssl.MemoryBIO()
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    with suppress(ssl.SSLWantReadError):
        context.wrap_bio(ssl.MemoryBIO(), outgoing, server_hostname=name).do_handshake()
    return outgoing.read()


def connect(host, port):
    return f"CONNECT {host}:{port} HTTP/1.1\r\nHost: {host}:{port}\r\n\r\n".encode()


def converse(door, data):
    """Send to the gateway as a box would, and return all that comes back."""
    with socket.socket(socket.AF_UNIX) as client:
        client.settimeout(60)
        client.connect(str(door.path))
        answer = b""
        with suppress(ConnectionError):
            client.sendall(data)
            client.shutdown(socket.SHUT_WR)
        with suppress(ConnectionError):
            while piece := client.recv(2**16):
                answer += piece
        return answer


class EchoServer(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 256

    def __init__(self):
        super().__init__(("127.0.0.1", 0), None)
        self.port = self.server_address[1]
        self.visits = []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def finish_request(self, request, address):
        self.visits.append(address)
        with suppress(OSError):
            while data := request.recv(2**16):
                request.sendall(data)

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
