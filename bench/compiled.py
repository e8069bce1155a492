"""A first scan of a Go, Rust or Java project, against a bare cold build and test of both sides at once.

python -m bench.compiled CLONE COMMAND
"""

import sys
import tempfile
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from bench.bare_box import bare_box, open_sandbox, tools_named
from bench.bumps import scan
from bench.projects import clone_with_branches
from bench.timing import medians, steps_of
from cujo_service.scan.repository.commits import Repository
from tests.repos import commit

ROUNDS = 2


def main(clone: str, command: str) -> None:
    with tempfile.TemporaryDirectory() as scratch, open_sandbox() as sandbox:
        folder = Path(scratch)
        repo = clone_with_branches(clone, folder / "repo")
        code = Repository(repo).pack(commit(repo, {"NOTES.md": "A note.\n"}), folder / "pack")
        results: list[Any] = []

        def first_scan() -> None:
            results.append(scan(repo, folder / uuid.uuid4().hex))
            assert results[-1]["verdict"] == "pass", results[-1]["findings"]

        def one_side() -> None:
            with bare_box(sandbox, code, tools_named(sandbox, results[-1]["environment"]["tools"])) as run:
                run(command)

        def bare() -> None:
            with ThreadPoolExecutor(2) as pool:
                for side in [pool.submit(one_side), pool.submit(one_side)]:
                    side.result()

        scanned, usual = medians({"scan": first_scan, "bare": bare}, ROUNDS).values()
    print(f"bare: {usual:.1f} s; scan: {scanned:.1f} s, {scanned / usual:.2f}x\n  {steps_of(results[-1])}")


if __name__ == "__main__":
    main(*sys.argv[1:])
