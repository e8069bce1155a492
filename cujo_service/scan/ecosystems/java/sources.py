"""Finds where a change alters what a build downloads from: its repositories, and its wrapper."""

import posixpath
import re
from collections.abc import Iterator

from cujo_sandbox.gateway.sites import without_credentials
from cujo_service.scan.ecosystems.java.builds import GRADLE, POM, Build, child_text, read_pom, root_of
from cujo_service.scan.model.changes import Change
from cujo_service.scan.model.observations import Notice
from cujo_service.scan.model.rules import Rule
from cujo_service.scan.repository.tree import Tree
from cujo_service.text import one_line

MAX_NOTICES = 20  # of one file
MAX_ADDRESS = 2_000  # characters
# A box starts the store's tool in a wrapper's place, so nothing sees what this code does.
_WRAPPER_CODE = re.compile(r"(maven|gradle)-wrapper\.jar|(mvnw|gradlew)(\.bat|\.cmd)?|MavenWrapperDownloader\.java")
_WRAPPER_SETTINGS = ("maven-wrapper.properties", "gradle-wrapper.properties")
_GRADLE_PROPERTIES = "gradle.properties"
_SCRIPTS = (".gradle", ".gradle.kts")
_ADDRESS = re.compile(r"\w++://")
_ASSIGNED_ADDRESS = re.compile(r"""\b(\w++)(?:: *String)? *+= *+(?:uri\()?["'](\w++://[^"'\n]*+)""")
_APPLIED_ADDRESS = re.compile(r"""\bapply[ (]++from *+[:=] *+(?:uri\()?["'](\w++://[^"'\n]*+)""")
# A script's comments, strings, and braces with the name before them. Nothing else of it is read.
_SCRIPT_PART = re.compile(
    r"""//[^\n]*|/\*(?s:.*?)(?:\*/|\Z)|"[^"\n]*"|'[^'\n]*'|(?P<block>[\w.]*+)\s*+\{|\}|[\w.]++|\s++"""
)
_PUBLISHING = re.compile(r"(?i)publish|upload")


def notices(base: Tree, head: Tree, change: Change) -> Iterator[Notice]:
    if not (path := change.new):
        return
    name = posixpath.basename(path)
    if _WRAPPER_CODE.fullmatch(name):
        if change.old not in base.entries or base.entries[change.old].id != head.entries[path].id:
            yield Notice(rule=Rule.SOURCE_CHANGED, subject="wherever its new code says", path=path)
        return
    before = set(_addresses(base, change.old)) if change.old else set()
    added = [address for address in dict.fromkeys(_addresses(head, path)) if address not in before]
    for address in added[:MAX_NOTICES]:
        lines = enumerate((head.text(path) or "").replace("\\:", ":").split("\n"), start=1)
        line = next((number for number, text in lines if address in text), None)
        subject = one_line(without_credentials(address) or address, 200)
        yield Notice(rule=Rule.SOURCE_CHANGED, subject=subject, path=path, line=line)


def _addresses(tree: Tree, path: str) -> list[str]:
    name = posixpath.basename(path)
    if name == POM or name.endswith("settings.xml"):
        found = list(_in_pom(tree, path))
    elif name.endswith(_SCRIPTS):
        found = _in_script(tree, path)
    elif name == _GRADLE_PROPERTIES:
        found = _used_as_repositories(tree, path)
    elif name in _WRAPPER_SETTINGS:
        found = [value for key, value in _properties(tree, path).items() if key in ("distributionUrl", "wrapperUrl")]
    else:
        return []
    return [address[:MAX_ADDRESS].rstrip("/") for address in found if address]


def _in_pom(tree: Tree, path: str) -> Iterator[str]:
    pom = read_pom(tree, path)
    entries = pom.iterfind("{*}properties/*")
    values = {entry.tag.rpartition("}")[2]: (entry.text or "").strip()[:MAX_ADDRESS] for entry in entries}
    for tag in ("repositories", "pluginRepositories", "mirrors"):
        for repository in pom.iterfind(f".//{{*}}{tag}/*"):
            address = child_text(repository, "url")
            yield re.sub(r"\$\{([^{}]*)\}", lambda name: values.get(name[1], name[0]), address, count=3)


def _properties(tree: Tree, path: str) -> dict[str, str]:
    """Return the values in a `.properties` file by their keys, with its escapes and continued lines undone."""

    def unescaped(text: str) -> str:
        return re.sub(r"\\(?:u([\da-fA-F]{4})|(.))", lambda found: found[2] or chr(int(found[1], 16)), text)

    text = re.sub(r"(?m)^[ \t\f]*+[#!].*", "", re.sub(r"\r\n?", "\n", tree.text(path) or ""))
    rows = re.findall(r"(?m)^[ \t\f]*+([^\s=:]++)[ \t\f]*+[=:]?(.*)", re.sub(r"\\\n[ \t\f]*", "", text))
    return {unescaped(key): unescaped(value).strip().encode(errors="replace").decode() for key, value in rows}


def _in_script(tree: Tree, path: str) -> list[str]:
    """Return the addresses of a script's repositories, spelt out or in variables, and of scripts that it applies."""
    script, root = tree.text(path) or "", root_of(tree, path)
    values = _properties(tree, posixpath.join(root or "", _GRADLE_PROPERTIES)) | dict(_ASSIGNED_ADDRESS.findall(script))
    found = [word if _ADDRESS.match(word) else values.get(word, "") for word in _repository_words(script)]
    return [*filter(_ADDRESS.match, dict.fromkeys(found)), *_APPLIED_ADDRESS.findall(script)]


def _used_as_repositories(tree: Tree, path: str) -> list[str]:
    """Return the addresses in a `gradle.properties` whose keys the build's scripts name among their repositories."""
    addresses = {key: value for key, value in _properties(tree, path).items() if _ADDRESS.match(value)}
    root = root_of(tree, path)
    manifests = Build(tree, root, (GRADLE,)).manifests(GRADLE) if addresses and root is not None else []
    words = {word for each in manifests if each.endswith(_SCRIPTS) for word in _repository_words(tree.text(each) or "")}
    return [address for key, address in addresses.items() if key in words]


def _repository_words(script: str) -> Iterator[str]:
    """Yield the strings and names that stand in a `repositories` block, unless it says where to publish."""
    # For each open block, whether it is for publishing and whether it lists repositories.
    blocks = [(False, False)]
    for part in _SCRIPT_PART.finditer(script):
        is_publishing, is_listing = blocks[-1]
        if (name := part["block"]) is not None:
            blocks.append((is_publishing or bool(_PUBLISHING.search(name)), is_listing or "repositories" in name))
        elif part[0] == "}" and len(blocks) > 1:
            blocks.pop()
        elif is_listing and not is_publishing and not part[0].startswith("/"):
            yield (word := part[0].strip("\"'"))
            yield from () if _ADDRESS.match(word) else re.findall(r"\w+", word)
