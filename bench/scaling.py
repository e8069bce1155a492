"""The time and peak memory of `cujo scan` as the files, tests, packages, history or events grow tenfold."""

import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from bench.first_scan import CUJO
from bench.projects import ENVIRONMENT
from bench.timing import KINDS
from tests.repos import PY_GUARD, UNITTEST_PROJECT, git, make_repo
from tests.scan.ecosystems.python.support import wheel

ROUNDS = 3


def files(repo: Path, count: int) -> None:
    make_repo(repo, UNITTEST_PROJECT, {f"data/{number % 100}/{number}.txt": str(number) for number in range(count)})


def tests(repo: Path, count: int) -> None:
    suite = f"import unittest\nclass Many(unittest.TestCase): pass\nfor n in range({count}):\n"
    make_repo(
        repo, UNITTEST_PROJECT | {"tests/test_many.py": f"{suite} setattr(Many, f'test_{{n}}', lambda _: None)\n"}
    )


def packages(repo: Path, count: int) -> None:
    names = [f"quiet{number}" for number in range(count)]
    wheels = {path: content for name in names for path, content in wheel(name).items()}
    make_repo(repo, UNITTEST_PROJECT, {"requirements.txt": "\n".join(["--no-index -f vendor", *names]), **wheels})


def history(repo: Path, count: int) -> None:
    make_repo(repo, UNITTEST_PROJECT)
    entry = "commit refs/heads/pr\ncommitter T <t@example.invalid> 1 +0000\ndata 0\n{}M 644 inline n\ndata 8\n{:08}\n"
    commits = "".join(entry.format("" if number else "from refs/heads/main\n", number) for number in range(count))
    subprocess.run(["git", "fast-import", "--quiet", "--force"], cwd=repo, input=commits, text=True, check=True)
    git(repo, "reset", "--hard", "pr^")


def events(repo: Path, count: int) -> None:
    flood = f"{PY_GUARD}\nfor n in range({count}): open(f'/tmp/{{n}}', 'w').close()\n"
    make_repo(repo, UNITTEST_PROJECT, {"tests/__init__.py": flood})


SHAPES: dict[Callable[[Path, int], None], int] = {
    files: 5_000,
    tests: 5_000,
    packages: 20,
    history: 5_000,
    events: 10_000,
}


def scan(repo: Path, kind: str) -> tuple[float, float]:
    """Seconds, and the megabytes of the largest process that the command waited for."""
    command = [CUJO, "scan", repo, "--base", "main", "--head", "pr", "--no-cache", "--json", "--sandbox", kind]
    quiet = subprocess.DEVNULL
    began = time.perf_counter()
    with subprocess.Popen(command, env=ENVIRONMENT | {"CUJO_HOME": f"{repo}.home"}, stdout=quiet, stderr=quiet) as run:
        _, status, usage = os.wait4(run.pid, 0)
    assert status == 0
    return time.perf_counter() - began, usage.ru_maxrss / 1024


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for shape, count in SHAPES.items():
            repos = [Path(scratch, f"{shape.__name__}{size}") for size in (count, 10 * count)]
            for repo, size in zip(repos, (count, 10 * count), strict=True):
                shape(repo, size)
            for kind in KINDS:
                rounds = [[*scan(repos[0], kind), *scan(repos[1], kind)] for _ in range(ROUNDS)]
                seconds, memory, more_seconds, more_memory = map(statistics.median, zip(*rounds, strict=True))
                print(
                    f"{count:,} to {10 * count:,} {shape.__name__}, {kind}: "
                    f"{seconds:.1f} to {more_seconds:.1f} s ({more_seconds / seconds:.1f}x), "
                    f"{memory:.0f} to {more_memory:.0f} MB ({more_memory / memory:.1f}x)",
                    flush=True,
                )


if __name__ == "__main__":
    main()
