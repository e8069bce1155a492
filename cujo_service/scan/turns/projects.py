"""Installs one project in a box, and runs its tests under the watchdog for hangs."""

from collections.abc import Sequence
from dataclasses import replace

from cujo_service.scan.ecosystems.interface import ProjectCommands
from cujo_service.scan.model.ids import ProjectId
from cujo_service.scan.model.observations import ProjectSeen
from cujo_service.scan.model.testing import TestRun
from cujo_service.scan.turns.box_runner import BoxRunner

MIN_PATIENCE = 60  # seconds for which tests may do nothing
PATIENCE_SHARE = 1 / 8  # of a step's timeout, if that is more


def usual_patience(timeout: float) -> float:
    """Return the seconds for which tests may do nothing in their first run."""
    return max(MIN_PATIENCE, timeout * PATIENCE_SHARE)


def run_project(runner: BoxRunner, project_id: ProjectId, project: ProjectCommands) -> ProjectSeen:
    install = project.install(runner)
    install_step = runner.last_step
    tests = run_tests(runner, project_id, project) if install.allows_tests else None
    return ProjectSeen(install=install, install_step=install_step, tests=tests, test_step=runner.last_step)


def run_tests(
    runner: BoxRunner,
    project_id: ProjectId,
    project: ProjectCommands,
    only: Sequence[str] = (),
    patience: float | None = None,
) -> TestRun | None:
    """Run the project's tests, or `only` these. Ids, given and returned, start at the repository's root."""
    usual = usual_patience(runner.timeout)
    own_ids = [test_id.removeprefix(project_id.prefix) for test_id in only]
    steps_before = len(runner.steps)
    with runner.testing(min(usual, patience or usual), own_ids):
        run = project.test(runner, own_ids)
    if run is None:
        return None
    cases, errors = (
        tuple(replace(case, id=project_id.prefix + case.id) for case in group)
        for group in (run.cases, run.collection_errors)
    )
    hung = tuple(command for step in runner.steps[steps_before:] for command in step.report.hung)
    return replace(run, cases=cases, collection_errors=errors, hung=hung)
