"""The gateway's process. It ends when its standard input does.

For each step, standard input brings two sockets: the one that the box connects to, and a line to the trusted side.
The policy comes down the line. When the line's input ends, so do the step's tunnels, and their rows go back up.
"""

import asyncio
import json
import os
import re
import resource
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from cujo_sandbox.gateway.connection import Connection
from cujo_sandbox.gateway.ledger import Attempt, Ledger
from cujo_sandbox.gateway.mirror import Mirror
from cujo_sandbox.gateway.policy import EgressPolicy, Endpoint, normalise
from cujo_sandbox.gateway.relay import Errands
from cujo_sandbox.gateway.service import Service

MAX_TUNNELS = 512  # of one step at a time; more wait their turn
MAX_LOOKUPS = 2 * MAX_TUNNELS  # so that one step's slow names cannot hold up another's
MAX_POLICY = 2**22  # bytes
LINGER_SECONDS = 0.25  # for requests that were sent just before the step's end
_LINGER_TURNS = 10
_MAX_HEAD = 2048
# As the supervisor sends them, in one piece. `CERTIFY` asks for the key and certificate with which a sinkhole answers.
_HEAD = re.compile(rb"(CONNECT|CERTIFY) \[?([\w.:-]{1,253})\]?:(\d{1,5}) HTTP/1\.[01]\r\n(?:[^\r\n]+\r\n)*\r\n")


class Visit:
    """The tunnels of one step."""

    def __init__(
        self,
        listener: socket.socket,
        policy: EgressPolicy,
        serving: tuple[Mirror, Service] | None = None,
        sinkhole: bool = False,
    ) -> None:
        self._serving = serving
        self._sinkhole = sinkhole
        self._listener = listener
        self._policy = policy
        self._ledger = Ledger()
        self._tunnels: dict[asyncio.Task[None], Attempt] = {}
        self._ending = False
        listener.setblocking(False)
        self._accept()

    def _accept(self) -> None:
        loop = asyncio.get_running_loop()
        loop.remove_reader(self._listener)
        with suppress(OSError):
            while len(self._tunnels) < MAX_TUNNELS:
                attempt = Attempt()
                task = asyncio.create_task(self._serve(self._listener.accept()[0], attempt))
                self._tunnels[task] = attempt
                task.add_done_callback(self._record)
        if len(self._tunnels) < MAX_TUNNELS and not self._ending:
            loop.add_reader(self._listener, self._accept)

    async def _serve(self, connection: socket.socket, attempt: Attempt) -> None:
        with connection:
            connection.setblocking(False)
            head = _HEAD.match(await _peek(connection))
            if not (head and await self._answer_ourselves(connection, head, attempt)):
                await self._tunnel(connection.dup(), attempt)

    async def _answer_ourselves(self, connection: socket.socket, head: re.Match[bytes], attempt: Attempt) -> bool:
        if not self._serving:
            return False
        mirror, service = self._serving
        host, port = normalise(head[2].decode()), int(head[3])
        if self._sinkhole and head[1] == b"CERTIFY":
            connection.recv(head.end())
            connection.send(mirror.authority.issue(host).encode())
            return True
        if self._sinkhole or head[1] != b"CONNECT":
            return False
        endpoint = next((served for served in service.served if served[:2] == (host, port)), None)
        if endpoint:
            attempt.host, attempt.port, attempt.allowed = host, port, True
            with suppress(OSError):
                connection.recv(head.end())
                connection.send(b"HTTP/1.1 200 Connection established\r\n\r\n")
                errands = Errands(mirror, service, self._policy, self._ledger)
                await Connection(errands, endpoint, attempt).serve(connection.dup())
        return endpoint is not None

    async def _tunnel(self, connection: socket.socket, attempt: Attempt) -> None:
        from cujo_sandbox.gateway.tunnel import TunnelHandler  # mitmproxy takes 0.4 s, and most scans never need it

        handler = TunnelHandler(*await asyncio.open_unix_connection(sock=connection), self._policy, attempt)
        try:
            await handler.handle_client()
        except asyncio.CancelledError:
            handler.hang_up()

    def _record(self, task: asyncio.Task[None]) -> None:
        attempt = self._tunnels.pop(task)
        if not task.cancelled() and task.exception() and attempt.allowed:
            attempt.cause, attempt.reason = "unreachable", "the gateway failed to serve it"
        if attempt.host:
            self._ledger.add(attempt)
        if self._listener.fileno() >= 0:
            self._accept()

    async def end(self) -> list[dict[str, object]]:
        self._ending = True
        self._accept()
        for _ in range(_LINGER_TURNS):  # in turns, so that time spent on other work does not count
            if self._tunnels:
                await asyncio.wait(self._tunnels, timeout=LINGER_SECONDS / _LINGER_TURNS)
        self._listener.close()
        for task in self._tunnels:
            task.cancel()
        while self._tunnels:
            await asyncio.wait(self._tunnels)
        return self._ledger.rows()


async def _peek(connection: socket.socket) -> bytes:
    """The first bytes, which stay there to be read."""
    loop, readable = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(connection, readable.set)
    try:
        await readable.wait()
        return connection.recv(_MAX_HEAD, socket.MSG_PEEK)
    except OSError:
        return b""
    finally:
        loop.remove_reader(connection)


async def _serve_step(listener: socket.socket, line: socket.socket, mirrors: dict[str, Mirror]) -> None:
    reader, writer = await asyncio.open_unix_connection(sock=line, limit=MAX_POLICY)
    try:
        registries, hosts, described, sinkhole = json.loads(await reader.readline())
        serving, served = None, tuple[Endpoint, ...]()
        if described:
            service = Service.from_json(described)
            if service.authority_key not in mirrors:
                mirrors[service.authority_key] = Mirror(service)
            serving, served = (mirrors[service.authority_key], service), service.served
        policy = EgressPolicy(tuple(Endpoint(*registry) for registry in registries), tuple(hosts), served)
        visit = Visit(listener, EgressPolicy() if sinkhole else policy, serving, sinkhole)
        with suppress(OSError):
            await reader.read()
        writer.write(json.dumps(await visit.end()).encode())
    finally:
        listener.close()
        writer.close()


async def main() -> None:
    control, loop = socket.socket(fileno=0), asyncio.get_running_loop()
    loop.set_default_executor(ThreadPoolExecutor(MAX_LOOKUPS))
    steps: set[asyncio.Task[None]] = set()
    mirrors: dict[str, Mirror] = {}

    def begin_step() -> None:
        _, descriptors, _, _ = socket.recv_fds(control, 1, 2)
        if not descriptors:
            os._exit(0)  # without waiting for a look-up that hangs
        listener, line = (socket.socket(fileno=number) for number in descriptors)
        task = asyncio.create_task(_serve_step(listener, line, mirrors))
        steps.add(task)
        task.add_done_callback(steps.discard)

    loop.add_reader(control, begin_step)
    await asyncio.Event().wait()


if __name__ == "__main__":
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    asyncio.run(main())
