"""The trusted side's hold on the gateway."""

import json
import os
import secrets
import socket
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from cujo_sandbox.gateway.policy import Endpoint
from cujo_sandbox.gateway.service import Service
from cujo_sandbox.reports import GatewayRow

ANSWER_SECONDS = 30
BACKLOG = 1024
_PROXY_VARIABLES = ("https_proxy", "http_proxy", "no_proxy")
GONE = "the gateway died, so this step could not download and its traffic is not on record"


class Gateway:
    """The process. One that has died is replaced when a step next needs it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._start()

    def _start(self) -> None:
        self._control, control = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self._control.settimeout(ANSWER_SECONDS)
        proxies = {name: value for name, value in os.environ.items() if name.lower() in _PROXY_VARIABLES}
        with control:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-S", "-m", "cujo_sandbox.gateway.server"],
                stdin=control.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,  # it would repeat what a box sent
                env={"PYTHONPATH": os.pathsep.join(filter(os.path.isabs, sys.path)), **proxies},
                cwd="/",
                start_new_session=True,
            )

    def serve(self, listener: socket.socket, line: socket.socket) -> None:
        with self._lock:
            if self.process.poll() is not None:
                self._control.close()
                self._start()
            socket.send_fds(self._control, [b"."], [listener.fileno(), line.fileno()])

    def close(self) -> None:
        self._control.close()
        self.process.kill()
        self.process.wait()


class Door:
    """One box's socket to the gateway. It is answered only during a step, and connections wait until then."""

    def __init__(
        self, gateway: Gateway, folder: Path, registries: Sequence[Endpoint], service: Service | None = None
    ) -> None:
        """Registries that `service` does not list get tunnels, which pass unread."""
        self._service = asdict(service) if service else None
        self.path = folder / f"{secrets.token_hex(8)}.sock"
        self._gateway = gateway
        self._registries = registries
        self._lock = threading.Lock()
        self._line: socket.socket | None = None
        self._listener = socket.socket(socket.AF_UNIX)
        # A socket's address holds 107 bytes, and the folder's path may be longer.
        handle = os.open(folder, os.O_PATH)
        try:
            self._listener.bind(f"/proc/self/fd/{handle}/{self.path.name}")
        finally:
            os.close(handle)
        self.path.chmod(0o666)  # for the box's user; the folder keeps the host's users out
        self._listener.listen(BACKLOG)

    def open(self, hosts: Sequence[str], *, sinkhole: bool = False) -> None:
        line, far_end = socket.socketpair()
        with self._lock, far_end, suppress(OSError):  # `shut` reports it
            self._line = line
            line.settimeout(ANSWER_SECONDS)
            self._gateway.serve(self._listener, far_end)
            far_end.close()
            line.sendall(json.dumps([self._registries, hosts, self._service, sinkhole]).encode() + b"\n")
            line.setblocking(False)

    def check(self) -> None:
        """If the gateway has died, refuse the box's connections, so that the step does not wait for it."""
        with self._lock:
            if not self._line:
                return
            try:
                self._line.recv(1)  # a live gateway says nothing before the step's end
            except BlockingIOError:
                return
            except OSError:
                pass
            self._listener.close()

    def shut(self) -> tuple[tuple[GatewayRow, ...], tuple[str, ...]]:
        """End the step's tunnels. Returns their rows, and any faults."""
        with self._lock:
            line, self._line = self._line, None
        assert line, "the door is not open"
        try:
            with line, line.makefile("rb") as answer:
                line.settimeout(ANSWER_SECONDS)
                line.shutdown(socket.SHUT_WR)
                return tuple(GatewayRow(**row) for row in json.load(answer)), ()
        except TimeoutError:
            self._gateway.process.kill()  # a stuck one would fail every later turn too
        except (OSError, ValueError):
            pass
        return (), (GONE,)

    def close(self) -> None:
        if self._line:
            self._line.close()
        self._listener.close()
        self.path.unlink(missing_ok=True)
