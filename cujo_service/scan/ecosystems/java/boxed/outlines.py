"""Writes an outline of each jar, which waking reads as it would source code. Its argument is a file of requests.

An outline has a text file for each class, with a line for each method that can act on the world: by a part of the JDK
that is not known to be harmless, by another library, or through another such method. The rest only compute, and are
left asleep. A line stays the same from release to release unless its method, or one that this calls, changes.
"""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import re
import struct
import subprocess
import sys
import zipfile
from collections import defaultdict
from pathlib import Path

from .class_files import ClassFile, JavaMethod, Member

MAX_CLASS_BYTES = 16 * 2**20
_HARMLESS = re.compile(
    r"\[.*|java/lang/(?!Process|Runtime\.|ClassLoader\.|System\.(getenv|load)|reflect/\w+\.(invoke|newInstance)"
    r"|Class\.newInstance|invoke/|foreign/).*"
    r"|java/util/(?!logging/\w+Handler|prefs/|jar/|zip/ZipFile|ServiceLoader|Formatter\.<|Scanner\.<).*"
    r"|java/(math|time|text|security|nio/charset)/.*|java/nio/\w+\..*|java/net/UR(I|LEncoder|LDecoder)\..*"
    r"|java/io/(?!File|RandomAccess|Print\w+\.<|ObjectInput).*|kotlin/(jvm/internal|collections|text)/.*|org/slf4j/.*"
)


def read_jars(files: list[str]) -> list[ClassFile]:
    """Return the jars' classes. One that cannot be read here cannot be loaded either."""
    classes = []
    for file in files:
        with zipfile.ZipFile(file) as jar:
            for entry in jar.infolist():
                if entry.filename.endswith(".class") and entry.file_size <= MAX_CLASS_BYTES:
                    with contextlib.suppress(struct.error, LookupError, RecursionError):
                        compiled = ClassFile(jar.read(entry))
                        is_in_its_place = entry.filename.endswith(f"{compiled.name}.class")
                        classes += [compiled] if is_in_its_place and not re.search(r"^/|\.", compiled.name) else []
    return classes


class Outline:
    def __init__(self, classes: list[ClassFile]) -> None:
        self._classes = classes
        self._by_name = {compiled.name: compiled for compiled in classes}
        self._methods = {
            Member(compiled.name, method.name, method.descriptor): method
            for compiled in classes
            for method in compiled.methods
        }
        self._acting = self._acting_methods()

    def write(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        lines: dict[str, list[str]] = defaultdict(list)
        for compiled in self._classes:
            for method in compiled.methods:
                if Member(compiled.name, method.name, method.descriptor) in self._acting and method.code:
                    lines[compiled.name].append(self._line(compiled, method))
        for name, rows in lines.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / f"{name}.class").write_text("\n".join(rows))
        # For the question whether an old version names a host.
        texts = {text for method in self._methods.values() for text in method.constants if isinstance(text, str)}
        (folder / "texts").write_text("\n".join(texts))

    def _line(self, compiled: ClassFile, method: JavaMethod) -> str:
        """Return JSON: its name, descriptor and parameters, a class to call it on, a digest, and its texts."""
        used = [self._declared(constant) for constant in method.constants if isinstance(constant, Member)]
        around = [method, *(self._methods[member] for member in used if member in self._methods)]
        around += [other for other in compiled.methods if other.name == "<clinit>"]
        digest = hashlib.sha256(repr([(part.code, part.constants) for part in around]).encode()).hexdigest()[:16]
        texts = [constant for part in around for constant in part.constants if isinstance(constant, str)]
        return json.dumps([method.name, method.descriptor, method.parameters, self._concrete(compiled), digest, texts])

    def _concrete(self, compiled: ClassFile) -> str:
        heirs = (other for other in self._classes if compiled.name in other.parents and not other.is_abstract)
        return next(heirs, compiled).name if compiled.is_abstract else compiled.name

    def _declared(self, member: Member) -> Member:
        """Return the same member in the class from which it is inherited, which may lie outside the jar."""
        for _ in self._classes:
            owner = self._by_name.get(member.owner)
            if member in self._methods or not owner or not owner.parents:
                break
            member = member._replace(owner=owner.parents[0])
        return member

    def _acting_methods(self) -> set[Member]:
        callers: dict[Member, set[Member]] = defaultdict(set)
        waiting = [member for member, method in self._methods.items() if method.is_native]
        for caller, method in self._methods.items():
            # Whoever calls the method that this one overrides may get this one.
            inherited = (self._declared(caller._replace(owner=name)) for name in self._by_name[caller.owner].parents)
            callers[caller].update(member for member in inherited if member in self._methods and member.name[0] != "<")
            for used in method.constants:
                if isinstance(used, Member) and used.descriptor.startswith("("):
                    callee = self._declared(used)
                    if callee in self._methods:
                        callers[callee].add(caller)
                    elif not _HARMLESS.fullmatch(f"{callee.owner}.{callee.name}"):
                        waiting.append(caller)
        acting: set[Member] = set()
        while waiting:
            if (member := waiting.pop()) not in acting:
                acting.add(member)
                waiting += callers[member]
        return acting


def main() -> None:
    for request in json.loads(Path(sys.argv[1]).read_text()):
        folder = Path(request["folder"])
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "class-path").write_text("\n".join(request["class_path"]))
        # Without its outline a jar counts as not woken, and without the old one all of it counts as new.
        with contextlib.suppress(OSError, zipfile.BadZipFile):
            Outline(read_jars(request["jars"])).write(folder / "new")
            if request["old"]:
                address = os.environ.get("CI_MAVEN_REPOSITORY", "") + request["old"]
                subprocess.run(["curl", "-fsg", "-o", str(folder / "old.jar"), "--url", address], check=False)
                Outline(read_jars([str(folder / "old.jar")])).write(folder / "old")
