"""Asking a registry on loopback for upload times."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from cujo_sandbox.options import Options
from cujo_sandbox.registries.discovery import Registries
from cujo_sandbox.registries.interface import RegistryAccess
from cujo_sandbox.registries.questions import histories

STATUSES = {"dateless": 200, "absent": 404, "limited": 429, "down": 503}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(STATUSES[self.path.strip("/")])
        self.end_headers()
        self.wfile.write(b"{}")


def test_an_outage_is_told_from_a_registry_that_gives_no_dates():
    outages = set()
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/"
        registries = Registries({"npm": RegistryAccess(addresses=(url,))})
        found = histories([("npm", name, "1.0.0") for name in STATUSES], registries, Options(), outages.add)
        server.shutdown()
    assert (found, {name for _, name, _ in outages}) == ({}, {"limited", "down"})
