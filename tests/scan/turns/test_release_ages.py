"""`fresh-release`, against an index on loopback that gives upload times."""

import json
import threading
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from cujo_service.scan.repository.commits import Repository
from cujo_service.scan.request import ScanRequest
from cujo_service.scan.scanner import Scanner
from cujo_service.settings import Settings
from tests.repos import make_repo
from tests.scan.ecosystems.python.support import wheel

pytestmark = pytest.mark.sandbox

AGES_IN_DAYS = {
    "aged": {"1.0": 30},
    "pinned": {"1.0": 30, "4.1": 1},
    "shortened": {"1.0": 30, "5.1.0": 1},
    "floating": {"1.0": 30, "6.1": 1},
    "newborn": {"1.0": 2, "7.1": 1},
    **{name: {"1.0": 30} for name in ("pip", "setuptools", "wheel")},  # a declared `install` is given these
}
REQUIREMENTS = "aged==1.0\npinned==4.1\nshortened==5.1\nfloating>=1\nnewborn\n"


def pages():
    found = {}
    for name, ages in AGES_IN_DAYS.items():
        files = []
        for version, days in ages.items():
            [(path, content)] = wheel(name, version=version).items()
            found[f"/{path}"] = content
            uploaded = f"{datetime.now(UTC) - timedelta(days=days):%Y-%m-%dT%H:%M:%SZ}"
            files.append({"filename": path.split("/")[1], "url": f"/{path}", "hashes": {}, "upload-time": uploaded})
        found[f"/simple/{name}/"] = json.dumps({"meta": {"api-version": "1.1"}, "name": name, "files": files}).encode()
    return found


@pytest.fixture
def index():
    served = pages()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            content = served.get(self.path, b"")
            self.send_response(200 if content else 404)
            is_page = self.path.startswith("/simple/")
            self.send_header("Content-Type", "application/vnd.pypi.simple.v1+json" if is_page else "application/zip")
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(content)

        def do_HEAD(self):
            self.do_GET()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/simple"
        server.shutdown()


def test_a_fresh_release_warns_unless_only_a_range_chose_it_of_an_older_package(index, tool_store, tmp_path):
    policy = {".cujo.yml": "install: 'true'\ntest: 'true'\nwake: false\n"}
    repository = Repository(make_repo(tmp_path / "repo", policy, {"requirements.txt": REQUIREMENTS}))
    base, head = repository.commit("main"), repository.commit("pr")
    box = {"tool_store": tool_store, "python_indexes": [index]}
    with Scanner.open(Settings(home=tmp_path / "home", sandbox="bubblewrap", box=box)) as scanner:
        result = scanner.scan(ScanRequest(repository, "ages", base, head, base)).result
    assert {each.package: each.severity for each in result.findings if each.rule == "fresh-release"} == {
        "pinned": "warn",
        "shortened": "warn",
        "floating": "info",
        "newborn": "warn",
    }
