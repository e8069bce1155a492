"""An install and a test command: those that an ecosystem found, or those that the policy declares."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from cujo_sandbox.reports import StepReport
from cujo_service.scan.ecosystems.catalogue import ECOSYSTEMS
from cujo_service.scan.ecosystems.command_chains import stops_early
from cujo_service.scan.ecosystems.commands import Role, commands
from cujo_service.scan.ecosystems.descriptor import Ecosystem
from cujo_service.scan.ecosystems.interface import Project, ProjectCommands, Runner, Shell
from cujo_service.scan.ecosystems.junit import other_runner
from cujo_service.scan.model.causes import Cause, box_lacks
from cujo_service.scan.model.ids import DECLARED, ProjectId
from cujo_service.scan.model.policy import Policy
from cujo_service.scan.model.result import Phase
from cujo_service.scan.model.testing import Readiness, TestRun, merged
from cujo_service.scan.planning.prepared import Prepared
from cujo_service.scan.planning.recipe import Recipe
from cujo_service.scan.planning.shells import joined
from cujo_service.scan.planning.ways import SharedByProjects, Ways
from cujo_service.scan.repository.tree import Tree
from cujo_service.text import last_lines, one_line

_NOT_FOUND = 127


@dataclass(frozen=True)
class PlannedProject:
    """A project that at least one side has."""

    ecosystem: Ecosystem
    folder: str

    @property
    def id(self) -> ProjectId:
        return ProjectId(self.ecosystem.name, self.folder)

    def found_in(self, tree: Tree) -> Project | None:
        return self.ecosystem.projects.find(tree, self.folder) if self.ecosystem.projects else None

    def has_tests(self, tree: Tree) -> bool:
        project = self.found_in(tree)
        return project is not None and project.describe()[1] is not None


def covered_by_policy(project: PlannedProject, policy: Policy) -> bool:
    """A declared `test` speaks for the whole repository, and a declared `install` for its root."""
    return bool(policy.test or (policy.install and not project.folder))


def projects_for(
    tree: Tree,
    planned_projects: Sequence[PlannedProject],
    policy: Policy,
    recipes: Mapping[ProjectId, Recipe] | None = None,
    base_recipes: Mapping[ProjectId, Recipe] | None = None,
    on_base: Callable[[ProjectId], TestRun | None] = lambda _project_id: None,
) -> dict[ProjectId, ProjectCommands]:
    """Return what this side runs. Head is given base's recipes, and `on_base` waits for base's run of a project."""
    projects: dict[ProjectId, ProjectCommands] = (
        {DECLARED: _declared(tree, planned_projects, policy)} if policy.declares_commands else {}
    )
    for planned in planned_projects:
        project = planned.found_in(tree)
        if project and not covered_by_policy(planned, policy):
            projects[planned.id] = project
    shared = SharedByProjects(tree, policy)
    for number, (project_id, own) in enumerate(projects.items()):
        recipe, base = (recipes or {}).get(project_id, Recipe()), (base_recipes or {}).get(project_id)
        has_job = recipe.job or (base and base.job)
        ways = Ways(project_id, own, shared, recipe, base, partial(on_base, project_id)) if has_job else None
        # The policy's set-up is for the whole repository, so it runs with the first project.
        projects[project_id] = Prepared(project_id, own, "" if number else policy.setup or "", ways)
    return projects


def _declared(tree: Tree, planned_projects: Sequence[PlannedProject], policy: Policy) -> "PolicyCommands":
    at_root = {
        each.ecosystem: project for each in planned_projects if not each.folder and (project := each.found_in(tree))
    }
    install = commands(policy.install or "")
    installed = [
        each
        for each in at_root
        if each.projects and any(each.projects.role(tree, command) is Role.INSTALL for command in install)
    ]
    # A declared `pip install` says nothing of the root's package.json, whose tests still need their packages.
    uncovered = [
        project for each, project in at_root.items() if installed and each not in installed and not policy.test
    ]
    projects = list(at_root.values())
    # The box's own tools are read-only, so a declared install needs somewhere to install to, whatever the root holds.
    for ecosystem in ECOSYSTEMS:
        if policy.install and ecosystem not in at_root and ecosystem.projects and ecosystem.projects.blank:
            projects.append(ecosystem.projects.blank(tree))
    return PolicyCommands(policy, projects, uncovered)


@dataclass(frozen=True)
class PolicyCommands:
    """The policy's commands, in the environments of the root's projects, which also supply a missing command."""

    policy: Policy
    projects: Sequence[Project]
    uncovered: Sequence[Project] = ()  # those that the declared `install` leaves to install themselves

    def install(self, runner: Runner) -> Readiness:
        command = self.policy.install
        for project in self.projects:
            is_covered = command and project not in self.uncovered
            if not (outcome := project.prepare(runner) if is_covered else project.install(runner)).ok:
                return outcome
        if not command:
            return Readiness(ok=True)
        shell = self.shell()
        report = runner.run(Phase.INSTALL, _name(command), f"set -e\n{command}", env=shell.env, files=shell.files)
        return Readiness(report.ok, last_lines(report.output), _missing_program(report))

    def shell(self) -> Shell:
        return joined([project.shell() for project in self.projects])

    def test(self, runner: Runner, only: Sequence[str] = ()) -> TestRun | None:
        if not (command := self.policy.test):
            return merged([project.test(runner) for project in self.projects])
        shell = self.shell()
        collect = (*shell.collect, "**/*.xml")
        report = runner.run(
            Phase.TEST, _name(command), f"set -e\n{command}", env=shell.env, files=shell.files, collect=collect
        )
        run = shell.results(report) or replace(
            other_runner(report, _name(command), last_lines(report.output)), obstacle=_missing_program(report)
        )
        return replace(run, stops_early=stops_early(command))


def _name(command: str) -> str:
    return one_line(command.replace("\n", "; "), 60)


def _missing_program(report: StepReport) -> Cause | None:
    """Only where the box lacks a program. A script that the pull request removed is "No such file"."""
    missing = [line for line in report.output.splitlines() if line.endswith("command not found")]
    if report.exit_code != _NOT_FOUND or not missing:
        return None
    fix = "Name it under `tools` in `.cujo.yml`, or have `install` fetch it."
    return box_lacks(f"The box lacks a program ({one_line(missing[-1], 100)}).", fix)
