"""Honest packages must not be blamed: scans the latest bumps of popular ones, ten to a change."""

import json
import subprocess
import sys
import tempfile
import uuid
from collections import Counter
from collections.abc import Sequence
from itertools import batched
from pathlib import Path
from typing import Any

from bench.first_scan import CUJO
from bench.projects import ENVIRONMENT
from bench.releases import BUMPS, popular
from tests.repos import make_repo

TOGETHER = 10
# Only the dependency turn is of interest, and a release's age says nothing of what it does.
POLICY = {".cujo.yml": 'install: "true"\ntest: "true"\n'}
VARIABLES = {"CUJO_SCAN_FRESH_DAYS": "0"}


def scan(repo: Path, home: Path, *options: str) -> Any:
    command = [CUJO, "scan", repo, "--base", "main", "--head", "pr", "--sandbox", "bubblewrap", "--json", *options]
    env = ENVIRONMENT | VARIABLES | {"CUJO_HOME": str(home)}
    return json.loads(subprocess.run(command, env=env, capture_output=True, check=False).stdout)


def measure(ecosystem: str, names: Sequence[str], folder: Path, counts: Counter[str]) -> list[str]:
    """Returns those that were not examined."""
    before, after = BUMPS[ecosystem](names)
    result = scan(make_repo(folder / uuid.uuid4().hex, before | POLICY, after), folder / "home")
    examined = {each["name"] for each in result["dependencies"] if each["examined"]}
    counts["bumps examined"] += len(examined.intersection(names))
    counts["that came with them"] += len(examined.difference(names))
    counts["changes"] += 1
    counts["of them out of time for waking"] += any("waking stops" in each["reason"] for each in result["not_checked"])
    loud = [each for each in result["findings"] if each["severity"] != "info"]
    counts.update(severity for severity, _ in {(each["severity"], each["package"]) for each in loud})
    for finding in loud:
        print(f"  {finding['severity']} {finding['rule']}: {finding['title']}", flush=True)
    return [name for name in names if name not in examined]


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for ecosystem in sys.argv[1:] or BUMPS:
            counts: Counter[str] = Counter()
            for names in batched(popular(ecosystem), TOGETHER):
                # Another of the ten may have brought in the newest release already.
                for name in measure(ecosystem, names, Path(scratch), counts):
                    if measure(ecosystem, [name], Path(scratch), counts):
                        print(f"  {name} has no bump that could be examined", flush=True)
            print(f"{ecosystem}: {', '.join(f'{count} {what}' for what, count in counts.items())}", flush=True)


if __name__ == "__main__":
    main()
