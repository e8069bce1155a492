"""Vendored Python packages, built without any tool.

Strangers own most short names on the index, so a test installs these with `--no-index` or by their path.
"""

import io
import tarfile
import zipfile

# The helper scripts must run on it. A box that lacks it takes its default.
OLDEST_PYTHON = {".python-version": "3.8\n"}


def _metadata(name, version, requires):
    lines = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
    return "\n".join([*lines, *(f"Requires-Dist: {each}" for each in requires), ""])


def wheel(name, files=None, requires=(), version="1.0"):
    """As a repository's files: {path: bytes}."""
    stem = f"{name.replace('-', '_')}-{version}"
    members = {
        **(files or {f"{name.replace('-', '_')}.py": ""}),
        f"{stem}.dist-info/METADATA": _metadata(name, version, requires),
        f"{stem}.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    record = f"{stem}.dist-info/RECORD"
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for path, text in {**members, record: "".join(f"{each},,\n" for each in (*members, record))}.items():
            archive.writestr(zipfile.ZipInfo(path), text)
    return {f"vendor/{stem}-py3-none-any.whl": packed.getvalue()}


def backend_for(name):
    """The files of a source tree whose build hands over a ready wheel, and so needs no download."""
    [(path, content)] = wheel(name, {f"{name.replace('-', '_')}.py": f"print({name!r})"}).items()
    filename = path.removeprefix("vendor/")
    return {
        "pyproject.toml": "[build-system]\nrequires = []\nbuild-backend = 'backend'\nbackend-path = ['.']\n",
        "backend.py": (
            f"def build_wheel(folder, *_, **__):\n    with open(folder + '/{filename}', 'wb') as file:\n"
            f"        file.write({content!r})\n    return {filename!r}\n"
        ),
    }


def sdist(name, while_building=""):
    stem = name.replace("-", "_")
    files = {**backend_for(name), "PKG-INFO": _metadata(name, "1.0", ())}
    files["backend.py"] += while_building
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for path, text in files.items():
            member = tarfile.TarInfo(f"{stem}-1.0/{path}")
            member.size, member.mtime = len(text.encode()), 1_700_000_000
            archive.addfile(member, io.BytesIO(text.encode()))
    return {f"vendor/{stem}-1.0.tar.gz": packed.getvalue()}
