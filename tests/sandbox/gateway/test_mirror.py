"""The real gateway process serving a loopback registry whose answers the tests choose."""

import http.client
import http.server
import json
import resource
import socket
import ssl
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from dataclasses import replace

import pytest

from cujo_sandbox.gateway.authority import Authority
from cujo_sandbox.gateway.client import Door
from cujo_sandbox.gateway.policy import Endpoint
from cujo_sandbox.gateway.service import Service
from cujo_sandbox.gateway.sites import with_login
from cujo_sandbox.registries import npm, pypi
from cujo_sandbox.registries.logins import sites_at
from cujo_sensors.network.tls import server_context
from tests.sandbox.helpers import connect, converse, eventually, tls_hello

ARCHIVE = b"\x1f\x8b" + bytes(range(256)) * 2400  # it starts as a `.tgz` does
SECRET = "Bearer hunter2"


class Handler(http.server.BaseHTTPRequestHandler):
    def answer(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.asked.append((self.command, self.path, self.headers["Authorization"]))
        body = self.server.contents.get(self.path, ARCHIVE + self.path.encode())
        if target := self.server.redirects.get(self.path):
            self.send_response(302)
            self.send_header("Location", target)
        else:
            self.send_response(401 if "private" in self.path and self.headers["Authorization"] != SECRET else 200)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Set-Cookie", "session=hunter2")
        self.end_headers()
        with suppress(OSError):
            if self.command != "HEAD":
                self.wfile.write(body[:300_000])
                self.server.go_on.wait()
                self.wfile.write(b"" if self.server.cut_off else body[300_000:])

    do_GET = do_HEAD = do_POST = do_PUT = do_DELETE = answer  # noqa: N815

    def log_message(self, *_):
        pass


@contextmanager
def registry_server(authority):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket = server_context(authority.issue("localhost")).wrap_socket(server.socket, server_side=True)
        server.asked, server.contents, server.redirects, server.cut_off = [], {}, {}, False
        server.endpoint, server.go_on = Endpoint("localhost", server.server_port), threading.Event()
        server.go_on.set()
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


class Bench:
    def __init__(self, gateway, folder, registry, storage, public):
        self.gateway, self.folder, self.registry, self.storage = gateway, folder, registry, storage
        self.authority, self.rows = Authority.create(), ()
        (folder / "trusted.pem").write_text(public.certificate())
        origin = registry.endpoint.origin
        sites = (*sites_at([f"{origin}/npm"], npm.PATHS), *sites_at([f"{origin}/simple"], pypi.PATHS))
        [private] = sites_at([f"{origin}/private/"], npm.PATHS, authorization=SECRET)
        self.logged_in, self.login_withheld = (*sites, private), (*sites, private.without_login())
        self.service = Service(
            sites,
            self.authority.key,
            str(folder / "trusted.pem"),
            storage=(storage.endpoint,),
            archives=str(folder / "archives"),
            archive_bytes=3 * len(ARCHIVE),
        )

    @contextmanager
    def step(self, sinkhole=False, **changes):
        with closing(Door(self.gateway, self.folder, self.service.served, replace(self.service, **changes))) as door:
            door.open(["localhost"], sinkhole=sinkhole)
            yield door
            self.rows, faults = door.shut()
        assert faults == ()

    def request(self, door, path, method="GET", **options):
        raw = socket.socket(socket.AF_UNIX)
        raw.connect(str(door.path))
        raw.sendall(connect(*self.registry.endpoint[:2]))
        assert raw.recv(1024).startswith(b"HTTP/1.1 200")
        trust = ssl.create_default_context(cadata=self.authority.certificate())
        trust.verify_flags |= ssl.VERIFY_X509_STRICT
        client = http.client.HTTPConnection("elsewhere.invalid")
        client.auto_open = False
        client.sock = trust.wrap_socket(raw, server_hostname="localhost")
        client.request(method, path, **options)
        with client.sock:
            return client.getresponse()

    def get(self, path, **changes):
        with self.step(**changes) as door, self.request(door, path) as response:
            return response.status, response.read()

    def kept(self):
        return list(self.folder.glob("archives/contents/*"))

    def causes(self):
        return {row.cause for row in self.rows} - {""}


@pytest.fixture
def bench(gateway, tmp_path):
    public = Authority.create()
    with registry_server(public) as registry, registry_server(public) as storage:
        yield Bench(gateway, tmp_path, registry, storage, public)


def whole(path):
    return 200, ARCHIVE + path.encode()


@pytest.mark.parametrize("method", ["PUT", "POST", "DELETE"])
def test_a_write_is_refused_and_on_record(bench, method):
    with bench.step() as door:
        assert bench.request(door, "/left-pad?token=x", method, body=b"{}").status == 405
    assert [(row.cause, row.request) for row in bench.rows if not row.allowed] == [("write", f"{method} /left-pad")]
    assert bench.registry.asked == []


def test_an_audit_is_a_read_and_no_account_passes_either_way(bench):
    path = "/-/npm/v1/security/advisories/bulk"
    with bench.step() as door:
        response = bench.request(door, path, "POST", body=b"{}", headers={"Authorization": "Bearer mine"})
    assert (response.status, response.headers["Set-Cookie"], bench.causes()) == (200, None, set())
    assert bench.registry.asked == [("POST", path, None)]


def test_no_tunnel_leads_to_a_registry(bench):
    head = connect(*bench.registry.endpoint[:2])
    with bench.step() as door:
        converse(door, head.replace(b"Host", b"X: " + b"x" * 4000 + b"\r\nHost") + tls_hello("localhost"))
        converse(door, head + tls_hello("other.invalid"))
        assert b"CERTIFICATE" not in converse(door, head.replace(b"CONNECT", b"CERTIFY"))
    assert {(row.cause, row.named) for row in bench.rows} >= {("not-allowed", ""), ("other-name", "other.invalid")}
    assert not any(row.allowed for row in bench.rows)
    with bench.step(sinkhole=True) as door:
        assert converse(door, head).startswith(b"HTTP/1.1 403")


def test_boxes_that_ask_at_once_share_one_download_and_later_ones_need_none(bench):
    bench.registry.go_on.clear()
    with bench.step() as first, bench.step() as second:
        responses = [bench.request(door, "/a.tgz") for door in (first, second)]
        bench.registry.go_on.set()
        with ThreadPoolExecutor() as pool:
            assert (
                list(pool.map(lambda response: (response.status, response.read()), responses)) == [whole("/a.tgz")] * 2
            )
        assert bench.request(first, "/a.tgz", headers={"Range": "bytes=-3"}).read() == b"tgz"
    assert bench.get("/a.tgz") == whole("/a.tgz")
    assert len(bench.registry.asked) == 1


def test_a_damaged_or_replaced_archive_is_downloaded_again(bench):
    bench.get("/a.tar.gz")
    bench.get("/a.tar.gz")
    bench.kept()[0].write_bytes(b"x" * len(whole("/a.tar.gz")[1]))
    assert bench.get("/a.tar.gz") == whole("/a.tar.gz")
    bench.registry.contents["/a.tar.gz"] = ARCHIVE[:10] + b"uploaded again"
    [name] = bench.folder.glob("archives/names/*")
    name.write_text(json.dumps(json.loads(name.read_text()) | {"checked": 0}))
    assert bench.get("/a.tar.gz") == (200, ARCHIVE[:10] + b"uploaded again")


def test_a_cut_off_download_fails_and_is_not_kept(bench):
    bench.registry.cut_off = True
    with bench.step() as door, pytest.raises(http.client.IncompleteRead):
        bench.request(door, "/a.tgz").read()
    assert (bench.kept(), bench.causes()) == ([], {"unreachable"})


def test_a_full_disk_costs_only_the_cache(bench):
    limits = resource.prlimit(bench.gateway.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(bench.gateway.process.pid, resource.RLIMIT_FSIZE, (400_000, limits[1]))
    try:
        assert bench.get("/a.tgz") == whole("/a.tgz")
    finally:
        resource.prlimit(bench.gateway.process.pid, resource.RLIMIT_FSIZE, limits)
    assert (bench.kept(), bench.causes()) == ([], set())


def test_the_cache_stays_below_its_cap_and_keeps_what_was_used_last(bench):
    for name in "abac":
        bench.get(f"/{name}.tgz")
    eventually(lambda: sorted(path.read_bytes()[-5:] for path in bench.kept()) == [b"a.tgz", b"c.tgz"])
    bench.registry.contents["/huge.tgz"] = 4 * ARCHIVE
    assert bench.get("/huge.tgz") == (200, 4 * ARCHIVE)
    assert len(bench.kept()) == 2


def test_a_private_archive_goes_only_to_a_scan_that_may_use_the_login(bench):
    path = "/private/a/-/a.tgz"
    assert bench.get(path, sites=bench.logged_in) == whole(path)
    assert bench.get(path, sites=bench.login_withheld)[0] == 401
    assert bench.causes() == {"login-withheld"}
    assert bench.get(path)[0] == 401
    assert bench.causes() == {"login-needed"}
    assert not any(b"hunter2" in file.read_bytes() for file in bench.folder.glob("archives/*/*"))


def test_a_login_does_not_follow_a_redirect_to_another_host(bench):
    bench.registry.redirects["/private/a.tgz"] = f"{bench.storage.endpoint.origin}/blob?signature=a%2Fb"
    assert bench.get("/private/a.tgz", sites=bench.logged_in) == whole("/blob?signature=a%2Fb")
    assert bench.storage.asked == [("GET", "/blob?signature=a%2Fb", None)]
    assert bench.get("/private/a.tgz", storage=())[0] == 502  # loopback is not public
    assert len(bench.storage.asked) == 1


@pytest.mark.parametrize(
    ("path", "has_login"),
    [
        ("/npm/@acme%2fmoney", True),
        ("/npm/money/1.0.0", True),
        ("/files/money-1.0.0.tgz", True),
        ("/npm/-/npm/v1/tokens", False),
        ("/npm/auth/acme", False),
        ("/npm/%2e%2e/admin", False),
        ("/admin/keys;.tgz", False),
        ("/admin/keys%3f.tgz", False),
        ("/admin/keys?x=.tgz", False),
        (":8443/npm/money", False),
    ],
)
def test_a_login_is_for_packages_and_not_for_the_account(path, has_login):
    sites = sites_at(["https://registry.invalid/npm/"], npm.PATHS, authorization=SECRET)
    _, headers = with_login(f"https://registry.invalid{path}", sites)
    assert bool(headers) == has_login


@pytest.mark.parametrize(
    ("path", "content_type", "is_read"),
    [
        ("/acme/tools.git/git-upload-pack", "application/x-git-upload-pack-request", True),
        ("/acme/tools.git/git-receive-pack", "application/x-git-upload-pack-request", False),
        ("/upload?to=/git-upload-pack", "application/x-git-upload-pack-request", False),
        ("/legacy/git-upload-pack", "multipart/form-data", False),
    ],
)
def test_a_git_fetch_is_a_read_and_nothing_else_passes_for_one(bench, path, content_type, is_read):
    with bench.step() as door:
        bench.request(door, path, "POST", body=b"0000", headers={"Content-Type": content_type})
    assert (len(bench.registry.asked), bench.causes()) == ((1, set()) if is_read else (0, {"write"}))
