"""A whole scan, while something under it fails. It answers, and never with `pass`."""

import json
import os
import secrets
import signal
import socket
import socketserver
import threading
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress

import pytest

from tests.repos import SH_GUARD, UNITTEST_PROJECT, make_repo
from tests.sandbox.helpers import SAME_HOST, cujo, eventually, processes_with


class EngineRelay(socketserver.ThreadingUnixStreamServer):
    """Passes bytes to the real engine, which other tests are using, until it is cut as a dying engine would be."""

    daemon_threads = True

    def __init__(self, path):
        super().__init__(str(path), None)
        self.connections = []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def finish_request(self, client, _):
        with socket.socket(socket.AF_UNIX) as engine:
            engine.connect(os.environ["DOCKER_HOST"].removeprefix("unix://"))
            self.connections += [client, engine]
            threading.Thread(target=self.copy, args=(client, engine), daemon=True).start()
            self.copy(engine, client)

    def copy(self, source, sink):
        with suppress(OSError):
            while data := source.recv(2**16):
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)

    def cut(self):
        self.shutdown()
        self.server_close()
        for connection in self.connections:
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)


@pytest.fixture
def paused(tmp_path):
    """A repository whose install waits until its `sleep` is ended, and a way to list those of both boxes."""
    marker = f"600.{secrets.randbelow(10**12)}"
    policy = {"install": f"{SH_GUARD}; sleep $((599 + 1)){marker[3:]} || true", "test": "python3 -m unittest"}
    repo = make_repo(tmp_path / "repo", UNITTEST_PROJECT | {".cujo.yml": json.dumps(policy)}, {"README.md": "New.\n"})
    return repo, lambda: processes_with(marker)


def test_the_gateway_dies(scanner, scan_repo, paused):
    repo, sleepers = paused
    with ThreadPoolExecutor(1) as pool:
        scan = pool.submit(scan_repo, repo)
        eventually(lambda: len(sleepers()) == 2)
        scanner.sandbox.gateway.process.kill()
        while not scan.done():
            for pid in sleepers():
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGTERM)
            wait([scan], 0.1)
    assert scan.result().verdict == "inconclusive"
    assert "gateway died" in scan.result().model_dump_json()


def test_the_engine_dies(docker_sandbox, paused, tmp_path):
    repo, sleepers = paused
    relay = EngineRelay(tmp_path / "engine")
    command = ("scan", repo, "--base", "main", "--head", "pr", "--sandbox", "docker", "--json")
    with ThreadPoolExecutor(1) as pool:
        scan = pool.submit(cujo, *command, home=tmp_path / "home", DOCKER_HOST=f"unix://{tmp_path}/engine")
        eventually(lambda: len(sleepers()) == 2)
        relay.cut()
    assert scan.result().returncode == 3
    assert "the box died, or its engine did" in scan.result().stdout
    eventually(lambda: not sleepers())


@pytest.mark.sandbox
@pytest.mark.parametrize("full", ["home", "tmp"])
def test_the_hosts_disk_is_full(tmp_path, full):
    repo = make_repo(tmp_path / "repo", UNITTEST_PROJECT, {"noise.bin": os.urandom(2**18)})
    for name in ("home", "tmp"):
        (tmp_path / name).mkdir()
    within = [*SAME_HOST, "--size", "65536", "--tmpfs", tmp_path / full]
    command = ("scan", repo, "--base", "main", "--head", "pr", "--sandbox", "bubblewrap")
    result = cujo(*command, home=tmp_path / "home", within=within, TMPDIR=str(tmp_path / "tmp"))
    assert result.returncode == 2, result.stderr
    assert "No space left" in result.stderr or "disk is full" in result.stderr
    assert "Traceback" not in result.stderr
