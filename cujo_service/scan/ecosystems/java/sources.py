"""Finds where a change alters what a build downloads from: its repositories, and its wrapper."""

import posixpath
import re
from collections.abc import Iterator

from cujo_sandbox.gateway.sites import without_credentials
from cujo_service.scan.ecosystems.java.builds import POM, child_text, read_pom
from cujo_service.scan.model.changes import Change
from cujo_service.scan.model.observations import Notice
from cujo_service.scan.model.rules import Rule
from cujo_service.scan.repository.tree import Tree
from cujo_service.text import one_line

MAX_NOTICES = 20  # of one file
_WRAPPER = re.compile(r"(maven|gradle)-wrapper\.(jar|properties)")
_WRAPPER_ADDRESS = re.compile(r"(?m)^\s*(?:distribution|wrapper)Url\s*[=:]\s*(\S+)")
# A script's comments, strings, and braces with the name before them. Nothing else of it is read.
_SCRIPT_PART = re.compile(
    r"""//[^\n]*|/\*(?s:.*?)(?:\*/|\Z)|"[^"\n]*"|'[^'\n]*'|(?P<block>[\w.]*+)\s*+\{|\}|[\w.]++|\s++"""
)
_PUBLISHING = re.compile(r"(?i)publish|upload")


def notices(base: Tree, head: Tree, change: Change) -> Iterator[Notice]:
    if not (path := change.new):
        return
    name = posixpath.basename(path)
    if _WRAPPER.fullmatch(name) and name.endswith(".jar"):
        if change.old not in base.entries or base.entries[change.old].id != head.entries[path].id:
            yield Notice(rule=Rule.SOURCE_CHANGED, subject="wherever its new code says", path=path)
        return
    before = set(_addresses(base, change.old)) if change.old else set()
    for address in [address for address in dict.fromkeys(_addresses(head, path)) if address not in before][
        :MAX_NOTICES
    ]:
        lines = enumerate((head.text(path) or "").replace("\\:", ":").split("\n"), start=1)
        line = next((number for number, text in lines if address in text), None)
        subject = one_line(without_credentials(address) or address, 200)
        yield Notice(rule=Rule.SOURCE_CHANGED, subject=subject, path=path, line=line)


def _addresses(tree: Tree, path: str) -> list[str]:
    name = posixpath.basename(path)
    if name == POM:
        found = list(_in_pom(tree, path))
    elif name.endswith((".gradle", ".gradle.kts")):
        found = list(_in_script(tree.text(path) or ""))
    elif _WRAPPER.fullmatch(name):
        found = _WRAPPER_ADDRESS.findall((tree.text(path) or "").replace("\\:", ":"))
    else:
        return []
    return [address.rstrip("/") for address in found if address]


def _in_pom(tree: Tree, path: str) -> Iterator[str]:
    pom = read_pom(tree, path)
    properties = {f"${{{entry.tag.rpartition('}')[2]}}}": entry.text or "" for entry in pom.iterfind("{*}properties/*")}
    for tag in ("repositories", "pluginRepositories"):
        for repository in pom.iterfind(f".//{{*}}{tag}/*"):
            yield re.sub(r"\$\{[^{}]*\}", lambda name: properties.get(name[0], name[0]), child_text(repository, "url"))


def _in_script(script: str) -> Iterator[str]:
    """Yield the addresses that stand in a `repositories` block, unless it says where to publish."""
    # For each open block, whether it is for publishing and whether it lists repositories.
    blocks = [(False, False)]
    for part in _SCRIPT_PART.finditer(script):
        is_publishing, is_listing = blocks[-1]
        if (name := part["block"]) is not None:
            blocks.append((is_publishing or bool(_PUBLISHING.search(name)), is_listing or "repositories" in name))
        elif part[0] == "}" and len(blocks) > 1:
            blocks.pop()
        elif is_listing and not is_publishing and re.match(r"""["']\w+://""", part[0]):
            yield part[0][1:-1]
