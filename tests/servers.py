"""Starts a real server on loopback for a test."""

import socket
import subprocess
from contextlib import contextmanager

from tests.sandbox.helpers import eventually


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def serving(port, *command):
    def is_up():
        assert process.poll() is None
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        try:
            eventually(is_up)
            yield f"127.0.0.1:{port}"
        finally:
            process.kill()
