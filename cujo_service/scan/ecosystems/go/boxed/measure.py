"""Measures which lines of some Go files the tests run, with `go test -coverprofile`. Usage: measure REQUEST."""

from __future__ import annotations

import os
import re
import subprocess
import sys
from collections import defaultdict
from typing import Any

from ...boxed.replays import Measurement, RecordedRun
from .programs import json_objects

_BLOCK = re.compile(r"^(.+):(\d+)\.\d+,(\d+)\.\d+ \d+ (\d+)$", re.MULTILINE)
_POSITION = re.compile(r"^\t\t(\d+), (\d+), 0x[0-9a-f]+, // \[\d+\]$", re.MULTILINE)


def code_lines(path: str) -> list[int]:
    """Return the lines in the blocks that Go would count, whether or not a test builds the file, and line 0."""
    if path.endswith("_test.go"):  # Go measures none of these
        return [0]
    annotated = subprocess.run(["go", "tool", "cover", "-mode=set", "-var=CI", path], capture_output=True, check=False)
    if annotated.returncode:
        return []
    blocks = _POSITION.findall(annotated.stdout.decode(errors="replace").rpartition("\nvar CI = ")[2])
    return [0, *(line for first, last in blocks for line in range(int(first), int(last) + 1))]


def listed_for(run: RecordedRun, *patterns: str) -> list[dict[str, Any]]:
    """List packages as the run's own build tags and variables have them."""
    tags = re.findall(r"(?:^|\0)--?tags[=\0]([^\0]*)", "\0".join(run.arguments))[-1:]
    command = ["go", "list", "-e", "-json", *(f"-tags={names}" for names in tags), *patterns]
    listed = subprocess.run(command, cwd=run.folder, env=run.variables, stdout=subprocess.PIPE, check=True)
    return json_objects(listed.stdout.decode(errors="replace"))


def narrowed(run: RecordedRun, changed: set[str]) -> list[str] | None:
    """Return the run's arguments, each `...` narrowed to the packages whose tests use a changed one, if any do."""
    arguments, is_needed = [], not any(argument.endswith("...") for argument in run.arguments)
    for before, argument in zip(["", *run.arguments], run.arguments):
        if not argument.endswith("...") or argument.startswith("-") or before.lstrip("-") == "coverpkg":
            arguments.append(argument)
            continue
        for package in listed_for(run, "-test", argument):
            # A test program's dependencies are written "path [path.test]" where they are built for it.
            used = {name.partition(" ")[0] for name in package.get("Deps", ())}
            if package["ImportPath"].endswith(".test") and used & changed:
                arguments.append(package["ImportPath"].removesuffix(".test"))
                is_needed = True
    return arguments if is_needed else None


def measure(measurement: Measurement, run: RecordedRun) -> None:
    packages = listed_for(run, *{os.path.dirname(path) for path in measurement.paths})
    folders = {package["ImportPath"]: package["Dir"] for package in packages if "Module" in package}
    if not folders or (arguments := narrowed(run, set(folders))) is None:
        return
    profile = measurement.scratch / "profile"
    profile.write_text("")
    end = arguments.index("-args") if "-args" in arguments else len(arguments)
    ours = ["-count=1", "-vet=off", f"-coverpkg={','.join(folders)}", f"-coverprofile={profile}"]
    measurement.repeat(run, ["go", "test", *arguments[:end], *ours, *arguments[end:]])
    ran: dict[str, set[int]] = defaultdict(set)
    for name, first, last, count in _BLOCK.findall(profile.read_text(errors="replace")):
        package, _, file = name.rpartition("/")
        if int(count) and package in folders:
            ran[f"{folders[package]}/{file}"].update(range(int(first), int(last) + 1))
    for package in (package for package in packages if "Module" in package):
        for name in (*package.get("TestGoFiles", ()), *package.get("XTestGoFiles", ())):
            ran[f"{package['Dir']}/{name}"].add(0)  # it was loaded
    for path in ran.keys() & measurement.paths:
        measurement.report("ran", path, ran[path])


def main() -> None:
    measurement = Measurement(sys.argv[1])
    for number, run in enumerate(measurement.runs()):
        os.environ.update(run.variables)  # they say where `go` and its cache are
        for path in measurement.paths if number == 0 else ():
            measurement.report("code", path, code_lines(path))
        measure(measurement, run)
