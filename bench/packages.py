"""An update of a lock file of popular packages: with an empty cache, then in another repository that has the same ones.

python -m bench.packages [ECOSYSTEM...]
"""

import sys
import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path

from bench.bumps import POLICY, scan
from bench.releases import UV, Files, output, package_json, popular
from tests.repos import make_repo

AGE = timedelta(days=365)  # of base's lock file


def pypi_lock(names: Sequence[str], moment: datetime) -> Files:
    options = ("--no-build", "--no-annotate", "--no-header", "--exclude-newer", f"{moment:%FT%TZ}")
    return {"requirements.txt": output(UV, "pip", "compile", "-", *options, stdin="\n".join(names))}


def npm_lock(names: Sequence[str], moment: datetime) -> Files:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "package.json").write_text(package_json(dict.fromkeys(names, "*")))
        options = ("--package-lock-only", "--ignore-scripts", "--force", f"--before={moment:%FT%TZ}")
        output("npm", "install", *options, cwd=folder)
        return {path.name: path.read_text() for path in folder.iterdir()}


# How many of the popular packages a project needs for about 30 and 200 to change.
PROJECTS = {"pypi": (pypi_lock, (18, 200)), "npm": (npm_lock, (10, 85))}


def timed_scan(title: str, repo: Path, home: Path) -> bool:
    """Print where a scan's time went, and return whether its waking was cut short."""
    began = time.perf_counter()
    result = scan(repo, home)
    seconds = time.perf_counter() - began
    phases: Counter[str] = Counter()
    for turn in (turn for turn in result["turns"] if "dependencies" in turn["name"] and not turn["cached"]):
        for step in turn["steps"]:
            phases[f"{step['phase']} on {turn['side']}"] += round(step["seconds"], 1)
    woken = Counter(package["woken"] for package in result["dependencies"])
    print(f"{woken.total()} {title}: {seconds:.1f} s; {result['verdict']}")
    print(f"  woken: {dict(woken)}\n  seconds: {[(each, round(phases[each])) for each in phases]}", flush=True)
    return any("waking stops" in row["reason"] for row in result["not_checked"])


def measure(ecosystem: str, before: Files, after: Files) -> None:
    with tempfile.TemporaryDirectory() as scratch:

        def scan_new_repository(name: str) -> bool:
            repo = make_repo(Path(scratch, name), POLICY | before | {"README.md": name}, after)
            return timed_scan(f"{ecosystem} packages, {name}", repo, Path(scratch, "home"))

        if scan_new_repository("cold"):
            scan_new_repository("carried on")
        scan_new_repository("seen before")


def main() -> None:
    now = datetime.now(UTC)
    for ecosystem in sys.argv[1:] or PROJECTS:
        lock, sizes = PROJECTS[ecosystem]
        for size in sizes:
            names = popular(ecosystem)[:size]
            measure(ecosystem, lock(names, now - AGE), lock(names, now))


if __name__ == "__main__":
    main()
