"""Makes a repository of Cujo's own, for running a package with nothing around it."""

from collections.abc import Mapping
from pathlib import Path

from cujo_service.scan.repository.commits import Repository
from cujo_service.scan.repository.git import git


def empty_repository(folder: Path) -> Repository:
    git(folder, "init", "--quiet", "--bare", "--template=")
    return Repository(folder)


def commit_files(folder: Path, files: Mapping[str, str], parent: str = "") -> str:
    """Commit just these files, and return the id. Its date is fixed, so that a repeat finds cached reports."""
    script = b"commit refs/made\nmark :1\ncommitter Cujo <cujo@example.invalid> 1700000000 +0000\ndata 0\n"
    script += f"from {parent}\ndeleteall\n".encode() if parent else b""
    for path, text in files.items():
        script += b"M 644 inline %s\ndata %d\n%s\n" % (path.encode(), len(text.encode()), text.encode())
    return git(folder, "fast-import", "--quiet", stdin=script + b"\nget-mark :1\nreset refs/made\n").decode().strip()
