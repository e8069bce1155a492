"""Fills npm's cache with the archives that the gateway has already, so that a box need not download them again."""

import posixpath
import re
from base64 import b64decode

from cujo_sensors.layout import LENT_ARCHIVES
from cujo_service.scan.ecosystems.node.install import LOCK_FILES
from cujo_service.scan.repository.tree import Tree

MAX_ARCHIVES = 10_000  # of one lock file; npm downloads the rest
# npm looks an archive up by the lock file's checksum, and checks it against that.
FILL_CACHE = f"mkdir -p ~/.npm/_cacache/content-v2 && cp -Rsn {LENT_ARCHIVES}/. ~/.npm/_cacache/content-v2 2>/dev/null"

_INTEGRITY = re.compile(r'"integrity": ?"sha512-([A-Za-z0-9+/]{86}==)"')


def locked_checksums(tree: Tree, folder: str) -> list[str]:
    """Return the SHA-512s of the archives that npm's lock file pins."""
    locks = (tree.text(posixpath.join(folder, name)) for name, manager in LOCK_FILES.items() if manager == "npm")
    return [b64decode(checksum).hex() for lock in locks for checksum in _INTEGRITY.findall(lock or "")[:MAX_ARCHIVES]]
