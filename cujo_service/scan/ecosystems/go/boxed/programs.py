"""Asks `go` about packages, and builds programs that start one."""

from __future__ import annotations

import contextlib
import json
import os
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

# Go compiles a package's files in order of name, so the `init` of this one comes after the package's own.
ADDED_FILE = "zzzz_ci.go"
_IMPORTER = "package main\n\nimport _ {path}\n\nfunc main() {{}}\n"


def go(*arguments: str) -> subprocess.CompletedProcess[str]:
    # Go's index of the module cache would hide a file that is added there.
    env = {**os.environ, "GODEBUG": "goindex=0"}
    return subprocess.run(["go", *arguments], env=env, capture_output=True, text=True, errors="replace", check=False)


def json_objects(text: str) -> list[dict[str, Any]]:
    """Parse what `go list -json` prints: objects, one after the other."""
    decoder, found, position = json.JSONDecoder(), [], 0
    while (position := text.find("{", position)) >= 0:
        fields, position = decoder.raw_decode(text, position)
        found.append(fields)
    return found


def list_packages(*patterns: str) -> list[dict[str, Any]]:
    return json_objects(go("list", "-e", "-json", *patterns).stdout)


def errors_of(package: dict[str, Any]) -> list[str]:
    return [error["Err"] for error in (package.get("Error"), *package.get("DepsErrors", ())) if error]


def can_be_built(package: dict[str, Any]) -> bool:
    return not package.get("Incomplete") and bool(package.get("GoFiles") or package.get("CgoFiles"))


def build(target: str, program: str) -> str:
    """Build a main package or file. Returns the compiler's errors, or nothing."""
    built = go("build", "-buildvcs=false", "-ldflags=-s -w", "-o", program, target)
    return (built.stderr or "the compiler was stopped") if built.returncode else ""


def build_with(package: dict[str, Any], source: str, program: str) -> str:
    """Build a program that starts a package to which a file with `source` is added. Returns errors, or nothing."""
    folder = Path(package["Dir"])
    with _added(folder / ADDED_FILE, source):
        if package["Name"] == "main":
            return build(package["ImportPath"], program)
        # From below the package's own folder, even an internal one may be imported.
        importer = folder / "ci_start" / "main.go"
        with _added(importer, _IMPORTER.format(path=json.dumps(package["ImportPath"]))):
            # Of vendored packages, Go finds by import path only those that vendor/modules.txt lists.
            is_vendored = "Dir" not in package.get("Module", {})
            return build(str(importer) if is_vendored else f"{package['ImportPath']}/ci_start", program)


@contextlib.contextmanager
def _added(path: Path, source: str) -> Iterator[None]:
    is_new_folder = not path.parent.exists()
    path.parent.mkdir(exist_ok=True)
    path.parent.chmod(0o755)  # the module cache is read-only
    path.write_text(source)
    try:
        yield
    finally:
        path.unlink()
        if is_new_folder:
            path.parent.rmdir()
