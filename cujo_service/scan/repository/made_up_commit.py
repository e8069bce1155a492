"""Makes a repository of Cujo's own, for a box that must hold nothing of the one under review."""

from collections.abc import Mapping
from pathlib import Path

from cujo_service.scan.repository.git import git
from cujo_service.scan.repository.tree import Tree


def tree_of(files: Mapping[str, str], folder: Path) -> Tree:
    """Create a repository in an empty folder, with one commit of these files, and return that commit's tree."""
    git(folder, "init", "--quiet", "--bare")
    script = b"commit refs/heads/main\nmark :1\ncommitter Cujo <cujo@example.invalid> 0 +0000\ndata 0\n"
    for path, text in files.items():
        script += b"M 644 inline %s\ndata %d\n%s\n" % (path.encode(), len(text.encode()), text.encode())
    return Tree(folder, git(folder, "fast-import", "--quiet", stdin=script + b"\nget-mark :1\n").decode().strip())
