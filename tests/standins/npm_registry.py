"""An npm registry on loopback, which gives upload times."""

import base64
import hashlib
import json
import threading
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from tests.scan.ecosystems.node.support import tarball


@contextmanager
def npm_registry(folder, packages):
    """Gives its URL. `packages` has, by name and version, an age in days and `tarball`'s arguments; the newest last."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        url = f"http://127.0.0.1:{server.server_port}"
        for name, releases in packages.items():
            (folder / name / "-").mkdir(parents=True)
            page = {"name": name, "dist-tags": {"latest": list(releases)[-1]}, "versions": {}, "time": {}}
            for version, (days, contents) in releases.items():
                path, archive = f"{name}/-/{name}-{version}.tgz", tarball(name, version=version, **contents)
                (folder / path).write_bytes(archive)
                integrity = f"sha512-{base64.b64encode(hashlib.sha512(archive).digest()).decode()}"
                dist = {"tarball": f"{url}/{path}", "integrity": integrity}
                fields = {key: value for key, value in contents.items() if key != "files"}
                page["versions"][version] = {"name": name, "version": version, "dist": dist, **fields}
                page["time"][version] = (datetime.now(UTC) - timedelta(days=days)).isoformat()
            (folder / name / "index.html").write_text(json.dumps(page))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield url
        finally:
            server.shutdown()
