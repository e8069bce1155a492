"""Finds dependencies that a change names outside any manifest: images, and what a script or a hook installs.

Nothing examines these, so each is listed by name.
"""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from cujo_service.errors import CujoError
from cujo_service.scan.ecosystems.catalogue import ECOSYSTEMS
from cujo_service.scan.model.accounting import Effect, Skipped
from cujo_service.scan.model.changes import Change
from cujo_service.scan.repository.fields import listed, mapping, text
from cujo_service.scan.repository.tree import Tree
from cujo_service.scan.repository.yaml_file import load_settings_file
from cujo_service.text import one_line

MAX_NAMED = 30  # of one file; the rest are counted
_MAX_LINE = 4_000

_CONTAINER_FILE = re.compile(r"(Docker|Container)file", re.IGNORECASE)
_BASE_IMAGE = re.compile(r"\s*(?:FROM\s+(?:--\S+\s+)*|COPY\s+(?:--\S+\s+)*?--from=)(\S+)", re.IGNORECASE)
_STAGE = re.compile(r"^[ \t]*FROM[ \t][^\n]{1,500}[ \t]AS[ \t]+(\S+)", re.IGNORECASE | re.MULTILINE)
_YAML_KEY = re.compile(r"""[\s-]*(image|container|uses):\s+["']?([\w$][^\s"']*)""")
_HOOKS_FILE = re.compile(r"\.pre-commit-config\.ya?ml")
_SYSTEM_INSTALLS = ("apt-get install", "apt install", "apk add", "dnf install", "yum install", "brew install")
_END_OF_COMMAND = re.compile(r"[;|&#`]|\s\d?[<>]\s|\$\(")
_WORD = re.compile(r"""[^\s"'(),\\]+""")
_PACKAGE = re.compile(r"(?![\d.]+$)@?\w[\w.+:/@\[\]^~<>=!*${}-]*(?<!:)(?<!\.txt)")
_OPTION_WITH_VALUE = re.compile(r"-[rcefit]|--(requirement|constraint|editable|target|prefix|[a-z]*version|features)")


class NamedDependency(NamedTuple):
    kind: str
    name: str  # with its version, as written


def newly_named(base: Tree, head: Tree, change: Change, *, with_actions: bool = True) -> Iterator[Skipped]:
    """A record for each dependency that a file names on head, and did not on base."""
    if not change.new:
        return
    before = _named_in(base, change.old) if change.old else {}
    fresh = [(named, line) for named, line in _named_in(head, change.new).items() if named not in before]
    fresh = [(named, line) for named, line in fresh if with_actions or named.kind != "action"]
    for named, line in fresh[:MAX_NAMED]:
        reason = f"{change.new} names it, and nothing examines a dependency that comes in that way"
        yield Skipped(one_line(f"the {named.kind} {named.name}", 200), reason, Effect.NONE, path=change.new, line=line)
    if rest := fresh[MAX_NAMED:]:
        what = f"{len(rest):,} more dependencies that {change.new} names"
        yield Skipped(what, f"only the first {MAX_NAMED} are listed", Effect.NONE, path=change.new)


def _named_in(tree: Tree, path: str) -> dict[NamedDependency, int]:
    """Each with its first line."""
    content, name = tree.text(path) or "", posixpath.basename(path)
    found = dict(_hooks(tree, path)) if _HOOKS_FILE.fullmatch(name) else {}
    is_container_file = bool(_CONTAINER_FILE.search(name))
    stages = {"scratch", *map(str.lower, _STAGE.findall(content))} if is_container_file else set()
    commands = _commands()
    for number, line in _logical_lines(content):
        if is_container_file and (image := _BASE_IMAGE.match(line)) and image[1].lower() not in stages:
            found.setdefault(NamedDependency("image", image[1]), number)
        if name.endswith((".yml", ".yaml")) and (key := _YAML_KEY.match(line)) and not key[2].startswith("$/"):
            found.setdefault(NamedDependency("action" if key[1] == "uses" else "image", key[2]), number)
        for package in _installed_by(line, commands):
            # A manifest that declares a package may also run it by name.
            if f'"{package}":' not in content:
                found.setdefault(NamedDependency("package", package), number)
    return found


def _logical_lines(content: str) -> Iterator[tuple[int, str]]:
    """Lines with their numbers, each joined with those that a backslash continues it on. Comments are left out."""
    start, joined = 1, ""
    for number, line in enumerate(content.split("\n"), start=1):
        if not line.lstrip().startswith("#"):
            joined = f"{joined} {line.rstrip()}"[:_MAX_LINE]
        if not line.rstrip().endswith("\\"):
            yield start, joined
            start, joined = number + 1, ""


def _hooks(tree: Tree, path: str) -> Iterator[tuple[NamedDependency, int]]:
    """Yield the packages that pre-commit installs beside its hooks."""
    try:
        repositories = listed(load_settings_file(tree, path).get("repos"))
    except CujoError:  # that has a record of its own
        return
    content = tree.text(path) or ""
    for repository in map(mapping, repositories):
        address = text(repository.get("repo"))
        line = content.count("\n", 0, max(0, content.find(address))) + 1
        for hook in map(mapping, listed(repository.get("hooks"))):
            yield from (
                (NamedDependency("package", text(package)), line)
                for package in listed(hook.get("additional_dependencies"))
            )


def _installed_by(line: str, commands: list[tuple[re.Pattern[str], bool]]) -> Iterator[str]:
    """The packages that commands on this line fetch by name."""
    for pattern, takes_one in commands:
        for command in pattern.finditer(line):
            packages = list(_arguments(_END_OF_COMMAND.split(line[command.end() :], maxsplit=1)[0]))
            yield from (name for name in packages[:1] if not _is_source_file(name)) if takes_one else packages


def _is_source_file(word: str) -> bool:
    return any(word.endswith(ecosystem.sources) for ecosystem in ECOSYSTEMS)


def _arguments(rest: str) -> Iterator[str]:
    words = _WORD.findall(rest)
    for before, word in zip(["", *words], words, strict=False):
        if _PACKAGE.fullmatch(word) and not _OPTION_WITH_VALUE.fullmatch(before):
            yield word


def _commands() -> list[tuple[re.Pattern[str], bool]]:
    """Patterns for the commands that fetch packages by name, and whether only their first argument is one."""
    installs = [*_SYSTEM_INSTALLS, *(command for ecosystem in ECOSYSTEMS for command in ecosystem.install_commands)]
    runs = [command for ecosystem in ECOSYSTEMS for command in ecosystem.run_commands]
    between = r"\s+(?:-\S+\s+){0,5}"
    return [
        (re.compile(rf"(?<![\w-])(?:{'|'.join(command.replace(' ', between) for command in group)})[\s(]"), takes_one)
        for group, takes_one in ((installs, False), (runs, True))
    ]
