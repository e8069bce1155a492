"""Measures which lines of some Rust files the tests run, with `-C instrument-coverage`. Usage: measure REQUEST."""

from __future__ import annotations

import json
import shutil
import sys
from collections import defaultdict
from itertools import zip_longest
from pathlib import Path

from ...boxed.replays import Measurement, RecordedRun
from .profiles import FunctionId, counters_in, regions_in
from .sources import written_functions

# Cargo passes only the workspace's own crates through it, so their dependencies are not built again.
_WRAPPER = '#!/bin/sh\nexec "$@" -C instrument-coverage\n'


def built_files(output: str) -> set[str]:
    """Return the programs and libraries that Cargo's messages name, of the crates that come from folders."""
    messages = (json.loads(line) for line in output.split("\n") if line.startswith('{"reason":"compiler-artifact"'))
    return {file for message in messages if "path+file:" in message["package_id"] for file in message["filenames"]}


def summed_counters(folder: Path) -> dict[FunctionId, list[int]]:
    summed: dict[FunctionId, list[int]] = {}
    # A program that was killed leaves an empty file.
    for profile in filter(None, map(Path.read_bytes, folder.glob("*.profraw"))):
        for function, counts in counters_in(profile):
            summed[function] = list(map(sum, zip_longest(summed.get(function, ()), counts, fillvalue=0)))
    return summed


def measure(measurement: Measurement, run: RecordedRun, code: dict[str, set[int]]) -> None:
    wrapper, profiles = measurement.scratch / "instrument", measurement.scratch / "profiles"
    if not wrapper.exists():  # Cargo would build again for a newer one
        wrapper.write_text(_WRAPPER)
        wrapper.chmod(0o755)
    command = ["cargo", "test", "--no-fail-fast", "--message-format=json", *run.arguments]
    variables = {
        "RUSTC_WORKSPACE_WRAPPER": str(wrapper),
        "RUSTDOCFLAGS": f"{run.variables.get('RUSTDOCFLAGS', '')} -C instrument-coverage",
        "LLVM_PROFILE_FILE": f"{profiles}/%m.profraw",  # one for each program, however often it runs
    }
    output = measurement.repeat(run, command, **variables)
    if not (files := built_files(output)):
        raise RuntimeError("Cargo built nothing.")
    counters, ran = summed_counters(profiles), defaultdict[str, set[int]](set)
    shutil.rmtree(profiles, ignore_errors=True)
    for file in files:
        for region in regions_in(Path(file).read_bytes(), counters):
            code[region.path].update(region.lines)
            ran[region.path].update(region.lines if region.has_run else ())
    for path in ran.keys() & measurement.paths:
        measurement.report("ran", path, ran[path])


def main() -> None:
    sys.setrecursionlimit(20_000)  # a long `match` makes a long chain of sums
    measurement = Measurement(sys.argv[1])
    code: dict[str, set[int]] = defaultdict(set)
    for run in measurement.runs():
        measure(measurement, run, code)
    for path in measurement.paths if code else ():
        unbuilt = (line for _, lines in written_functions(path) if code[path].isdisjoint(lines) for line in lines)
        measurement.report("code", path, [0, *code[path], *unbuilt])
