"""A further push to a project, against a bare clone, install and test with warm caches.

python -m bench.next_push CLONE COMMAND [SET_UP]

COMMAND installs and tests. SET_UP runs once before it, as to install pnpm.
"""

import statistics
import sys
import tempfile
import time
import uuid
from pathlib import Path
from typing import Any

from bench.bare_box import bare_box, open_sandbox, tools_named
from bench.bumps import scan
from bench.projects import clone_with_branches
from bench.timing import steps_of
from cujo_service.scan.repository.commits import Repository
from tests.repos import commit

ROUNDS = 3


def main(clone: str, command: str, set_up: str = "true") -> None:
    with tempfile.TemporaryDirectory() as scratch, open_sandbox() as sandbox:
        folder = Path(scratch)
        repo = clone_with_branches(clone, folder / "repo")
        repository = Repository(repo)
        code = repository.pack(repository.commit("main"), folder / "pack")

        def push() -> tuple[float, Any]:
            commit(repo, {"NOTES.md": uuid.uuid4().hex})
            began = time.perf_counter()
            result = scan(repo, folder / "home")
            assert result["tests"]["head"]["passed"], result["findings"]
            return time.perf_counter() - began, result

        _, first = push()
        # This box lasts, and so do its caches.
        with bare_box(sandbox, code, tools_named(sandbox, first["environment"]["tools"])) as run:

            def bare() -> float:
                seconds = run(f"git clone -q . ~/copy && cd ~/copy && {command}")
                run("rm -rf ~/copy")
                return seconds

            run(set_up)
            bare()
            rounds = [(bare(), *push()) for _ in range(ROUNDS)]
    bare_times, scan_times, results = zip(*rounds, strict=True)
    usual, scanned = statistics.median(bare_times), statistics.median(scan_times)
    print(f"bare: {usual:.1f} s; next push: {scanned:.1f} s, {scanned / usual:.2f}x\n  {steps_of(results[-1])}")


if __name__ == "__main__":
    main(*sys.argv[1:])
