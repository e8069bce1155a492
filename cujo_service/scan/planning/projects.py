"""An install and a test command: those that an ecosystem found, or those that the policy declares."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from cujo_sandbox.reports import StepReport
from cujo_service.scan.ecosystems.catalogue import ECOSYSTEMS
from cujo_service.scan.ecosystems.command_chains import stops_early
from cujo_service.scan.ecosystems.commands import Role, commands
from cujo_service.scan.ecosystems.descriptor import Ecosystem
from cujo_service.scan.ecosystems.interface import Project, Runner, Shell, Suite, WorkflowCommands
from cujo_service.scan.ecosystems.junit import other_runner
from cujo_service.scan.model.causes import Cause, box_lacks
from cujo_service.scan.model.ids import DECLARED, ProjectId
from cujo_service.scan.model.policy import Policy
from cujo_service.scan.model.result import Phase
from cujo_service.scan.model.testing import Readiness, TestRun
from cujo_service.scan.planning.prepared import Prepared
from cujo_service.scan.planning.recipe import Recipe, SetupStep
from cujo_service.scan.repository.tree import Tree
from cujo_service.text import last_lines, one_line

_NOT_FOUND = 127


@dataclass(frozen=True)
class Target:
    """A project that at least one side has."""

    ecosystem: Ecosystem
    folder: str

    @property
    def id(self) -> ProjectId:
        return ProjectId(self.ecosystem.name, self.folder)

    def project(self, tree: Tree, stated: WorkflowCommands | None = None) -> Project | None:
        return self.ecosystem.projects.find(tree, self.folder, stated) if self.ecosystem.projects else None

    def has_tests(self, tree: Tree) -> bool:
        project = self.project(tree)
        return project is not None and project.describe()[1] is not None


def covered_by_policy(target: Target, policy: Policy) -> bool:
    """A declared `test` speaks for the whole repository, and a declared `install` for its root."""
    return bool(policy.test or (policy.install and not target.folder))


def suites_for(
    tree: Tree,
    targets: Sequence[Target],
    policy: Policy,
    recipes: Mapping[ProjectId, Recipe] | None = None,
    base: Tree | None = None,
) -> dict[ProjectId, Suite]:
    """What this side runs. A set-up step that several projects share runs with the first."""
    recipes = recipes or {}
    suites: dict[ProjectId, Suite] = {DECLARED: _declared(tree, targets, policy)} if policy.declares_commands else {}
    for target in targets:
        project = target.project(tree, recipes.get(target.id, Recipe()).stated)
        if project and not covered_by_policy(target, policy):
            suites[target.id] = project
    taken: list[SetupStep] = []
    for project_id, suite in suites.items():
        setup = [step for step in recipes.get(project_id, Recipe()).setup if step not in taken]
        taken += setup
        suites[project_id] = Prepared(
            project_id, suite, setup, [step for step in setup if step.is_altered(base or tree, tree)]
        )
    return suites


def _declared(tree: Tree, targets: Sequence[Target], policy: Policy) -> "PolicyCommands":
    at_root = {each.ecosystem: project for each in targets if not each.folder and (project := each.project(tree))}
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


def joined(shells: Sequence[Shell]) -> Shell:
    """One shell with the tools of all. A variable that two of them extend, such as PATH, gets both extensions."""
    return Shell(
        env=layered(*(shell.env for shell in shells)),
        files={path: text for shell in shells for path, text in shell.files.items()},
        collect=tuple(pattern for shell in shells for pattern in shell.collect),
        results=lambda report: _merged([shell.results(report) for shell in shells]),
    )


def layered(*layers: Mapping[str, str]) -> dict[str, str]:
    """Later variables replace earlier ones, or extend them where they name them as `${NAME}`."""
    env: dict[str, str] = {}
    for layer in layers:
        for name, value in layer.items():
            if name == "PYTHONPATH" and env.get(name, value) != value:
                value = ":".join(filter(None, (env[name], value)))
            env[name] = value.replace(f"${{{name}}}", env.get(name, f"${{{name}}}"))
    return env


def _merged(results: Sequence[TestRun | None]) -> TestRun | None:
    if not (runs := [run for run in results if run]):
        return None
    return TestRun(
        exit_ok=all(run.exit_ok for run in runs),
        complete=all(run.complete for run in runs),
        cases=tuple(case for run in runs for case in run.cases),
        collection_errors=tuple(error for run in runs for error in run.collection_errors),
        output="\n".join(dict.fromkeys(run.output for run in runs)),
        obstacle=next((run.obstacle for run in runs if run.obstacle), None),
        chores=tuple(chore for run in runs for chore in run.chores),
        by_exit_code=any(run.by_exit_code for run in runs),
        stops_early=any(run.stops_early for run in runs),
        is_beyond_box=all(run.is_beyond_box for run in runs),
    )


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
            return _merged([project.test(runner) for project in self.projects])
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
