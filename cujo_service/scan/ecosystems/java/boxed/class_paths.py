"""Finds what a build made of a source file."""

from __future__ import annotations

import re
from pathlib import Path

from .class_files import ClassFile

_OUTPUT_FOLDERS = ("target/*classes", "build/classes/*/*", "build/tmp/kotlin-classes/*")


def recorded_class_paths(root: Path) -> dict[Path, list[str]]:
    """Return, by module's folder, the class path of its tests as the tool noted it."""
    records = (record.read_text().split("\n") for record in (root / "class-paths").iterdir())
    return {Path(folder): entries for folder, *entries in records}


def package_folder(source: Path) -> str:
    found = re.search(r"(?m)^\s*package\s+([\w.]+)", source.read_text(encoding="utf-8-sig", errors="replace"))
    return found[1].replace(".", "/") if found else ""


def classes_of(source: Path) -> dict[Path, ClassFile]:
    """Return the classes that the nearest module has compiled from a source file, by their files."""
    package = package_folder(source)
    for module in source.parents:
        folders = [folder / package for pattern in _OUTPUT_FOLDERS for folder in module.glob(pattern)]
        contents = {file: file.read_bytes() for folder in folders for file in folder.glob("*.class")}
        parsed = {file: ClassFile(content) for file, content in contents.items() if source.name.encode() in content}
        if folders:
            return {file: compiled for file, compiled in parsed.items() if compiled.source_file == source.name}
    return {}
