"""Asks `go` about packages, and builds programs that start one."""

from __future__ import annotations

import contextlib
import functools
import json
import os
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

# Go starts a package's files in order of name.
_LAST_FILE = "zzzz_ci.go"
_JOURNAL = "ci-originals.json"


def go(*arguments: str, **variables: str) -> subprocess.CompletedProcess[str]:
    # Go's index of the module cache would hide a file that is added there.
    env = {**os.environ, "GODEBUG": "goindex=0", **variables}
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


def build(target: str, program: str, *options: str) -> str:
    """Build a main package or file. Returns the compiler's errors, or nothing."""
    built = go("build", "-buildvcs=false", "-ldflags=-s -w", *options, "-o", program, target)
    return (built.stderr or "the compiler was stopped") if built.returncode else ""


def build_with(package: dict[str, Any], files: dict[Path, str], main: str, program: str) -> str:
    """Build a program of a package, with `files` added to it or put in place of its own. Returns errors, or nothing.

    `main` is a file of package main. It joins a command, and imports any other package. Its `init` comes last.
    """
    folder, target = Path(package["Dir"]), package["ImportPath"]
    if package["Name"] == "main":
        files = {**files, folder / _LAST_FILE: main}
    else:
        # From below the package's own folder, even an internal one may be imported.
        importer = folder / "ci_start" / "main.go"
        files = {**files, importer: f"{main}\nfunc main() {{}}\n"}
        # Of vendored packages, Go finds by import path only those that vendor/modules.txt lists.
        target = f"{target}/ci_start" if "Dir" in package.get("Module", {}) else str(importer)
    all_errors = f"-gcflags={package['ImportPath']}=-e"
    if folder.is_relative_to(_module_cache()):  # Go refuses an overlay there
        with _in_place(files):
            return build(target, program, all_errors)
    with tempfile.TemporaryDirectory() as scratch:
        copies = {str(path): f"{scratch}/{number}-{path.name}" for number, path in enumerate(files)}
        for path, source in files.items():
            Path(copies[str(path)]).write_text(source)
        Path(scratch, "overlay").write_text(json.dumps({"Replace": copies}))
        return build(target, program, all_errors, f"-overlay={scratch}/overlay")


@contextlib.contextmanager
def _in_place(files: dict[Path, str]) -> Iterator[None]:
    """Write these files for a while."""
    originals = {str(path): path.read_text() if path.exists() else None for path in files}
    (_module_cache() / _JOURNAL).write_text(json.dumps(originals))
    _write(files)
    try:
        yield
    finally:
        undo_edits()


def undo_edits() -> None:
    """Put the module cache back as it was, also after a build that was killed."""
    if (journal := _module_cache() / _JOURNAL).exists():
        _write({Path(path): source for path, source in json.loads(journal.read_text()).items()})
        journal.unlink()


@functools.cache
def _module_cache() -> Path:
    return Path(go("env", "GOMODCACHE").stdout.strip())


def _write(files: Mapping[Path, str | None]) -> None:
    for path, source in files.items():
        # The module cache is read-only.
        (path.parent if path.parent.exists() else path.parent.parent).chmod(0o755)
        path.unlink(missing_ok=True)
        if source is not None:
            path.parent.mkdir(exist_ok=True)
            path.write_text(source)
