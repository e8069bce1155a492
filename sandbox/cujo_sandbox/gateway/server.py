"""The gateway's process. It keeps nothing between steps, and ends when its standard input does.

For each step, standard input brings two sockets: the one that the box connects to, and a line to the trusted side.
The policy comes down the line. When the line's input ends, so do the step's tunnels, and their rows go back up.
"""

import asyncio
import json
import os
import resource
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from cujo_sandbox.gateway.ledger import Attempt, Ledger
from cujo_sandbox.gateway.policy import Endpoint, Policy
from cujo_sandbox.gateway.tunnel import TunnelHandler

MAX_TUNNELS = 512  # of one step at a time; more wait their turn
MAX_LOOKUPS = 2 * MAX_TUNNELS  # so that one step's slow names cannot hold up another's
MAX_POLICY = 2**22  # bytes
LINGER_SECONDS = 0.25  # for requests that were sent just before the step's end


class Visit:
    """The tunnels of one step."""

    def __init__(self, listener: socket.socket, policy: Policy) -> None:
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
        handler = TunnelHandler(*await asyncio.open_unix_connection(sock=connection), self._policy, attempt)
        try:
            await handler.handle_client()
        except asyncio.CancelledError:
            handler.hang_up()

    def _record(self, task: asyncio.Task[None]) -> None:
        attempt = self._tunnels.pop(task)
        if attempt.host:
            self._ledger.add(attempt)
        if self._listener.fileno() >= 0:
            self._accept()

    async def end(self) -> list[dict[str, object]]:
        self._ending = True
        self._accept()
        with suppress(TimeoutError):
            async with asyncio.timeout(LINGER_SECONDS):
                while self._tunnels:
                    await asyncio.wait(self._tunnels)
        self._listener.close()
        for task in self._tunnels:
            task.cancel()
        while self._tunnels:
            await asyncio.wait(self._tunnels)
        return self._ledger.rows()


async def _serve_step(listener: socket.socket, line: socket.socket) -> None:
    reader, writer = await asyncio.open_unix_connection(sock=line, limit=MAX_POLICY)
    try:
        registries, hosts = json.loads(await reader.readline())
        visit = Visit(listener, Policy(tuple(Endpoint(*registry) for registry in registries), tuple(hosts)))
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

    def begin_step() -> None:
        _, descriptors, _, _ = socket.recv_fds(control, 1, 2)
        if not descriptors:
            os._exit(0)  # without waiting for a look-up that hangs
        task = asyncio.create_task(_serve_step(*(socket.socket(fileno=number) for number in descriptors)))
        steps.add(task)
        task.add_done_callback(steps.discard)

    loop.add_reader(control, begin_step)
    await asyncio.Event().wait()


if __name__ == "__main__":
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    asyncio.run(main())
