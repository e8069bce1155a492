"""How fast `cujo serve` accepts deliveries while GitHub is down, and whether it loses any to `kill -9`."""

import http.client
import json
import statistics
import tempfile
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from cujo_service.store.database import Database
from cujo_service.store.runs import list_runs
from tests.databases import running_postgres
from tests.service.harness import installed_app

DELIVERIES, CLIENTS, REPOSITORIES = 500, 10, 20


def payload(number: int) -> bytes:
    """Padded to the 30 KB of a real one."""
    repository = {"full_name": f"octo/parcel-{number % REPOSITORIES}", "default_branch": "main"}
    pull = {"number": number, "head": {"sha": f"{number:040x}", "ref": "pr"}, "base": {"ref": "main"}}
    unused = {f"link_{index}": "https://example.invalid/" + "x" * 40 for index in range(375)}
    event = {"action": "opened", "installation": {"id": 77}, "repository": repository, "pull_request": pull | unused}
    return json.dumps(event).encode()


def measure(name: str, **variables: str) -> None:
    with tempfile.TemporaryDirectory() as folder, installed_app(Path(folder), **variables) as app:
        app.github.down = True
        server = app.serve()

        def deliver(body: bytes) -> float:
            headers = {"X-GitHub-Event": "pull_request", "X-GitHub-Delivery": str(uuid.uuid4())}
            headers["X-Hub-Signature-256"] = app.github.sign(body)
            began = time.perf_counter()
            with closing(http.client.HTTPConnection(app.url.removeprefix("http://"), timeout=10)) as connection:
                connection.request("POST", "/webhook", body, headers)
                assert connection.getresponse().status == 202
            return time.perf_counter() - began

        bodies = [payload(number + 1) for number in range(DELIVERIES)]
        began = time.perf_counter()
        with ThreadPoolExecutor(CLIENTS) as clients:
            seconds = list(clients.map(deliver, bodies))
        rate = DELIVERIES / (time.perf_counter() - began)
        server.kill()
        app.serve()
        with closing(Database.open(app.settings())) as db:

            def all_became_runs() -> bool:
                time.sleep(1)
                with db.read() as session:
                    return len(list_runs(session, limit=None)) == DELIVERIES

            app.wait(all_became_runs)
    cuts = statistics.quantiles(seconds, n=100)
    print(
        f"{name}: {DELIVERIES} accepted from {CLIENTS} clients, {rate:.0f} a second; p50 {cuts[49] * 1000:.0f} ms, "
        f"p99 {cuts[98] * 1000:.0f} ms; each became a run after kill -9"
    )


if __name__ == "__main__":
    measure("SQLite")
    with running_postgres() as postgres:
        measure("PostgreSQL", CUJO_DATABASE_URL=postgres.new_database())
