"""Entries of a lock file whose files are another package's, or another version's."""

import posixpath
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from packaging.utils import canonicalize_name
from packaging.version import Version

from cujo_service.scan.ecosystems.python.locks.files import LOCK_FILES, NAMED_LOCK
from cujo_service.scan.ecosystems.python.manifests.declared import array, strings, table
from cujo_service.scan.ecosystems.python.manifests.pyproject import TomlFile
from cujo_service.scan.model.packages import Package
from cujo_service.scan.repository.tree import Tree

_MAX_FILENAME = 300
# Not by packaging's parser, which spells out every tag that a wheel's name stands for.
_WHEEL = re.compile(r"([\w.]+)-([^-]+)(?:-[^-]+){3,4}\.whl")
# Old source archives write their versions in many ways, so only a plain one is compared.
_SOURCE = re.compile(r"([\w.-]+?)-(?:(\d+(?:\.\d+)+)|\d+(?:\.\d+)+(?:a|b|rc|\.post|\.dev)\d+)\.(?:tar\.gz|zip)")


def mismatches(tree: Tree, path: str) -> Iterator[Package]:
    if posixpath.basename(path) not in LOCK_FILES and not NAMED_LOCK.fullmatch(posixpath.basename(path)):
        return
    file = TomlFile(tree, path)
    for entry in map(table, array(file.data.get("package") or file.data.get("packages"))):
        name, version = canonicalize_name(str(entry.get("name"))), str(entry.get("version", ""))
        files = map(table, (entry.get("sdist"), *array(entry.get("wheels")), *array(entry.get("files"))))
        is_direct = _is_direct(entry)
        for address in strings([each.get("url") or each.get("path") or each.get("file") for each in files]):
            filename = posixpath.basename(unquote(re.split("[?#]", address)[0]))
            if _is_anothers(filename[:_MAX_FILENAME], name, version, is_direct):
                yield Package(name, version, filename, line=file.lines.find(address))


def _is_direct(entry: dict[str, Any]) -> bool:
    """Whether the manifest names it by its address."""
    places = (entry, table(entry, "source"))
    return any(("url" in each or "path" in each) and each.get("type") != "legacy" for each in places)


def _is_anothers(filename: str, name: str, version: str, is_direct: bool) -> bool:
    """Outside an index, a source archive may be called anything, and a nightly wheel may keep one file name."""
    if wheel := _WHEEL.fullmatch(filename):
        return canonicalize_name(wheel[1]) != name or (not is_direct and _differ(wheel[2], version))
    source = _SOURCE.fullmatch(filename)
    if is_direct or not source or canonicalize_name(filename).startswith(canonicalize_name(f"{name}-{version}-")):
        return False
    return canonicalize_name(source[1]) != name or _differ(source[2] or "", version)


def _differ(found: str, stated: str) -> bool:
    try:
        return Version(found.partition("+")[0]) != Version(stated.partition("+")[0])
    except ValueError:
        return False
