"""A change that adds hundreds of packages: with an empty cache, then in another repository that has the same ones."""

import sys
import tempfile
import time
from pathlib import Path

from bench.bumps import POLICY, scan
from bench.releases import Files, output, package_json, popular
from tests.repos import make_repo


def wheels(_folder: Path) -> Files:
    return {"requirements.txt": "\n".join(popular("pypi"))}


def npm_packages(folder: Path) -> Files:
    folder.mkdir()
    (folder / "package.json").write_text(package_json(dict.fromkeys(popular("npm")[::2], "latest")))
    output("npm", "install", "--package-lock-only", "--ignore-scripts", "--force", cwd=folder)
    return {path.name: path.read_text() for path in folder.iterdir()}


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for make in (wheels, npm_packages):
            if sys.argv[1:] and make.__name__ not in sys.argv[1:]:
                continue
            folder = Path(scratch, make.__name__)
            files = make(folder)
            for name in ("cold", "seen before"):
                repo = make_repo(folder / name, POLICY | {"README.md": name}, files)
                began = time.perf_counter()
                result = scan(repo, folder / "home")
                seconds = time.perf_counter() - began
                steps = [step for turn in result["turns"] for step in turn["steps"] if step["phase"] == "wake"]
                waking = f", {sum(step['seconds'] for step in steps):.0f} s of it waking" if name == "cold" else ""
                count = sum(each["examined"] for each in result["dependencies"])
                print(f"{count} {make.__name__}, {name}: {seconds:.1f} s{waking}; {result['verdict']}", flush=True)


if __name__ == "__main__":
    main()
