"""The memory of `cujo serve` over many scans, and throughput on PostgreSQL by the number of workers.

python -m bench.service [SCANS]
"""

import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from tests.databases import running_postgres
from tests.repos import BROKEN_ROUNDING
from tests.service.harness import App, installed_app
from tests.service.samples import DOCS_ONLY

REPOSITORIES = 4
BATCH = 20


def megabytes(pid: int) -> float:
    """Resident, with every process below it: between scans, that is the gateway."""
    total = 0.0
    with suppress(FileNotFoundError, ProcessLookupError):
        total += int(Path(f"/proc/{pid}/status").read_text().partition("VmRSS:")[2].partition("kB")[0] or 0) / 1024
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            total += sum(megabytes(int(child)) for child in children.read_text().split())
    return total


def scan_batch(app: App) -> float:
    """One pull request in four is blocked, and gets a review. Returns seconds."""
    while len(app.github.repositories) < REPOSITORIES:
        app.repository()
    repositories = list(app.github.repositories.values())
    branches = []
    for number in range(BATCH):
        repository, branch = repositories[number % REPOSITORIES], f"pr-{next(app.github.ids)}"
        repository.commit(branch, (DOCS_ONLY if number % 4 else BROKEN_ROUNDING) | {"BRANCH": branch})
        branches.append((repository, branch))
    began = time.perf_counter()
    pulls = [repository.open_pull(branch) for repository, branch in branches]
    outcomes = [app.concluded(pull)["conclusion"] for pull in pulls]
    app.settle()
    assert outcomes == ["success" if number % 4 else "failure" for number in range(BATCH)], outcomes
    return time.perf_counter() - began


def memory(scans: int) -> None:
    """One scan in ten runs tests, is blocked and gets a review. The others change a repository that has only docs."""
    with tempfile.TemporaryDirectory() as folder, installed_app(Path(folder)) as app:
        pid = app.serve().popen.pid
        code, docs = app.repository(BROKEN_ROUNDING), app.repository(DOCS_ONLY, base={"README.md": "Parcels.\n"})
        pulls = [(docs if number % 10 else code).open_pull() for number in range(BATCH)]
        for done in range(BATCH, scans + 1, BATCH):
            app.settle()
            blocked = [pull.checks[-1]["conclusion"] == "failure" for pull in pulls]
            assert blocked == [number % 10 == 0 for number in range(BATCH)], app.logs()
            if done == BATCH or done % 100 == 0:
                print(f"cujo serve with its gateway, after {done} scans: {megabytes(pid):.0f} MB", flush=True)
            for pull in pulls:
                pull.push({"README.md": f"Pull request {pull.number}, after {done} scans.\n"})


def throughput() -> None:
    """Each worker runs one scan at a time, so that a small machine has a core left for the second."""
    with tempfile.TemporaryDirectory() as folder, running_postgres() as postgres:
        variables = {"CUJO_DATABASE_URL": postgres.new_database(), "CUJO_QUEUE_SCANS_PER_WORKER": "1"}
        with installed_app(Path(folder), **variables) as app:
            app.serve("--no-worker")
            rates = []
            for workers in (1, 2):
                app.worker()
                time.sleep(5)
                rates.append(60 * BATCH / scan_batch(app))
                print(f"workers on PostgreSQL: {workers}, {rates[-1]:.0f} scans a minute, {rates[-1] / rates[0]:.2f}x")


if __name__ == "__main__":
    memory(int(sys.argv[1]) if sys.argv[1:] else 200)
    throughput()
