"""Honest packages must not be blamed: scans the latest bumps of popular ones, or adds them, ten to a change."""

import argparse
import json
import subprocess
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


def measure(ecosystem: str, names: Sequence[str], folder: Path, counts: Counter[str], as_additions: bool) -> list[str]:
    """Returns those that were not examined."""
    before, after = BUMPS[ecosystem](names)
    result = scan(
        make_repo(folder / uuid.uuid4().hex, POLICY if as_additions else before | POLICY, after), folder / "home"
    )
    examined = {each["name"] for each in result["dependencies"] if each["examined"]}
    counts["additions examined" if as_additions else "bumps examined"] += len(examined.intersection(names))
    counts["that came with them"] += len(examined.difference(names))
    counts.update(f"woken: {package['woken']}" for package in result["dependencies"])
    counts["changes"] += 1
    counts["of them out of time for waking"] += any("waking stops" in each["reason"] for each in result["not_checked"])
    loud = [each for each in result["findings"] if each["severity"] != "info"]
    counts.update(severity for severity, _ in {(each["severity"], each["package"]) for each in loud})
    for finding in loud:
        print(f"  {finding['severity']} {finding['rule']}: {finding['title']}", flush=True)
    return [name for name in names if name not in examined]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ecosystems", nargs="*", default=list(BUMPS))
    parser.add_argument("--additions", action="store_true", help="scan each newest release as a new dependency")
    parser.add_argument("--only", nargs="+", metavar="NAME", help="these packages, in place of the popular ones")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for ecosystem in options.ecosystems:
            counts: Counter[str] = Counter()
            for names in batched(options.only or popular(ecosystem), TOGETHER):
                # Another of the ten may have brought in the newest release already.
                for name in measure(ecosystem, names, Path(scratch), counts, options.additions):
                    if measure(ecosystem, [name], Path(scratch), counts, options.additions):
                        print(f"  {name} could not be examined", flush=True)
            print(f"{ecosystem}: {', '.join(f'{count} {what}' for what, count in counts.items())}", flush=True)


if __name__ == "__main__":
    main()
