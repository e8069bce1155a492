"""Walks the changed files, and gives each an owner or a record that nothing checks it."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from cujo_service.scan.ecosystems.catalogue import ECOSYSTEMS
from cujo_service.scan.model.accounting import Effect, Skipped
from cujo_service.scan.model.changes import Change
from cujo_service.scan.planning.foreign import foreign_manifest, foreign_source
from cujo_service.scan.planning.routes.auto_runs import is_auto_run_settings
from cujo_service.scan.planning.routes.named import newly_named
from cujo_service.scan.repository.git import TooLargeError
from cujo_service.scan.repository.policy import POLICY_FILES
from cujo_service.scan.repository.tree import Tree

MAX_NAMED = 10  # files in one record; each further record takes as many again
MAX_RECORDS = 10  # for one reason; the last counts the rest
MAX_READ = 1_000  # changed files that are searched for dependencies named in them
MAX_READ_BYTES = 2**20  # of one such file

INERT = "inert"
# Prose, pictures, fonts, licences, and settings that only git or an editor's layout goes by.
_INERT = re.compile(
    r"\.(md|markdown|rst|adoc|png|jpe?g|gif|svg|ico|webp|avif|woff2?|ttf|otf)$|^docs?/.*\.txt$"
    r"|(^|/)(README|LICEN[CS]E(-\w+)?|COPYING|NOTICE|AUTHORS|CONTRIBUTORS|CHANGES|CHANGELOG|HISTORY|NEWS)(\.txt)?$"
    r"|(^|/)(CODEOWNERS|\.gitignore|\.gitkeep|\.editorconfig|\.mailmap|py\.typed)$",
    re.IGNORECASE,
)
_SCRIPT = re.compile(r"\.(sh|bash|zsh|fish|ps1|bat|cmd|mk)$|(^|/)(GNUmakefile|Makefile|justfile)$", re.IGNORECASE)


class _Why(NamedTuple):
    reason: str
    effect: Effect = Effect.NONE
    remedy: str = ""


@dataclass
class Ownership:
    """Each file that a change adds or alters is in `owners` or in `unowned`. A removed file can run nothing."""

    owners: dict[str, str] = field(default_factory=dict)  # by path: an ecosystem's name, a rule's, or `INERT`
    unowned: list[str] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)  # of the unowned files, and of dependencies named in any file


def walk(base: Tree, head: Tree, changes: Sequence[Change], examined: Mapping[str, Collection[str]]) -> Ownership:
    """Account for every changed file. `examined` holds, by ecosystem, the folders whose dependencies are compared."""
    paths = [change.new for change in changes if change.new]
    owners = {path: owner for path in paths if (owner := _plain_owner(head, path, examined))}
    for ecosystem in ECOSYSTEMS:
        if ecosystem.dependencies and (rest := [path for path in paths if path not in owners]):
            owners |= dict.fromkeys(ecosystem.dependencies.reads(head, rest), ecosystem.name)
    automated = {
        path: ecosystem.name
        for ecosystem in ECOSYSTEMS
        if ecosystem.automation
        for path in ecosystem.automation.reads(head, [path for path in paths if path not in owners])
    }
    unowned = [path for path in paths if path not in owners and path not in automated]
    groups: dict[_Why, list[str]] = defaultdict(list)
    for path in unowned:
        groups[_why_unowned(head, path)].append(path)
    records = [record for why, group in groups.items() for record in _records(why, group)]
    may_name = [change for change in changes if change.new and _may_name_dependencies(head, change.new, owners)]
    return Ownership(owners | automated, unowned, [*_named_dependencies(base, head, may_name, automated), *records])


def _plain_owner(head: Tree, path: str, examined: Mapping[str, Collection[str]]) -> str | None:
    """The owner that a file's path shows."""
    if path in POLICY_FILES:
        return "policy-changed"
    if is_auto_run_settings(path):
        return "auto-run"
    if foreign_manifest(path):
        return None
    if declaring := [ecosystem.name for ecosystem in ECOSYSTEMS if ecosystem.is_manifest(path)]:
        return next((name for name in declaring if posixpath.dirname(path) in examined.get(name, ())), None)
    for ecosystem in ECOSYSTEMS:
        # Waking takes every changed source file, wherever it lies, and keeps its own record of what it leaves.
        if ecosystem.waking and path.endswith(ecosystem.sources):
            return ecosystem.name
    return INERT if is_inert(head, path) else None


def is_inert(head: Tree, path: str) -> bool:
    return bool(_INERT.search(path)) and not head.is_executable(path)


def _why_unowned(head: Tree, path: str) -> _Why:
    if language := foreign_manifest(path):
        return _Why(f"{language} dependencies are not examined", Effect.WARN, "Review what it brings in by hand.")
    for ecosystem in ECOSYSTEMS:
        if ecosystem.unread_manifests and re.search(ecosystem.unread_manifests, path):
            return _Why("Cujo cannot read dependencies of this kind", Effect.WARN, "Review what it brings in by hand.")
        if ecosystem.is_manifest(path):
            return _Why("no project that Cujo found takes its dependencies from there, so they were not examined")
    titles = (ecosystem.title for ecosystem in ECOSYSTEMS if path.endswith(ecosystem.sources))
    if language := next(titles, None) or foreign_source(path):
        return _Why(f"Cujo does not wake {language} code, and watched only what an install or a test ran of it")
    if _SCRIPT.search(path) or head.is_executable(path):
        return _Why("Cujo does not wake scripts, and watched only what an install or a test ran of them")
    if path in head.submodules:
        return _Why("Cujo does not wake a submodule, and watched only what an install or a test ran of it")
    return _Why("Cujo does not examine files of this kind, and saw only what an install or a test made of them")


def _records(why: _Why, paths: list[str]) -> Iterator[Skipped]:
    """Files that warn get a record each, so that a finding can point at them. Others share one."""
    size = MAX_NAMED if why.effect is Effect.NONE else 1
    most = MAX_NAMED * MAX_RECORDS
    for start in range(0, min(len(paths), most), size):
        named = paths[start : start + size]
        yield Skipped(", ".join(named), *why, path=named[0])
    if rest := paths[most:]:
        yield Skipped(f"{len(rest):,} more files, such as {rest[0]}", *why, path=rest[0])


def _may_name_dependencies(head: Tree, path: str, owners: Mapping[str, str]) -> bool:
    """Whether a file can hold a command or an image's name. Source code and prose mostly only speak of one."""
    is_manifest = any(ecosystem.is_manifest(path) for ecosystem in ECOSYSTEMS)
    return (path not in owners or is_manifest) and head.entries[path].size <= MAX_READ_BYTES


def _named_dependencies(base: Tree, head: Tree, changes: list[Change], automated: Collection[str]) -> Iterator[Skipped]:
    """List what the files name and nothing examines. The actions in the `automated` ones are examined."""
    read = changes[:MAX_READ]
    base.load(change.old for change in read if change.old)
    head.load(change.new for change in read if change.new)
    for change in read:
        # A link may lead to a file past the limit, and so may the old version. Such a file is listed in any case.
        with suppress(TooLargeError):
            yield from newly_named(base, head, change, with_actions=change.new not in automated)
    if rest := changes[MAX_READ:]:
        what = f"dependencies that are named in {len(rest):,} changed files"
        yield Skipped(what, f"Cujo searches the first {MAX_READ:,}", Effect.NONE)
