"""Writes, for each crate in ORDERS, a program that links it with the features that the project gives it.

Usage: probes ORDERS ANSWERS. The answer for a crate is the folder of its code, if a build for this
platform takes it. For the rest of the lock file it is "elsewhere" or "unused".
"""

import functools
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

# Ends once the threads that the crate started as it loaded have ended, or had 4 s to act.
MAIN = """fn main() {
    for _ in 0..80 {
        if std::fs::read_dir("/proc/self/task").map_or(0, |threads| threads.count()) < 2 {
            break;
        }
        std::thread::sleep(std::time::Duration::from_millis(50));
    }
}
"""
MANIFEST = """[workspace]
resolver = "2"

[package]
name = "ci-probe"
version = "0.0.0"
edition = "2018"

[[bin]]
name = "ci-probe"
path = "main.rs"

[dependencies.examined]
"""


def output(*command: str) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


@functools.cache
def host_platform() -> str:
    return output("rustc", "-vV").partition("host: ")[2].split()[0]


def origin(package: dict[str, Any]) -> dict[str, str]:
    source = package["source"]
    if source is None:
        return {"path": str(Path(package["manifest_path"]).parent)}
    if git := re.fullmatch(r"git\+([^?#]*)(?:\?(branch|tag|rev)=([^#]*))?#.*", source):
        return {"git": git[1], **({git[2]: git[3]} if git[2] else {})}
    version = {"version": "=" + package["version"].partition("+")[0]}
    return version if "/rust-lang/" in source else {**version, "registry-index": source.removeprefix("registry+")}


def write(folder: Path, package: dict[str, Any], features: list[str], patches: str) -> None:
    fields = {"package": package["name"], **origin(package), "features": features, "default-features": False}
    folder.mkdir(parents=True, exist_ok=True)
    lines = "".join(f"{name} = {json.dumps(value)}\n" for name, value in fields.items())
    (folder / "Cargo.toml").write_text(MANIFEST + lines + patches)
    is_linkable = any({"lib", "rlib", "dylib", "proc-macro"} & set(target["kind"]) for target in package["targets"])
    (folder / "main.rs").write_text(f"extern crate examined as _;\n{MAIN}" if is_linkable else MAIN)
    shutil.copyfile("Cargo.lock", folder / "Cargo.lock")


def built_features() -> dict[str, set[str]]:
    """The features of each crate that some build of the workspace compiles, by name and version.

    The lock file and `cargo metadata` also hold what only a `crate?/feature` names, which nothing turns on.
    """
    options = ("--workspace", "--all-features", "--edges=normal,build,dev", "--prefix=none", "--color=never")
    features: dict[str, set[str]] = {}
    for line in filter(None, output("cargo", "tree", *options, "--format={f}|{p}").split("\n")):
        enabled, _, package = line.partition("|")
        name, version = package.split()[:2]
        features.setdefault(f"{name} {version.removeprefix('v')}", set()).update(filter(None, enabled.split(",")))
    return features


def main() -> None:
    orders_file, answers_file = sys.argv[1:]
    orders = json.loads(Path(orders_file).read_text())
    metadata = json.loads(
        output("cargo", "metadata", "--format-version=1", "--all-features", "--filter-platform", host_platform())
    )
    features = built_features()
    locked = re.findall(r'^name = "(.*)"\s+version = "(.*)"', Path("Cargo.lock").read_text(), re.MULTILINE)
    answers = {crate: "elsewhere" for crate in map(" ".join, locked) if crate not in features}
    for package in metadata["packages"]:
        crate = f"{package['name']} {package['version']}"
        if crate not in features:
            answers[crate] = "unused"
        elif folder := orders["folders"].get(crate):
            write(Path(folder), package, sorted(features[crate]), orders["patches"])
            answers[crate] = str(Path(package["manifest_path"]).parent)
    Path(answers_file).write_text(json.dumps(answers))
