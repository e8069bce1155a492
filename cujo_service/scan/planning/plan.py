"""Decides from the changed files what to run."""

import posixpath
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

from cujo_service.scan.accounting import Planned, Skipped
from cujo_service.scan.ecosystems.catalogue import ECOSYSTEMS
from cujo_service.scan.observations import Absent, Side
from cujo_service.scan.planning.projects import Suite, Target, suites_for
from cujo_service.scan.repository.commits import Change
from cujo_service.scan.repository.policy import Policy, read_policy
from cujo_service.scan.repository.tree import Tree
from cujo_service.scan.request import ScanRequest
from cujo_service.settings.scan import ScanSettings

MAX_PROJECTS = 30

# A manifest below one of these is a sample, or somebody else's code, and often cannot be installed.
_NOT_PROJECTS = re.compile(
    r"(^|/)(node_modules|vendor|third[_-]party|(__)?fixtures?(__)?|test[_-]?data|tests?|__tests__|docs?"
    r"|examples?|samples?|templates?|\.[^/]+|[^/]*\{\{[^/]*)(/|$)",
    re.IGNORECASE,
)
_MANIFEST = re.compile(
    r"(requirements[^/]*(/[^/]+)?\.(txt|in)|\.toml|\.lock|lock\.yaml|package(-lock)?\.json"
    r"|setup\.(py|cfg)|tox\.ini|Pipfile|^\.cujo\.ya?ml)$"
)


@dataclass(frozen=True)
class Plan:
    base: Tree
    head: Tree
    changes: list[Change]
    policy: Policy
    timeout: int
    code_hosts: tuple[str, ...]
    targets: list[Target]
    dependency_folders: dict[str, list[str]]  # by ecosystem
    left_out: tuple[str, ...]
    dependents_left_out: tuple[str, ...]
    planned: tuple[Planned, ...] = ()
    skipped: tuple[Skipped, ...] = ()

    @classmethod
    def of(cls, request: ScanRequest, settings: ScanSettings) -> "Plan":
        repository = request.repository
        trees = {commit: repository.tree(commit) for commit in (request.base, request.head, request.policy_commit)}
        base, head = trees[request.base], trees[request.head]
        policy = read_policy(trees[request.policy_commit], settings)
        # Listing a tree checks its size, which has to come before git is asked to compare it.
        changes = repository.changes(base.commit, head.commit) if base.paths | head.paths else []
        changed = sorted({path for change in changes for path in (change.old, change.new) if path})
        targets = find_targets(base, head, changed)
        dependents = (
            [] if policy.declares_commands else [each for each in _dependents(head, changed) if each not in targets]
        )
        room = max(0, MAX_PROJECTS - len(targets))
        folders = {each.name: each.dependency_folders(base, head, changed) for each in ECOSYSTEMS}
        left_out = [folder for each in folders.values() for folder in each[MAX_PROJECTS:]]
        if not policy.declares_commands:
            left_out += [target.folder for target in targets[MAX_PROJECTS:]]
        return cls(
            base=base,
            head=head,
            changes=changes,
            policy=policy,
            timeout=policy.timeout or settings.timeout,
            code_hosts=tuple(sorted({*git_hosts(base, settings.code_hosts), *git_hosts(head, settings.code_hosts)})),
            targets=targets[:MAX_PROJECTS] + dependents[:room],
            dependency_folders={name: each[:MAX_PROJECTS] for name, each in folders.items()},
            left_out=tuple(sorted(set(left_out))),
            dependents_left_out=tuple(each.folder for each in dependents[room:]),
        )

    def suites(self, side: Side) -> dict[str, Suite]:
        """New ones on each call: a suite serves one box."""
        return suites_for(self.base if side == "base" else self.head, self.targets, self.policy)


def find_targets(base: Tree, head: Tree, changed: Collection[str]) -> list[Target]:
    """The root's projects, and every project that holds a changed file.

    If that is none, the change may be to something that the projects share, so all of them run.
    """
    return _targets_in(_folders(changed), base, head) or every_target(head)


def _dependents(head: Tree, changed: Collection[str]) -> list[Target]:
    users = [Target(ecosystem, folder) for ecosystem in ECOSYSTEMS for folder in ecosystem.dependents(head, changed)]
    return [each for each in users if not _NOT_PROJECTS.search(each.folder)]


def every_target(tree: Tree) -> list[Target]:
    return _targets_in(_folders(tree.paths), tree)


def _targets_in(folders: list[str], *trees: Tree) -> list[Target]:
    candidates = (Target(ecosystem, folder) for folder in folders for ecosystem in ECOSYSTEMS)
    return [target for target in candidates if any(target.project(tree) for tree in trees)]


def _folders(paths: Iterable[str]) -> list[str]:
    """The root and each folder above one of the paths, shallowest first."""
    folders = {""}
    for path in paths:
        while (path := posixpath.dirname(path)) not in folders:
            folders.add(path)
    return sorted(
        (each for each in folders if not _NOT_PROJECTS.search(each)), key=lambda each: (each.count("/"), each)
    )


def git_hosts(tree: Tree, code_hosts: Collection[str]) -> Iterator[str]:
    """Those of the operator's code hosts that a manifest takes a git dependency from."""
    manifests = [tree.text(path) or "" for path in tree.paths if _MANIFEST.search(path)] if code_hosts else []
    for host in code_hosts:
        use = re.compile(rf"""(git(\+\w+)?://|git\s?=\s?["']\w+://)([\w.-]+@)?{re.escape(host)}[/:]""")
        if any(use.search(manifest) for manifest in manifests):
            yield host


def absent_from_box(tree: Tree) -> Absent:
    return Absent(submodules=tuple(tree.submodules), lfs="filter=lfs" in (tree.text(".gitattributes") or ""))
