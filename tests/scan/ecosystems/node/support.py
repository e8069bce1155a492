"""Node repositories, vendored packages, and a real box to run them in."""

import io
import json
import tarfile
import uuid
from contextlib import contextmanager
from threading import Event

from cujo_service.scan.planning.plan import Plan
from cujo_service.scan.repository.commits import Repository
from cujo_service.scan.request import ScanRequest
from cujo_service.scan.turns.boxes import Boxes
from cujo_service.scan.turns.parallel import Threads
from cujo_service.settings import Settings
from tests.repos import commit, git


def manifest(**fields):
    return json.dumps({"name": "shop", "version": "1.0.0", **fields}, indent=2)


def tarball(name, files=None, **fields):
    """A package as `npm pack` leaves it."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for path, text in {"package.json": manifest(name=name, **fields), "index.js": "", **(files or {})}.items():
            member = tarfile.TarInfo(f"package/{path}")
            member.size = len(text.encode())
            archive.addfile(member, io.BytesIO(text.encode()))
    return packed.getvalue()


def tree_of(path, files):
    """Commit the files on top of what the repository at `path` has."""
    path.mkdir(parents=True, exist_ok=True)
    git(path, "init", "-b", "main")
    return Repository(path).tree(commit(path, files))


@contextmanager
def box_with(sandbox, path, files):
    """The runner that a scan gives an ecosystem, and the tree that its box has checked out."""
    tree = tree_of(path / "repo", files)
    request = ScanRequest(Repository(path / "repo"), uuid.uuid4().hex[:12], tree.commit, tree.commit, tree.commit)
    boxes = Boxes(sandbox, request, Plan.of(request, Settings(home=path).scan), Threads(Event()), lambda _: None, path)
    with boxes.open("head", "head") as runner:
        yield runner, tree
