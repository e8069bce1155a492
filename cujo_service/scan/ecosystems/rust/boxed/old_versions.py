"""Fetches the version that each changed crate replaces, to compare it with. None of its code runs.

Its argument is a file that lists, for each crate, the folder of its probe, its name, the old version, and where to put
a link to that. What cannot be fetched is done without.
"""

from __future__ import annotations

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

from .probes import host_platform


def fetch(probe: Path, name: str, version: str) -> str | None:
    """Ask Cargo for the probe's dependencies with the old version in it, which keeps the project's sources."""
    folder = Path(shutil.copytree(probe, probe.with_name(f"{probe.name}-old"), dirs_exist_ok=True))
    manifest = (folder / "Cargo.toml").read_text()
    manifest, count = re.subn(
        r'(?m)^version = "=.*', lambda _: f"version = {json.dumps('=' + version.partition('+')[0])}", manifest
    )
    if not count:  # it comes from git or a folder
        return None
    (folder / "Cargo.toml").write_text(re.sub(r"(?m)^features = .*", "", manifest))
    options = ["--format-version=1", f"--filter-platform={host_platform()}", f"--manifest-path={folder}/Cargo.toml"]
    ended = subprocess.run(["cargo", "metadata", *options], capture_output=True, check=False)
    packages = [] if ended.returncode else json.loads(ended.stdout)["packages"]
    found = (row["manifest_path"] for row in packages if (row["name"], row["version"]) == (name, version))
    return next((str(Path(path).parent) for path in found), None)


def main() -> None:
    for probe, name, version, link in json.loads(Path(sys.argv[1]).read_text()):
        if not Path(link).exists() and (source := fetch(Path(probe), name, version)):
            Path(link).symlink_to(source)
