"""Runs in a network of its own, as its only name server, and prints the first label of what the gateway asks for."""

import json
import socket
import sys
import threading
from contextlib import closing
from pathlib import Path

from cujo_sandbox.gateway.client import Door, Gateway
from tests.repos import PY_GUARD
from tests.sandbox.helpers import connect, converse, tls_hello

exec(PY_GUARD)
asked = set()
resolver = socket.socket(type=socket.SOCK_DGRAM)
resolver.bind(("127.0.0.1", 53))


def answer():
    while True:
        query, client = resolver.recvfrom(512)
        asked.add(query[13 : 13 + query[12]].decode())
        resolver.sendto(query[:2] + b"\x81\x83" + query[4:], client)  # no such name


threading.Thread(target=answer, daemon=True).start()
with closing(Gateway()) as gateway, closing(Door(gateway, Path(sys.argv[1]), [])) as door:
    door.open(["allowed.invalid", "fronted.invalid"])
    for host, named in [("refused", "refused"), ("fronted", "refused"), ("allowed", "allowed")]:
        converse(door, connect(f"{host}.invalid", 443) + tls_hello(f"{named}.invalid"))
print(json.dumps(sorted(asked)))
