"""Finds the job that tests a project, and what that job needs."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import islice

from cujo_service.errors import CujoError
from cujo_service.scan.ecosystems.commands import Command, commands
from cujo_service.scan.ecosystems.descriptor import Ecosystem
from cujo_service.scan.ecosystems.interface import Need
from cujo_service.scan.model.accounting import Effect, Skipped
from cujo_service.scan.planning.recipe import Recipe
from cujo_service.scan.planning.services import from_image
from cujo_service.scan.planning.workflows.actions import SERVERS
from cujo_service.scan.planning.workflows.chosen_job import ChosenJob, JobRow
from cujo_service.scan.planning.workflows.deadline import Deadline
from cujo_service.scan.planning.workflows.example_variables import from_example_file
from cujo_service.scan.planning.workflows.selection import selection
from cujo_service.scan.planning.workflows.step_reading import Owns
from cujo_service.scan.planning.workflows.survey import REMEDY, ReadJob, provisions_for
from cujo_service.scan.planning.workflows.variables import usable
from cujo_service.scan.repository.folders import ancestors
from cujo_service.scan.repository.tree import Tree
from cujo_service.scan.workflows import matrix
from cujo_service.scan.workflows.expressions import filled, holds
from cujo_service.scan.workflows.instances import JobInstance, called_jobs
from cujo_service.scan.workflows.other_services import GITLAB, TRAVIS, read_other_services
from cujo_service.scan.workflows.reading import read_workflows
from cujo_service.text import one_line

MAX_JOBS = 300  # in all of a commit's workflows

_TRIGGERS = {"pull_request", "merge_group", "push", "workflow_call"}
_SIDELINE = re.compile(
    r"e2e|end.to.end|integration|browser|release|publish|deploy|nightly|docs?\b|bench|lint|typ(es|ing)|fuzz|smoke"
    r"|downstream|minim|msrv|old|wheel|example|miri|cross|third.party",
    re.IGNORECASE,
)
_WHOLE_SYSTEM = re.compile(r"(\w[\w:/.-]*[:/._-])?(e2e|integration|docker)\b")


class Workflows:
    """The jobs of one commit that would run on Linux for a pull request."""

    def __init__(self, tree: Tree, deadline: Deadline | None = None) -> None:
        self._tree, self._deadline = tree, deadline or Deadline()
        self._workflows, self._problems = read_workflows(tree)
        others, problems = read_other_services(tree)
        self._workflows += others
        self._problems |= problems

    def recipe(self, ecosystem: Ecosystem, folder: str) -> Recipe:
        """Return the recipe of a job that runs tests in the project's folder; failing that, in a folder above it."""
        try:
            return self._recipe(ecosystem, folder)
        except CujoError as error:
            return Recipe(skipped=(Skipped("the workflows", str(error), Effect.NONE, REMEDY),))

    def skipped(self) -> Iterator[Skipped]:
        for path, problem in self._problems.items():
            yield Skipped(path, problem, Effect.NONE, path=path)

    @cached_property
    def _jobs(self) -> list[ReadJob]:
        """The likeliest to be what every pull request has to pass come first."""
        by_path = {workflow.path: workflow for workflow in self._workflows}
        triggered = (workflow for workflow in self._workflows if not _TRIGGERS.isdisjoint(workflow.triggers))
        written = (JobInstance.of(workflow, job) for workflow in triggered for job in workflow.jobs)
        jobs = []
        for instance in islice((called for job in written for called in called_jobs(job, by_path)), MAX_JOBS):
            self._deadline.check()
            try:
                jobs += [ReadJob.of(self._tree, instance, self._deadline)] if _runs_here(instance) else []
            except CujoError as error:
                self._problems[instance.job.path] = str(error)
        self._deadline.check()
        return sorted(jobs, key=lambda job: (job.instance.job.path in (GITLAB, TRAVIS), _rank(job.instance)))

    @cached_property
    def _places(self) -> set[str]:
        folders = {posixpath.dirname(path) for path in self._tree.paths}
        return {*self._tree.paths, *folders, *(above for folder in folders for above in ancestors(folder))}

    def _recipe(self, ecosystem: Ecosystem, folder: str) -> Recipe:
        def has_project(place: str) -> bool:
            return bool(ecosystem.projects and ecosystem.projects.find(self._tree, place))

        def detected_tests() -> str | None:
            project = ecosystem.projects.find(self._tree, folder) if ecosystem.projects else None
            return project.describe()[1] if project else None

        def is_inside(place: str) -> bool:
            return place == folder or (_holds(folder, place) and not has_project(place))

        def is_above(place: str) -> bool:
            return _holds(place, folder)

        for owns in (is_inside, is_above):
            jobs = [job for job in self._jobs if any(read.tests_of(ecosystem.name, owns) for read in job.steps)]
            # A file of another service is often left over, so it adds nothing to a job of GitHub's.
            jobs = [job for job in jobs if job.instance.job.path not in (GITLAB, TRAVIS)] or jobs
            jobs.sort(key=lambda job: (_rank(job.instance)[0], _needs_whole_system(job, ecosystem.name, owns)))
            if jobs:
                chosen = self._chosen(jobs, ecosystem.name, owns)
                tests = (test for read in jobs[0].steps for test in read.tests_of(ecosystem.name, owns))
                is_own = owns is is_inside or not any(has_project(test.folder) for test in tests)
                is_partial = chosen.is_partial and not _runs_all(jobs[0], commands(detected_tests() or "", folder))
                recipe = _recipe_of(replace(chosen, tests_the_project=is_own, is_partial=is_partial))
                return recipe if is_own or detected_tests() is not None else replace(recipe, job=None, services=())
        return self._from_borrowed() or self._from_travis() or from_example_file(self._tree, folder)

    def _chosen(self, jobs: list[ReadJob], ecosystem: str, owns: Owns) -> ChosenJob:
        def selected_by(job: ReadJob) -> frozenset[str]:
            return selection((test for read in job.steps for test in read.tests_of(ecosystem, owns)), self._places)

        instances = islice(jobs[0].instance.with_other_rows(matrix.neighbours), 1, matrix.MAX_NEIGHBOURS)
        variants = [jobs[0], *(ReadJob.of(self._tree, instance, self._deadline) for instance in instances)]
        selections = {selected_by(job) for job in (*jobs, *variants)} - {frozenset()}
        alike = (job for job in variants if selected_by(job) == selected_by(jobs[0]))
        rows = tuple(self._row(job, ecosystem, owns) for job in alike)
        return ChosenJob(ecosystem, rows, owns, is_partial=len(selections) > 1)

    def _row(self, job: ReadJob, ecosystem: str, owns: Owns) -> JobRow:
        testing = [index for index, read in enumerate(job.steps) if read.tests_of(ecosystem, owns)]
        steps = job.steps[: testing[-1] + 1]
        # A version that is set up after the first tests is for something else.
        needs = provisions_for(self._tree, job, steps[: testing[0] + 1]).needs
        provisions = provisions_for(self._tree, job, steps)
        tools = {need.tool: need for need in (*provisions.needs, *needs, *(need for need in needs if need.versions))}
        return JobRow(job, steps, provisions, tools)

    def _from_borrowed(self) -> Recipe | None:
        """Another repository's workflow cannot be read, though its name may say which server the tests need."""
        for job in (read.instance.job for read in self._jobs):
            borrowed = job.uses.written.partition("@")[0] if job.uses and job.uses.local_path is None else ""
            name = posixpath.basename(borrowed).lower()
            if name and re.search(r"\b(ci|tests?)\b", f"{name} {job.key}"):
                reason = "it lies in another repository, so Cujo chose the commands itself"
                skipped = Skipped(one_line(f"the workflow {borrowed}", 200), reason, Effect.NONE, path=job.path)
                services = (from_image(server, job.path, server) for server in SERVERS.findall(name))
                return Recipe(services=tuple(filter(None, services)), skipped=(skipped,), read_from=(job.path,))
        return None

    def _from_travis(self) -> Recipe | None:
        """Travis runs its language's usual test command if the file names none, and so does Cujo."""
        if not (job := next((job for job in self._jobs if job.instance.job.path == TRAVIS), None)):
            return None
        provisions = provisions_for(self._tree, job, job.steps)
        return Recipe(
            needs=tuple(provisions.needs),
            services=tuple(provisions.services),
            variables=usable(job.env),
            skipped=tuple(provisions.skipped),
            read_from=(TRAVIS,),
        )


def _recipe_of(chosen: ChosenJob) -> Recipe:
    row = chosen.rows[0]
    first = next(read for read in row.steps if read.tests_of(chosen.ecosystem, chosen.owns))
    in_front = first.tests_of(chosen.ecosystem, chosen.owns)[0].variables
    literal = {name: value for name, value in in_front.items() if not re.search("[$`]", value)}
    of_tests = {**first.step.env, **literal}
    instance = row.job.instance
    paths = (instance.outermost.job.path, instance.job.path, *(service.path for service in row.provisions.services))
    return Recipe(
        job=chosen,
        needs=tuple(_with_other_versions(need, chosen) for need in row.tools.values()),
        services=tuple(row.provisions.services),
        variables=usable(row.job.env) | row.provisions.variables,
        test_variables=usable({name: value for name, value in of_tests.items() if not name.startswith("GITHUB_")}),
        versions=row.provisions.variables,
        skipped=tuple(dict.fromkeys(row.provisions.skipped)),
        read_from=tuple(dict.fromkeys(paths)),
    )


def _with_other_versions(need: Need, chosen: ChosenJob) -> Need:
    """A version that only another row of the matrix has serves too, and may spare a download."""
    versions = (row.tools[need.tool].versions for row in chosen.rows if need.tool in row.tools)
    return replace(need, versions=" || ".join(dict.fromkeys(versions)))


def _runs_here(instance: JobInstance) -> bool:
    context = instance.context()
    runner = filled({"on": instance.job.runs_on}, context).values.get("on", "")
    is_wanted = holds(instance.job.condition, context) and (not instance.caller or _runs_here(instance.caller))
    return is_wanted and not re.search("windows|macos", runner, re.IGNORECASE)


def _rank(instance: JobInstance) -> tuple[bool, bool, bool, bool, bool, int]:
    """The lowest is the likeliest to be what every pull request has to pass."""
    outermost = instance.outermost
    names = f"{posixpath.basename(instance.job.path)} {instance.job.key}"
    callers = f"{posixpath.basename(outermost.job.path)} {outermost.job.key}"
    triggers = outermost.workflow.triggers
    # On its own, a reusable workflow lacks the inputs that its caller gives it.
    is_uncalled = _TRIGGERS.intersection(triggers) == {"workflow_call"}
    undecided: list[str] = []
    holds(instance.job.condition, instance.context(), undecided.append)
    is_doubtful = any(not name.startswith("needs.") for name in undecided)
    is_sideline = bool(_SIDELINE.search(f"{names} {callers}"))
    return (
        is_sideline,
        is_uncalled,
        "pull_request" not in triggers,
        "test" not in names.lower(),
        is_doubtful,
        len(names),
    )


def _needs_whole_system(job: ReadJob, ecosystem: str, owns: Owns) -> bool:
    """Return whether each of a job's test commands says by its name that it tests the running application."""
    tests = (test for read in job.steps for test in read.tests_of(ecosystem, owns))
    return all(any(map(_WHOLE_SYSTEM.match, test.words)) for test in tests)


def _runs_all(job: ReadJob, wanted: list[Command]) -> bool:
    """Return whether the job has each of these commands. `npm run test` is `npm test`."""

    def plain(command: Command) -> tuple[str, ...]:
        return command.folder, *(word for word in command.words if word != "run")

    in_job = {plain(read.command) for step in job.steps for read in step.commands if not read.command.variables}
    return bool(wanted) and in_job.issuperset(map(plain, wanted))


def _holds(outer: str, inner: str) -> bool:
    return not outer or inner.startswith(f"{outer}/")
