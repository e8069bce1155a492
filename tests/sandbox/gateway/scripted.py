"""A loopback registry that gives the answers that a test has put in, and a way to ask it through the real gateway."""

import http.client
import io
import socket
import tarfile
import threading
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from cujo_sandbox.gateway.authority import Authority
from cujo_sandbox.gateway.client import Door
from cujo_sandbox.gateway.policy import endpoint_of
from cujo_sandbox.gateway.service import Service
from tests.sandbox.helpers import connect


@dataclass
class Reply:
    body: bytes = b""
    status: int = 200
    headers: dict = field(default_factory=dict)
    framing: str = "length"  # or "close", "chunked", or "stall" for no answer at all
    login: str | None = None  # the `Authorization` without which the status is 401


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def answer(self):
        self.server.asked.append((self.command, self.path, self.headers["Authorization"]))
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        reply = self.server.replies.get(self.path, Reply(f"{self.path} is not here".encode(), 404))
        reply = reply(self) if callable(reply) else reply
        if reply.login not in (None, self.headers["Authorization"]):
            reply = Reply(status=401)
        self.close_connection = True
        if reply.framing == "stall":
            self.server.closing.wait()
            return
        self.send_response(reply.status)
        framing = {"length": {"Content-Length": len(reply.body)}, "chunked": {"Transfer-Encoding": "chunked"}}
        for name, value in (reply.headers | framing.get(reply.framing, {}) | {"Connection": "close"}).items():
            self.send_header(name, value)
        self.end_headers()
        chunked = b"%x\r\n%b\r\n0\r\n\r\n" % (len(reply.body), reply.body)
        with suppress(OSError):
            if self.command != "HEAD":
                self.wfile.write(chunked if reply.framing == "chunked" else reply.body)

    do_GET = do_HEAD = do_POST = answer  # noqa: N815

    def log_message(self, *_):
        pass


@contextmanager
def scripted_registry():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.replies, server.asked, server.closing = {}, [], threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()


def tar_gz(files):
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w:gz") as tar:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    return archive.getvalue()


class Visitor:
    """Asks as a box would. After a step, `rows` holds what the gateway recorded."""

    def __init__(self, gateway, folder):
        self._gateway, self._folder, self._authority = gateway, folder, Authority.create()
        (folder / "trusted.pem").write_text(self._authority.certificate())

    @contextmanager
    def step(self, sites):
        archives, trusted = str(self._folder / "archives"), str(self._folder / "trusted.pem")
        service = Service(tuple(sites), self._authority.key, trusted, archives=archives, archive_bytes=2**24)
        with closing(Door(self._gateway, self._folder, service.served, service)) as self._door:
            self._door.open([])
            yield
            self.rows, faults = self._door.shut()
        assert faults == ()

    def ask(self, url, method="GET", patience=30, **options):
        """The status, the headers and the body."""
        endpoint = endpoint_of(url)
        with closing(http.client.HTTPConnection("registry")) as client:
            client.sock = socket.socket(socket.AF_UNIX)
            client.sock.connect(str(self._door.path))
            client.sock.sendall(connect(endpoint.host, endpoint.port))
            assert client.sock.recv(1024).startswith(b"HTTP/1.1 200")
            client.sock.settimeout(patience)
            client.request(method, url.removeprefix(endpoint.origin), **options)
            response = client.getresponse()
            return response.status, dict(response.headers), response.read()

    @property
    def troubles(self):
        return [(row.cause, row.reason) for row in self.rows if row.cause]

    def kept(self):
        return list(self._folder.glob("archives/contents/*"))
