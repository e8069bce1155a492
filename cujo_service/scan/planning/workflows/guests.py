"""Gives a job the environments of all the ecosystems that its steps use, as a runner's image has them all."""

from collections.abc import Iterator
from dataclasses import replace

from cujo_service.scan.ecosystems.catalogue import ECOSYSTEMS
from cujo_service.scan.ecosystems.commands import Role
from cujo_service.scan.ecosystems.descriptor import Ecosystem
from cujo_service.scan.ecosystems.interface import Project, Runner, Shell
from cujo_service.scan.planning.shells import joined
from cujo_service.scan.planning.workflows.chosen_job import ChosenJob
from cujo_service.scan.repository.folders import ancestors
from cujo_service.scan.repository.tree import Tree


def shell_for_job(runner: Runner, tree: Tree, job: ChosenJob, own: Shell) -> Shell:
    """Return the project's shell, over those of the job's other ecosystems. Only the project's results are read."""
    guests = [
        guest for ecosystem in ECOSYSTEMS if ecosystem.name != job.ecosystem for guest in _guest(tree, job, ecosystem)
    ]
    shells = [guest.shell() for guest in guests if guest.prepare(runner).ok]
    variables = [Shell(ecosystem.jobs.variables) for ecosystem in ECOSYSTEMS]
    return replace(joined([*variables, *shells, own]), collect=own.collect, results=own.results)


def _guest(tree: Tree, job: ChosenJob, ecosystem: Ecosystem) -> Iterator[Project]:
    """Yield the project in whose environment the job first installs or builds something of this ecosystem, if any."""
    commands = (found for read in job.rows[0].steps for found in read.commands)
    first = next((found for found in commands if found.roles.get(ecosystem.name) in (Role.INSTALL, Role.BUILD)), None)
    if not first or not (projects := ecosystem.projects):
        return
    found = (projects.find(tree, folder) for folder in (first.command.folder, *ancestors(first.command.folder)))
    if project := next(filter(None, found), None) or (projects.blank(tree) if projects.blank else None):
        yield project
