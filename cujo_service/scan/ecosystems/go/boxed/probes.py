"""Builds, for each module in ORDERS, programs that start its packages and do nothing else. None of its code runs here.

Usage: probes ORDERS ANSWERS. The answer for a module has its `programs`, a `problem`, or why it is `unused`.
"""

from __future__ import annotations

import json
import sys
import tempfile
from pathlib import Path
from typing import Any

from .programs import build, build_with, can_be_built, errors_of, go, json_objects, list_packages

MAX_UNUSED = 20  # packages of a module that the project does not import yet
MAX_UNUSED_COMMANDS = 3  # each is a program of its own
# Runs after every other `init`, and ends the program once their goroutines have ended or had 4 s to act.
_STOP = """package main

import ciOS "os"
import ciRuntime "runtime"
import ciTime "time"
{imports}
func init() {{
\tfor looks := 0; looks < 80 && ciRuntime.NumGoroutine() > 1; looks++ {{
\t\tciTime.Sleep(50 * ciTime.Millisecond)
\t}}
\tciOS.Exit(0)
}}
"""
# What `go list` says of a package that no build of this project for Linux can take.
_OUT_OF_REACH = {
    "build constraints exclude": "it has no code for Linux",
    "no required module": "it needs modules that the project does not require, so no build takes it",
}


def is_importable(package: dict[str, Any]) -> bool:
    return package["Name"] != "main" and "internal" not in package["ImportPath"].split("/")


def buildable(module: str, packages: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The module's own among these packages, those near its root first."""
    own = [package for package in packages if package.get("Module", {}).get("Path") == module]
    whole = [package for package in own if can_be_built(package) and not package.get("ForTest")]
    return sorted(whole, key=lambda package: package["ImportPath"].count("/"))


def probe(module: str, used: list[dict[str, Any]], folder: str, is_vendored: bool) -> dict[str, Any]:
    if packages := buildable(module, used):
        return build_probes(packages, folder)
    if not is_vendored and (fetched := go("mod", "download", module)).returncode:
        return {"problem": fetched.stderr}
    listed = list_packages(f"{module}/...")
    packages = buildable(module, listed)
    if chosen := [*filter(is_importable, packages)][:MAX_UNUSED] or packages[:MAX_UNUSED_COMMANDS]:
        return build_probes(chosen, folder)
    return explain_nothing_built(module, listed, is_vendored)


def build_probes(packages: list[dict[str, Any]], folder: str) -> dict[str, Any]:
    """One program imports all that it may. A command, or an internal package that it misses, gets one of its own."""
    public = [package for package in packages if is_importable(package)]
    started = {path for package in public for path in (package["ImportPath"], *package.get("Deps", ()))}
    programs, problems = [], []
    if public:
        programs.append(f"{folder}/probe")
        imports = "".join(f"import _ {json.dumps(package['ImportPath'])}\n" for package in public)
        # In the project's module, so that its versions, replacements and vendored files hold.
        with tempfile.TemporaryDirectory(prefix="_ci", dir=".") as source:
            Path(source, "main.go").write_text(_STOP.format(imports=imports) + "\nfunc main() {}\n")
            problems.append(build(f"./{Path(source).name}", programs[-1]))
    for package in packages:
        if package["ImportPath"] not in started:
            programs.append(f"{folder}/{len(programs)}/probe")
            imports = "" if package["Name"] == "main" else f"import _ {json.dumps(package['ImportPath'])}\n"
            problems.append(build_with(package, {}, _STOP.format(imports=imports), programs[-1]))
    own_path = packages[0]["Module"]["Path"]
    linked = {path for package in packages for path in (package["ImportPath"], *package.get("Deps", ()))}
    root = packages[0]["Dir"].removesuffix(packages[0]["ImportPath"].removeprefix(own_path))
    own = sorted(path for path in linked if path.startswith(own_path))
    return {"problem": next(filter(None, problems), ""), "programs": programs, "root": root, "linked": own}


def explain_nothing_built(module: str, listed: list[dict[str, Any]], is_vendored: bool) -> dict[str, str]:
    """A module is called unused only on evidence, since `go list` also prints nothing when it fails."""
    found = go("list", "-m", "-json", module)
    folder = f"vendor/{module}" if is_vendored else "".join(row.get("Dir", "") for row in json_objects(found.stdout))
    if found.returncode or not folder:
        return {"problem": found.stderr or "its files were not found"}
    if not any(not file.name.endswith("_test.go") for file in Path(folder).rglob("*.go")):
        return {"unused": "none of its code is vendored" if is_vendored else "it has no Go code"}
    errors = [error for package in listed for error in errors_of(package)]
    if not errors:  # a pattern passes over the packages of other platforms
        return {"unused": "it has no code for Linux"} if go("list", f"{module}/...").returncode == 0 else {}
    reasons = [next((reason for sign, reason in _OUT_OF_REACH.items() if sign in error), "") for error in errors]
    return {"unused": reasons[0]} if all(reasons) else {"problem": errors[reasons.index("")]}


def main() -> None:
    orders_file, answers_file = sys.argv[1:]
    orders = json.loads(Path(orders_file).read_text())
    used = list_packages("-deps", "-test", *orders["patterns"])
    # Of a module that comes with one which the project does not import yet, take what that one imports.
    imported = {package.get("Module", {}).get("Path") for package in used}
    if new := [module for module in orders["folders"] if module not in imported]:
        roots = (package for package in list_packages(*new) if can_be_built(package) and is_importable(package))
        paths = [package["ImportPath"] for package in roots]
        brought = list_packages("-deps", *paths) if paths else []
        used += (package for package in brought if package.get("Module", {}).get("Path") in new)
    answers = {
        module: probe(module, used, folder, orders["is_vendored"]) for module, folder in orders["folders"].items()
    }
    dependencies_first = dict.fromkeys(package.get("Module", {}).get("Path", "") for package in used)
    ordered = {module: answers[module] for module in (*dependencies_first, *answers) if module in answers}
    Path(answers_file).write_text(json.dumps(ordered))
