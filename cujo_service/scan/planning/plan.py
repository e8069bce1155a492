"""Decides from the changed files what to run."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

from cujo_service.scan.ecosystems.catalogue import ECOSYSTEMS
from cujo_service.scan.ecosystems.interface import ProjectCommands
from cujo_service.scan.model.accounting import MAX_PROJECTS, Effect, Planned, Skipped
from cujo_service.scan.model.changes import Change
from cujo_service.scan.model.ids import DECLARED, ProjectId
from cujo_service.scan.model.observations import Absent, Side, SideSeen
from cujo_service.scan.model.policy import Policy
from cujo_service.scan.model.testing import TestRun
from cujo_service.scan.planning.discovery import find_dependents, find_projects, is_sample, skipped_projects, sorted_out
from cujo_service.scan.planning.ownership import walk
from cujo_service.scan.planning.projects import PlannedProject, covered_by_policy, projects_for
from cujo_service.scan.planning.recipe import Recipe
from cujo_service.scan.planning.routes.registry_facts import NO_FACTS, RegistryFacts
from cujo_service.scan.planning.routes.survey import Routes
from cujo_service.scan.planning.tools.toolset import WantedTools, without_servers
from cujo_service.scan.planning.tools.wanted import wanted_by
from cujo_service.scan.planning.workflows.choice import Workflows
from cujo_service.scan.repository.policy import POLICY_FILES, read_policy
from cujo_service.scan.repository.tree import Tree
from cujo_service.scan.request import ScanRequest
from cujo_service.settings.scan import ScanSettings


@dataclass(frozen=True)
class Plan:
    base: Tree
    head: Tree
    changes: list[Change]
    policy: Policy
    max_wake_seconds: int
    code_hosts: tuple[str, ...]
    to_test: list[PlannedProject]
    dependency_folders: dict[str, list[str]]  # by ecosystem
    skipped_folders: tuple[str, ...]
    skipped_dependents: tuple[str, ...]
    timeout: int = 0  # for a step; like the fields below, it is known once the recipes are
    planned: tuple[Planned, ...] = ()
    skipped: tuple[Skipped, ...] = ()
    recipes: Mapping[Side, Mapping[ProjectId, Recipe]] = field(default_factory=dict)  # each side has its own job
    routes: Routes = field(default_factory=Routes)

    @classmethod
    def of(cls, request: ScanRequest, settings: ScanSettings, facts: RegistryFacts = NO_FACTS) -> "Plan":
        repository = request.repository
        trees = {commit: repository.tree(commit) for commit in (request.base, request.head, request.policy_commit)}
        base, head = trees[request.base], trees[request.head]
        policy = request.trial_policy or read_policy(trees[request.policy_commit], settings)
        # Listing a tree checks its size, which has to come before git is asked to compare it.
        changes = repository.changes(base.commit, head.commit) if base.paths | head.paths else []
        changed = sorted({path for change in changes for path in (change.old, change.new) if path})
        projects = [] if request.tried else find_projects(base, head, changed)
        dependents, unsearched = (
            ([], []) if policy.test or request.tried else find_dependents(base, head, changed, projects)
        )
        room = max(0, MAX_PROJECTS - len(projects))
        folders, unread = _dependency_folders(base, head, changed)
        skipped_folders = [folder for each in folders.values() for folder in each[MAX_PROJECTS:]]
        if not policy.test:
            skipped_folders += [project.folder for project in projects[MAX_PROJECTS:]]
        plan = cls(
            base=base,
            head=head,
            changes=changes,
            policy=policy,
            max_wake_seconds=settings.max_wake_seconds,
            code_hosts=tuple(sorted({*git_hosts(base, settings.code_hosts), *git_hosts(head, settings.code_hosts)})),
            to_test=projects[:MAX_PROJECTS] + dependents[:room],
            dependency_folders={name: each[:MAX_PROJECTS] for name, each in folders.items()},
            skipped_folders=tuple(sorted(set(skipped_folders))),
            skipped_dependents=tuple(each.folder for each in dependents[room:]),
        )
        workflows = Workflows(head)
        before, after = plan._recipes(Workflows(base)), plan._recipes(workflows)
        after = {project_id: recipe.on_head(before[project_id]) for project_id, recipe in after.items()}
        recipes: dict[Side, Mapping[ProjectId, Recipe]] = {"base": before, "head": after}
        routes = Routes.of(base, head, changes, facts)
        skipped = [
            *([] if policy.test or request.tried else skipped_projects(head, changed, projects)),
            *plan._left_to_the_policy(),
            *unsearched,
            *unread,
            *walk(base, head, changes, folders).skipped,
            *routes.skipped,
            *workflows.skipped(),
            *(each for project_id in plan._running() for each in after[project_id].skipped),
        ]
        planned = tuple(plan._planned(dependents))
        timeout = policy.timeout or _timeout_for((before[project_id] for project_id in plan._running()), settings)
        unique = tuple(dict.fromkeys(skipped))
        return replace(plan, recipes=recipes, routes=routes, planned=planned, skipped=unique, timeout=timeout)

    def projects(self, side: Side, base: Callable[[], SideSeen] | None = None) -> dict[ProjectId, ProjectCommands]:
        """Return new ones on each call, as each serves one box. On head, `base` waits for the base turn."""

        def on_base(project_id: ProjectId) -> TestRun | None:
            seen = base().projects.get(project_id) if base else None
            return seen.tests if seen else None

        base_recipes = self.recipes["base"] if side == "head" else None
        return projects_for(self._tree(side), self.to_test, self.policy, self.recipes[side], base_recipes, on_base)

    def wanted(self, side: Side) -> dict[ProjectId, WantedTools]:
        """The tools and servers that each project, and each folder of dependencies, asks for."""
        tree, runs = self._tree(side), self._running()
        present = [*(each for each in self.to_test if each.found_in(tree)), *self._examined()]
        members = {project.id: [project] for project in present}
        if self.policy.declares_commands:
            members = {DECLARED: [each for each in self._at_root() if each.found_in(tree)], **members}
        wanted = {
            project_id: wanted_by(each, self.recipes[side].get(project_id, Recipe()), tree, self.base)
            for project_id, each in members.items()
        }
        return {
            project_id: each if project_id in runs else without_servers(each) for project_id, each in wanted.items()
        }

    def archive_checksums(self, side: Side) -> set[str]:
        """Return the SHA-512s of the archives that the side's installs are known to need."""
        return {
            checksum
            for project in self.to_test
            if project.ecosystem.projects
            for checksum in project.ecosystem.projects.checksums(self._tree(side), project.folder)
        }

    def _tree(self, side: Side) -> Tree:
        return self.base if side == "base" else self.head

    def _at_root(self) -> list[PlannedProject]:
        return [project for project in self.to_test if not project.folder]

    def _examined(self) -> list[PlannedProject]:
        return [PlannedProject(each, folder) for each in ECOSYSTEMS for folder in self.dependency_folders[each.name]]

    def _every_project(self) -> list[PlannedProject]:
        return list(dict.fromkeys((*self.to_test, *self._examined())))

    def _own_projects(self) -> list[PlannedProject]:
        return [project for project in self.to_test if not covered_by_policy(project, self.policy)]

    def _running(self) -> list[ProjectId]:
        own = [project.id for project in self._own_projects()]
        return [DECLARED, *own] if self.policy.declares_commands else own

    def _recipes(self, workflows: Workflows) -> dict[ProjectId, Recipe]:
        found = {each.id: workflows.recipe(each.ecosystem, each.folder) for each in self._every_project()}
        recipes = {project_id: recipe.under(self.policy) for project_id, recipe in found.items()}
        if self.policy.declares_commands:
            likeliest = next((each for each in found.values() if each.job), Recipe())
            recipes[DECLARED] = likeliest.under(self.policy)
        return recipes

    def _planned(self, dependents: list[PlannedProject]) -> Iterator[Planned]:
        if self.policy.declares_commands:
            yield Planned("project", DECLARED.ecosystem, "")
        for project in self._own_projects():
            if project.found_in(self.head):
                is_untouched = project in dependents or not (project.has_tests(self.head) or self._touches(project))
                yield Planned("project", project.ecosystem.name, project.folder, is_sample(project), is_untouched)
        for name, folders in self.dependency_folders.items():
            yield from (Planned("dependencies", name, folder) for folder in folders)

    def _touches(self, project: PlannedProject) -> bool:
        """Whether the change alters a project's dependencies, or a source or manifest of its kind in its folder."""
        ecosystem = project.ecosystem
        paths = (path for change in self.changes for path in (change.old, change.new) if path)
        return project.folder in self.dependency_folders[ecosystem.name] or any(
            path.endswith(ecosystem.sources) or re.search(ecosystem.manifests, path)
            for path in paths
            if path.startswith(project.id.prefix)
        )

    def _left_to_the_policy(self) -> Iterator[Skipped]:
        for project in self.to_test:
            if self.policy.test and project.folder not in self.policy.test and project.has_tests(self.head):
                reason = "its tests ran only as far as the `test` in `.cujo.yml` reaches them"
                yield Skipped(project.folder, reason, Effect.NONE)


def _timeout_for(on_base: Iterable[Recipe], settings: ScanSettings) -> int:
    """Return the seconds for a step: as many as base's slowest job may take, unless the operator has chosen."""
    if "timeout" in settings.model_fields_set:
        return settings.timeout
    allowed = max((recipe.job.seconds_allowed for recipe in on_base if recipe.job), default=0)
    return max(settings.timeout, min(allowed, settings.max_timeout))


def _dependency_folders(base: Tree, head: Tree, changed: Collection[str]) -> tuple[dict[str, list[str]], list[Skipped]]:
    """By ecosystem, the folders whose dependencies may have changed; and what the search for them left out."""
    folders: dict[str, list[str]] = {}
    skipped: list[Skipped] = []
    for ecosystem in ECOSYSTEMS:
        found = ecosystem.dependencies.folders(base, head, changed) if ecosystem.dependencies else ()
        folders[ecosystem.name], past_the_limit = sorted_out(found)
        skipped += past_the_limit
    return folders, skipped


def git_hosts(tree: Tree, code_hosts: Collection[str]) -> Iterator[str]:
    """Those of the operator's code hosts that a manifest takes a git dependency or an archive from.

    A host hands its archives out through one of its subdomains, so those count with it.
    """
    patterns = (ecosystem.manifests for ecosystem in ECOSYSTEMS if ecosystem.manifests)
    paths = [*filter(re.compile("|".join(patterns)).search, tree.paths), *POLICY_FILES] if code_hosts else []
    manifests = [tree.text(path) or "" for path in paths]
    used = [host for host in code_hosts if any(map(_dependency_on(host).search, manifests))]
    yield from (host for host in code_hosts if any(f".{host}".endswith(f".{each}") for each in used))


def _dependency_on(host: str) -> re.Pattern[str]:
    by_git = rf"""(git(\+\w+)?://|git\s?=\s?["']\w+://)([\w.-]+@)?{re.escape(host)}[/:]"""
    archive = rf"https://{re.escape(host)}/[\w./-]{{1,200}}/(tarball|zipball|archive|tar\.gz)/"
    shorthand = rf'": ?"{re.escape(host.partition(".")[0])}:[\w.-]+/'  # npm's `github:owner/name`
    return re.compile(f"{by_git}|{archive}|{shorthand}")


def absent_from_box(tree: Tree) -> Absent:
    return Absent(submodules=tuple(tree.submodules), lfs="filter=lfs" in (tree.text(".gitattributes") or ""))
