"""A first scan of a Go or Rust project, against a bare cold build and test of both sides at once.

python -m bench.compiled CLONE COMMAND
"""

import sys
import tempfile
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bench.bumps import scan
from bench.timing import medians
from cujo_sandbox.options import Options
from cujo_sandbox.sandbox import Sandbox
from cujo_sandbox.steps import Step
from cujo_sandbox.tools.tool import Tool
from cujo_service.scan.planning.shells import layered
from cujo_service.scan.repository.commits import Repository
from cujo_service.settings import load_settings
from tests.repos import commit, git

ROUNDS = 2


def main(clone: str, command: str) -> None:
    options = Options(tool_store=load_settings().box.tool_store)
    with tempfile.TemporaryDirectory() as scratch, Sandbox.open("bubblewrap", options) as sandbox:
        folder = Path(scratch)
        repo = folder / "repo"
        git(folder, "clone", "--quiet", Path(clone).resolve(), repo)
        git(repo, "branch", "--force", "pr")
        git(repo, "switch", "pr")
        git(repo, "branch", "--force", "main")
        code = Repository(repo).pack(commit(repo, {"NOTES.md": "A note.\n"}), folder / "pack")
        tools: dict[str, Tool] = {}

        def first_scan() -> None:
            result = scan(repo, folder / uuid.uuid4().hex)
            assert result["verdict"] == "pass", result["findings"]
            for name, version in result["environment"]["tools"].items():
                own = [tool for tool in sandbox.tools.at_hand(name) if tool.version == version]
                tools[name] = own[0] if own else sandbox.tools.get(name, version)

        # A stranger's code runs only in a box. This one has no kernel witness.
        def one_side() -> None:
            path = ":".join([*(each for tool in tools.values() for each in tool.path), "${PATH}"])
            env = layered(*(tool.variables for tool in tools.values()), {"PATH": path})
            with sandbox.turn(code, run_id="bench", tools=list(tools.values())) as turn:
                report = turn.run(Step("bare", command, 900, env=env, kernel_witness=False))
                assert report.ok, report.output

        def bare() -> None:
            with ThreadPoolExecutor(2) as pool:
                for side in [pool.submit(one_side), pool.submit(one_side)]:
                    side.result()

        scanned, usual = medians({"scan": first_scan, "bare": bare}, ROUNDS).values()
    print(f"bare: {usual:.1f} s; scan: {scanned:.1f} s, {scanned / usual:.2f}x")


if __name__ == "__main__":
    main(*sys.argv[1:])
