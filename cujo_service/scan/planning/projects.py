"""An install and a test command: those that an ecosystem found, or those that the policy declares."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from cujo_sandbox.reports import StepReport
from cujo_service.scan.ecosystems.command_chains import stops_early
from cujo_service.scan.ecosystems.interface import Ecosystem, Outcome, Project, Runner, Shell, TestRun
from cujo_service.scan.ecosystems.junit import other_runner
from cujo_service.scan.ecosystems.python import Python
from cujo_service.scan.repository.policy import Policy
from cujo_service.scan.repository.tree import Tree
from cujo_service.scan.result import Phase
from cujo_service.text import last_lines, one_line

DECLARED = "declared:"
_NOT_FOUND = 127


@dataclass(frozen=True)
class Target:
    """A project that at least one side has."""

    ecosystem: Ecosystem
    folder: str

    @property
    def label(self) -> str:
        return f"{self.ecosystem.name}:{self.folder}"

    def project(self, tree: Tree) -> Project | None:
        return self.ecosystem.project(tree, self.folder)


class Suite(Protocol):
    def install(self, runner: Runner) -> Outcome: ...

    def shell(self) -> Shell: ...

    def test(self, runner: Runner, only: Sequence[str] = ()) -> TestRun | None: ...


def suites_for(tree: Tree, targets: Sequence[Target], policy: Policy) -> dict[str, Suite]:
    """By label. A declared `install` or `test` speaks for the whole repository."""
    projects = {target.label: project for target in targets if (project := target.project(tree))}
    if not policy.declares_commands:
        return dict(projects)
    at_root = [project for project in projects.values() if not project.folder]
    # The box's own Python is read-only, so a declared `pip install` needs an environment whatever the root holds.
    if policy.install and Target(Python(), "").label not in projects:
        at_root.append(Python().blank(tree))
    return {DECLARED: Declared(policy, at_root)}


def joined(shells: Sequence[Shell]) -> Shell:
    """One shell with the tools of all. A variable that two of them extend, such as PATH, gets both extensions."""
    env: dict[str, str] = {}
    for shell in shells:
        for name, value in shell.env.items():
            env[name] = value.replace(f"${{{name}}}", env.get(name, f"${{{name}}}"))
    return Shell(
        env=env,
        files={path: text for shell in shells for path, text in shell.files.items()},
        collect=tuple(pattern for shell in shells for pattern in shell.collect),
        results=lambda report: _merged([shell.results(report) for shell in shells]),
    )


def _merged(results: Sequence[TestRun | None]) -> TestRun | None:
    if not (runs := [run for run in results if run]):
        return None
    return TestRun(
        exit_ok=all(run.exit_ok for run in runs),
        complete=all(run.complete for run in runs),
        cases=tuple(case for run in runs for case in run.cases),
        collection_errors=tuple(error for run in runs for error in run.collection_errors),
        output="\n".join(dict.fromkeys(run.output for run in runs)),
        obstacle=next((run.obstacle for run in runs if run.obstacle), ""),
        by_exit_code=any(run.by_exit_code for run in runs),
        stops_early=any(run.stops_early for run in runs),
    )


@dataclass(frozen=True)
class Declared:
    """The policy's commands, in the environments of the root's projects, which also supply a missing command."""

    policy: Policy
    projects: Sequence[Project]

    def install(self, runner: Runner) -> Outcome:
        command = self.policy.install
        for project in self.projects:
            if not (outcome := project.prepare(runner) if command else project.install(runner)).ok:
                return outcome
        if not command:
            return Outcome(ok=True)
        shell = self.shell()
        report = runner.run(Phase.INSTALL, _name(command), f"set -e\n{command}", env=shell.env, files=shell.files)
        return Outcome(report.ok, last_lines(report.output), _missing_program(report))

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


def _missing_program(report: StepReport) -> str:
    """Only where the box lacks a program. A script that the pull request removed is "No such file"."""
    missing = [line for line in report.output.splitlines() if line.endswith("command not found")]
    if report.exit_code != _NOT_FOUND or not missing:
        return ""
    return f"The box lacks a program ({one_line(missing[-1], 100)}). Have `install` fetch it, or add it to the image."
