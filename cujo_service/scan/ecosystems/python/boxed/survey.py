"""Lists what an installed package offers to import, from its RECORD. It runs none of it.

Usage: survey.py FOLDER..., each of which holds a `site-packages` with one package, and is given a `survey.json`.
"""

from __future__ import annotations

import csv
import json
import sys
from pathlib import Path

_DECLARES_NAMESPACE = (b"extend_path(", b"declare_namespace(")


def survey(site: Path) -> dict[str, list[str]] | None:
    record = next(site.glob("*.dist-info/RECORD"), None)
    if record is None:
        return None
    with record.open(encoding="utf-8", errors="replace", newline="") as rows:
        paths = {row[0] for row in csv.reader(rows) if row}
    sources = [path for path in paths if path.endswith((".py", ".pyc", ".so")) and "__pycache__" not in path]
    packages = {path.rpartition("/")[0] for path in sources if Path(path).name.startswith("__init__.")}
    modules = {_outermost(path, packages) for path in sources}
    # Below a namespace package of the old kind, the real ones are a level further down.
    namespaces = {name for name in packages if name.replace("/", ".") in modules and _is_namespace(site / name)}
    modules |= {_outermost(path, packages - namespaces) for path in sources}
    return {
        "modules": sorted(name for name in modules if all(part.isidentifier() for part in name.split("."))),
        "hooks": sorted(path for path in paths if path.endswith(".pth") and "/" not in path),
        "commands": sorted(path.name for path in site.glob("bin/*")),
    }


def _outermost(path: str, packages: set[str]) -> str:
    """The first regular package on the way to a file or, within namespace packages alone, its own module."""
    *folders, file = path.split("/")
    for depth in range(1, len(folders) + 1):
        if "/".join(folders[:depth]) in packages:
            return ".".join(folders[:depth])
    stem = file.partition(".")[0]
    return ".".join(folders if stem == "__init__" else [*folders, stem])


def _is_namespace(package: Path) -> bool:
    init = package / "__init__.py"
    return init.is_file() and any(mark in init.read_bytes() for mark in _DECLARES_NAMESPACE)


if __name__ == "__main__":
    for folder in map(Path, sys.argv[1:]):
        found = survey(folder / "site-packages")
        if found is not None:
            (folder / "survey.json").write_text(json.dumps(found))
