"""Entries of a lock file whose files are another package's, or another version's."""

import posixpath
import re
from collections.abc import Iterator
from urllib.parse import unquote

from packaging.utils import InvalidWheelFilename, canonicalize_name, canonicalize_version, parse_wheel_filename

from cujo_service.scan.ecosystems.interface import Package
from cujo_service.scan.ecosystems.python.locks.files import LOCK_FILES, NAMED_LOCK
from cujo_service.scan.ecosystems.python.manifests.declared import array, strings, table
from cujo_service.scan.ecosystems.python.manifests.pyproject import TomlFile
from cujo_service.scan.repository.tree import Tree


def mismatches(tree: Tree, path: str) -> Iterator[Package]:
    if posixpath.basename(path) not in LOCK_FILES and not NAMED_LOCK.fullmatch(posixpath.basename(path)):
        return
    file = TomlFile(tree, path)
    for entry in map(table, array(file.data.get("package") or file.data.get("packages"))):
        name, version = canonicalize_name(str(entry.get("name"))), str(entry.get("version", ""))
        files = map(table, (entry.get("sdist"), *array(entry.get("wheels")), *array(entry.get("files"))))
        # An archive that the manifest names by its address may be called anything.
        is_direct = "url" in table(entry, "source") and table(entry, "source").get("type") != "legacy"
        for address in strings([each.get("url") or each.get("file") for each in files]):
            filename = posixpath.basename(unquote(re.split("[?#]", address)[0]))
            if _is_anothers(filename, name, version, is_direct or "url" in entry or "path" in entry):
                yield Package(name, version, filename, line=file.lines.find(address))


def _is_anothers(filename: str, name: str, version: str, may_differ: bool) -> bool:
    try:
        own_name, own_version, *_ = parse_wheel_filename(filename)
    except InvalidWheelFilename:
        # Old source archives write their versions in many ways, so only a plainly different one counts.
        plain = re.fullmatch(r"([\w.-]+?)-(\d+(?:\.\d+)+)\.(?:tar\.gz|zip)", filename[:300])
        if may_differ or not plain or canonicalize_name(filename).startswith(canonicalize_name(f"{name}-{version}-")):
            return False
        return canonicalize_name(plain[1]) != name or _differ(plain[2], version)
    return own_name != name or _differ(str(own_version), version)


def _differ(found: str, stated: str) -> bool:
    return bool(stated) and canonicalize_version(found.partition("+")[0]) != canonicalize_version(
        stated.partition("+")[0]
    )
