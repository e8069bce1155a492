"""A further push to a project with many npm packages, against a bare clone, install and test with a warm npm cache.

python -m bench.next_push CLONE
"""

import sys
import tempfile
import uuid
from pathlib import Path

from bench.first_scan import cujo
from bench.timing import medians
from cujo_sandbox.options import Options
from cujo_sandbox.sandbox import Sandbox
from cujo_sandbox.steps import Step
from cujo_service.scan.repository.commits import Repository
from tests.repos import commit, git

ROUNDS = 3


def main(clone: str) -> None:
    with tempfile.TemporaryDirectory() as scratch, Sandbox.open("bubblewrap", Options()) as sandbox:
        folder = Path(scratch)
        git(folder, "clone", "--quiet", Path(clone).resolve(), "repo")
        repository = Repository(folder / "repo")
        base = repository.commit("HEAD")

        def push() -> None:
            head = commit(repository.path, {"NOTES.md": uuid.uuid4().hex})
            options = ("--base", base, "--head", head, "--sandbox", "bubblewrap")
            cujo("scan", repository.path, *options, CUJO_HOME=f"{folder}/home")

        # A stranger's code runs only in a box. This one lasts, so npm's cache does, and it has no kernel witness.
        with sandbox.turn(repository.pack(base, folder / "pack"), run_id="bench") as turn:

            def bare() -> None:
                command = "git clone -q . ~/copy && cd ~/copy && npm install --prefer-offline && npm test"
                report = turn.run(Step("bare", command, 900, env={"NODE_OPTIONS": ""}, kernel_witness=False))
                assert report.ok, report.output
                seconds.append(report.seconds)
                turn.run(Step("tidy", "rm -rf ~/copy", 60))

            seconds: list[float] = []
            push()
            bare()
            scanned = medians({"bare": bare, "next push": push}, ROUNDS)["next push"]
    usual = sorted(seconds[1:])[ROUNDS // 2]
    print(f"bare: {usual:.1f} s; next push: {scanned:.1f} s, {scanned / usual:.2f}x")


if __name__ == "__main__":
    main(*sys.argv[1:])
