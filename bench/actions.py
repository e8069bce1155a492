"""Honest actions must not be blamed: serves clones from the stand-in for GitHub, and scans each one's latest update."""

import argparse
import json
import re
import subprocess
import tempfile
import uuid
from collections import Counter
from collections.abc import Mapping
from itertools import batched
from pathlib import Path
from typing import Any

from bench.bumps import POLICY, VARIABLES
from bench.first_scan import CUJO
from bench.projects import ENVIRONMENT
from tests.repos import git, make_repo
from tests.standins.github import GitHub

TOGETHER = 5
# Each action's usual `with`, by its name.
INPUTS = json.loads((Path(__file__).parent / "popular/actions.json").read_text())


def serve(github: GitHub, clone: Path, folder: Path) -> tuple[str, list[tuple[str, str]]]:
    """Serve a clone, and return its name and its last two releases, each a commit and a tag."""
    name, served = clone.name.replace("+", "/").lower(), folder / clone.name
    git(folder, "clone", "--quiet", "--bare", "--shared", str(clone), str(served / ".git"))
    git(served, "config", "uploadpack.allowFilter", "true")
    github.add_repository(name, served, private=False)
    tags = [tag for tag in git(served, "tag", "--sort=version:refname").split() if re.fullmatch(r"v\d+\.\d+\.\d+", tag)]
    releases = {git(served, "rev-parse", f"{tag}^{{commit}}"): tag for tag in tags[-4:]}
    return name, list(releases.items())[-2:]


def workflow(releases: Mapping[str, tuple[str, str]]) -> dict[str, str]:
    jobs = (
        f"  job{number}:\n    runs-on: ubuntu-latest\n    steps:\n"
        f"      - uses: {name}@{commit} # {tag}\n        with: {json.dumps(INPUTS.get(name, {}))}\n"
        for number, (name, (commit, tag)) in enumerate(releases.items())
    )
    return {".github/workflows/ci.yml": f"on: push\njobs:\n{''.join(jobs)}"}


def scan(github: GitHub, repo: Path, home: Path) -> Any:
    command = [CUJO, "scan", repo, "--base", "main", "--head", "pr", "--sandbox", "bubblewrap", "--json"]
    env = ENVIRONMENT | VARIABLES | {"CUJO_HOME": str(home), "CUJO_GITHUB_API_URL": github.api_url}
    return json.loads(subprocess.run(command, env=env, capture_output=True, check=False).stdout)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", type=Path, help="a folder of clones with their tags, each named OWNER+NAME")
    parser.add_argument("--results", type=Path, help="a folder in which to keep each scan's JSON")
    options = parser.parse_args()
    counts = Counter({"critical": 0, "warn": 0})
    with tempfile.TemporaryDirectory() as scratch, GitHub(folder := Path(scratch)) as github:
        actions = [serve(github, clone, folder) for clone in sorted(options.clones.absolute().iterdir())]
        for number, batch in enumerate(batched(actions, TOGETHER)):
            before, after = (workflow({name: releases[side] for name, releases in batch}) for side in (0, 1))
            result = scan(github, make_repo(folder / uuid.uuid4().hex, POLICY | before, after), folder / "home")
            if options.results:
                (options.results / f"{number}.json").write_text(json.dumps(result))
            rows = {row["name"]: row for row in result["dependencies"]}
            for name, ((_, old), (_, new)) in batch:
                print(f"{name} {old} to {new}: woken {rows[name]['woken']}", flush=True)
                counts[f"woken {rows[name]['woken']}"] += 1
            for finding in (finding for finding in result["findings"] if finding["severity"] != "info"):
                print(f"  {finding['severity']} {finding['rule']}: {finding['title']}", flush=True)
                counts[finding["severity"]] += 1
    print(f"{len(actions)} updates: {', '.join(f'{count} {what}' for what, count in counts.items())}")


if __name__ == "__main__":
    main()
