"""Runs in a box: starts the application, asks for each URL, and writes one problem, or none, for each."""

import contextlib
import http.client
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from urllib.parse import urlsplit

SETTLE_SECONDS = 5  # how long a `boot` with no URLs has to stay up
REQUEST_SECONDS = 15
STARTING_UP = (502, 503)


def ask(url: str) -> int | str:
    """The status, or why there is none."""
    parts = urlsplit(url)
    try:
        connection = http.client.HTTPConnection(parts.netloc, timeout=REQUEST_SECONDS)
        with contextlib.closing(connection):
            connection.request("GET", url.removeprefix(f"http://{parts.netloc}") or "/")
            return connection.getresponse().status
    except (OSError, OverflowError, ValueError, http.client.HTTPException) as error:
        return f"no answer ({error})"


def check(url: str, server: "subprocess.Popen[bytes]", deadline: float) -> str:
    """A `boot` that exits with 0 may have left a daemon, so only a failure ends the wait."""
    while isinstance(answer := ask(url), str) or answer in STARTING_UP:
        if server.poll():
            return f"boot exited with {server.returncode}"
        if time.monotonic() > deadline:
            break
        time.sleep(0.1)
    if isinstance(answer, str):
        return answer
    return "" if answer < 400 else f"status {answer}"


def stays_up(server: "subprocess.Popen[bytes]") -> str:
    with contextlib.suppress(subprocess.TimeoutExpired):
        server.wait(SETTLE_SECONDS)
    return f"boot exited with {server.returncode}" if server.returncode else ""


def main(orders_file: str, answers_file: str) -> None:
    orders = json.loads(Path(orders_file).read_text())
    server = subprocess.Popen(["bash", "-ec", orders["boot"]], start_new_session=True)
    deadline = time.monotonic() + orders["patience"]
    problems = [check(url, server, deadline) for url in orders["urls"]] or [stays_up(server)]
    Path(answers_file).write_text(json.dumps(problems))
    with contextlib.suppress(ProcessLookupError):
        os.killpg(server.pid, signal.SIGTERM)


if __name__ == "__main__":
    main(*sys.argv[1:])
