"""Builds, for each module in ORDERS, a program that imports it and does nothing else. No code of a module runs here.

python probes.py ORDERS ANSWERS
"""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

MAX_UNUSED = 20  # packages of a module that the project does not import yet
PROGRAM = """package main

import (
{imports}
\tciOS "os"
)

func main() {{ ciOS.Exit(0) }}
"""


def go(*arguments: str) -> "subprocess.CompletedProcess[str]":
    return subprocess.run(["go", *arguments], capture_output=True, text=True, errors="replace", check=False)


def listed(*arguments: str) -> list[dict[str, Any]]:
    text, decoder, found, at = go("list", "-e", "-json", *arguments).stdout, json.JSONDecoder(), [], 0
    while (at := text.find("{", at)) >= 0:
        package, at = decoder.raw_decode(text, at)
        found.append(package)
    return found


def importable(module: str, packages: list[dict[str, Any]]) -> list[str]:
    own = [each for each in packages if each.get("Module", {}).get("Path") == module and not each.get("ForTest")]
    whole = [each for each in own if not each.get("Incomplete") and (each.get("GoFiles") or each.get("CgoFiles"))]
    paths = [each["ImportPath"] for each in whole if each.get("Name") != "main"]
    return sorted((path for path in paths if "internal" not in path.split("/")), key=lambda path: path.count("/"))


def build(module: str, used: list[dict[str, Any]], folder: Path, program: str) -> dict[str, str]:
    if not (imports := importable(module, used)):
        if not Path("vendor/modules.txt").exists() and (fetched := go("mod", "download", module)).returncode:
            return {"problem": fetched.stderr}
        packages = listed(module)
        packages = packages if importable(module, packages) else listed(f"{module}/...")
        if not (imports := importable(module, packages)[:MAX_UNUSED]):
            errors = [
                error["Err"] for each in packages for error in (each.get("Error"), *each.get("DepsErrors", ())) if error
            ]
            if any("build constraints exclude" in error for error in errors):
                return {"elsewhere": "it has no code for Linux"}
            needed = [error for error in errors if "no required module" not in error and "vendor" not in error]
            return {"problem": needed[0]} if needed and any(each.get("Name") != "main" for each in packages) else {}
    (folder / "main.go").write_text(PROGRAM.format(imports="\n".join(f"\t_ {json.dumps(each)}" for each in imports)))
    built = go("build", "-buildvcs=false", "-ldflags=-s -w", "-o", program, f"./{folder.name}")
    return {"problem": built.stderr} if built.returncode else {"program": program}


def main(orders_file: str, answers_file: str) -> None:
    orders = json.loads(Path(orders_file).read_text())
    used = listed("-deps", "-test", "./...", "tool")
    # In the project's module, so that its versions, replacements and vendored files hold.
    folder = Path(tempfile.mkdtemp(prefix="_ci", dir="."))
    answers = {module: build(module, used, folder, program) for module, program in orders.items()}
    shutil.rmtree(folder)
    order = dict.fromkeys(each.get("Module", {}).get("Path", "") for each in used)
    Path(answers_file).write_text(
        json.dumps({module: answers[module] for module in (*order, *answers) if module in answers})
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
