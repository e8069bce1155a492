"""Honest packages that download, compile or call home must not hold up a merge: adds each to a small project.

Arguments narrow it to those names.
"""

import json
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from bench.bumps import scan
from tests.repos import UNITTEST_PROJECT, make_repo

NODE_TEST = {"test/a.test.js": "require('node:test')('adds', () => {});\n"}


def packages() -> Iterator[tuple[str, str]]:
    for line in (Path(__file__).parent / "popular" / "downloaders.txt").read_text().splitlines():
        ecosystem, names = line.split(":")
        yield from ((ecosystem, name) for name in names.split())


def addition(ecosystem: str, name: str) -> tuple[dict[str, str], dict[str, str]]:
    """Returns base's files, and those that head changes."""
    if ecosystem == "pypi":
        return UNITTEST_PROJECT | {"requirements.txt": ""}, {"requirements.txt": f"{name}\n"}
    manifest = {"name": "shop", "version": "1.0.0", "scripts": {"test": "node --test"}}
    added = manifest | {"dependencies": {name: "*"}}
    return NODE_TEST | {"package.json": json.dumps(manifest)}, {"package.json": json.dumps(added)}


def main() -> None:
    verdicts: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        for number, (ecosystem, name) in enumerate(packages()):
            if sys.argv[1:] and name not in sys.argv[1:]:
                continue
            result = scan(make_repo(Path(scratch, str(number)), *addition(ecosystem, name)), Path(scratch, "home"))
            verdicts[result["verdict"]] += 1
            print(f"{ecosystem} {name}: {result['verdict']}", flush=True)
            for finding in result["findings"]:
                if finding["severity"] != "info":
                    print(f"  {finding['severity']} {finding['rule']}: {finding['title']}", flush=True)
    print(f"{verdicts.total()} packages: {', '.join(f'{count} {verdict}' for verdict, count in verdicts.items())}")


if __name__ == "__main__":
    main()
