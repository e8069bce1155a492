"""Whole commands: `cujo --help`, and a scan of a docs-only change to Jinja against a bare clone, install and test."""

import subprocess
import sys
import tempfile
import uuid
from functools import partial
from pathlib import Path

from bench.projects import ENVIRONMENT, JINJA, bare
from bench.timing import KINDS, medians
from tests.repos import commit, git

ROUNDS = 9
CUJO = Path(sys.executable).with_name("cujo")


def cujo(*args: object, **variables: str) -> None:
    subprocess.run([CUJO, *map(str, args)], env=ENVIRONMENT | variables, capture_output=True, check=True)


def main() -> None:
    print(f"cujo --help: {medians({'help': partial(cujo, '--help')}, 21)['help'] * 1000:.0f} ms")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        repo = JINJA.repository(folder)
        git(repo, "switch", "pr")
        first, second = git(repo, "rev-parse", "pr"), commit(repo, {"NOTES.md": "A longer note.\n"})
        homes: list[str] = []

        def without_cujo(*python: str) -> None:
            name, install = uuid.uuid4().hex, JINJA.install(*python)
            assert bare(f"git clone -q {repo} {name} && cd {name} && {install} && {JINJA.test}", folder) == 0

        def scan(kind: str, head: str) -> None:
            if head == first:
                homes.append(f"{folder}/{uuid.uuid4().hex}")
            cujo("scan", repo, "--base", "main", "--head", head, "--sandbox", kind, CUJO_HOME=homes[-1])

        pushes = {"first scan": first, "next push": second}
        scans = {f"{name}, {kind}": partial(scan, kind, head) for kind in KINDS for name, head in pushes.items()}
        bares = {"bare": without_cujo, "bare, on the system's Python": partial(without_cujo, "/usr/bin/python3")}
        seconds = medians({**bares, **scans}, ROUNDS)
    own, system = (seconds[name] for name in bares)
    for name, each in seconds.items():
        print(f"{name}: {each:.2f} s, {each / own:.2f}x; {each / system:.2f}x the system's Python")


if __name__ == "__main__":
    main()
