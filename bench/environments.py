"""What a tool or a service from a warm store adds to a scan that runs nothing else."""

import os
import sys
import tempfile
from functools import partial
from pathlib import Path

from bench.first_scan import cujo
from bench.timing import medians
from tests.repos import make_repo

NOTHING = "nothing"
TOOLS = {"Python, Node and Go": "tools: {python: '3.13', node: '22', go: stable}"}
SERVICES = {name: f"services: [{name}]" for name in ("postgresql", "mysql", "redis", "mongodb")}


def measure(policies: dict[str, str], rounds: int, folder: Path) -> None:
    store = os.environ.get("CUJO_BOX_TOOL_STORE", str(folder / "tools"))
    scans = {}
    for name, policy in {NOTHING: "", **policies}.items():
        files = {".cujo.yml": f"test: 'true'\n{policy}\n"}
        repo = make_repo(Path(tempfile.mkdtemp(dir=folder)), files, {"NOTES.md": "A note.\n"})
        options = ("--base", "main", "--head", "pr", "--sandbox", "bubblewrap", "--no-cache")
        scans[name] = partial(cujo, "scan", repo, *options, CUJO_HOME=str(folder / "home"), CUJO_BOX_TOOL_STORE=store)
        scans[name]()
    seconds = medians(scans, rounds)
    for name in policies:
        print(f"{name}: adds {seconds[name] - seconds[NOTHING]:.2f} s to {seconds[NOTHING]:.2f} s", flush=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for policies, rounds in ((TOOLS, 15), (SERVICES, 5)):
            if chosen := {name: each for name, each in policies.items() if name in (sys.argv[1:] or policies)}:
                measure(chosen, rounds, Path(scratch))


if __name__ == "__main__":
    main()
