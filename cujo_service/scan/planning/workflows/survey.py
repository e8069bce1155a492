"""Reads of a job what a box needs before it starts: its steps, tools, servers and variables."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from cujo_service.errors import CujoError
from cujo_service.scan.ecosystems.catalogue import ECOSYSTEMS
from cujo_service.scan.ecosystems.commands import Command
from cujo_service.scan.ecosystems.interface import Need
from cujo_service.scan.model.accounting import Effect, Skipped
from cujo_service.scan.planning.services import WantedServer
from cujo_service.scan.planning.workflows import actions, containers, system
from cujo_service.scan.planning.workflows.deadline import Deadline
from cujo_service.scan.planning.workflows.step_reading import ReadStep, read_step
from cujo_service.scan.repository.tree import Tree
from cujo_service.scan.workflows.expressions import Unknown, filled
from cujo_service.scan.workflows.instances import JobInstance
from cujo_service.scan.workflows.walk import NOT_RUN, JobWalk, ReadyStep, StepKey
from cujo_service.text import one_line

REMEDY = "If the tests need it, give them the same by `setup`, `env` or `services` in `.cujo.yml`."
_FROM_A_STEP = "what an earlier step sets"


class _NothingRun:
    """The progress of a job that is only read."""

    def __init__(self) -> None:
        self.scripts_that_set_variables = ""

    def context_of(self, key: StepKey) -> object:
        return {"outputs": NOT_RUN["outputs"]}

    def variable(self, name: str) -> Unknown | None:
        return Unknown(_FROM_A_STEP) if name in self.scripts_that_set_variables else None


@dataclass(frozen=True)
class ReadJob:
    """A job's steps as far as they are known without running one."""

    instance: JobInstance
    steps: tuple[ReadStep, ...]
    env: Mapping[str, str]
    env_lacks: Mapping[str, tuple[str, ...]]

    @classmethod
    def of(cls, tree: Tree, instance: JobInstance, deadline: Deadline) -> "ReadJob":
        """Raises `CujoError` if the job is past a limit, or uses a local action that cannot be read."""
        progress, steps = _NothingRun(), []
        walk = JobWalk(tree, instance, progress)
        for step in walk.steps():
            deadline.check()
            steps.append(read_step(tree, instance, step, walk.env))
            progress.scripts_that_set_variables += step.script if "GITHUB_ENV" in step.script else ""
        return cls(instance, tuple(steps), walk.env, walk.env_lacks)


@dataclass
class Provisions:
    """What some steps of a job ask of their runner."""

    needs: list[Need] = field(default_factory=list)
    services: list[WantedServer] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)  # by which set-up actions give versions
    packages: list[str] = field(default_factory=list)  # of the system, whether the box has them or not
    lacks_container: bool = False
    skipped: list[Skipped] = field(default_factory=list)


def provisions_for(tree: Tree, job: ReadJob, steps: Iterable[ReadStep]) -> Provisions:
    reader = _ProvisionReader(tree, job)
    for read in steps:
        reader.take_step(read)
    return reader.provisions


def skipped_step(step: ReadyStep, needed: str) -> Skipped:
    """Return the record of something that a step needed and did not get."""
    written = step.written
    reason = one_line(f"it needs {needed}")
    return Skipped(f'the step "{step.name}"', reason, Effect.NONE, REMEDY, written.path, written.line)


class _ProvisionReader:
    def __init__(self, tree: Tree, job: ReadJob) -> None:
        self._tree, self._job, self._path = tree, job, job.instance.job.path
        self.provisions = Provisions()
        self._take_container()
        self._take_services(containers.of_job(job.instance))
        for name, lacks in job.env_lacks.items():
            self._skip(f"the variable {name}", f"it needs {', '.join(lacks)}")

    def take_step(self, read: ReadStep) -> None:
        step = read.step
        if step.written.uses:
            self._take_action(step)
        for needed in step.lacks if step.script else ():
            if needed != _FROM_A_STEP and not needed.startswith("steps."):  # running the job gives those
                self.provisions.skipped.append(skipped_step(step, needed))
        for command in (found.command for found in read.commands):
            self._take_command(command, {**self._job.env, **step.env})

    def _take_container(self) -> None:
        instance = self._job.instance
        written = instance.job.container.image if instance.job.container else ""
        if not (image := filled({"image": written}, instance.context()).values.get("image")):
            return
        if need := actions.tool_in_image(image, self._path):
            self.provisions.needs.append(need)
        else:
            self._skip(f"the container {image}", "a box runs no image, so the job ran on the box's own system")

    def _take_action(self, step: ReadyStep) -> None:
        provisions = self.provisions
        if service := actions.service_of(step, self._path):
            provisions.services.append(service)
        elif set_up := actions.set_up_by(self._tree, step, self._path):
            provisions.needs += set_up.needs
            provisions.variables |= set_up.variables
        elif (reason := actions.why_missed(step)) and step.written.uses:
            self._skip(f"the action {step.written.uses.name}", reason, step)

    def _take_command(self, command: Command, env: Mapping[str, str]) -> None:
        provisions = self.provisions
        command = command.after(1, ("-u",)) if command.program == "sudo" else command
        provisions.needs += _tools_for(command, self._path)
        try:
            self._take_services(containers.of_command(self._tree, command, self._path, env) or ())
        except CujoError as error:
            self._skip("the services of a Compose file", str(error))
        if provided := system.provided_by(command, self._path, provisions.services):
            provisions.needs += provided.needs
            provisions.services = provided.services
            provisions.packages += provided.packages
            if lacking := ", ".join(provided.lacking):
                self._skip(f"the system packages {lacking}", "Cujo's tool store does not have them")

    def _take_services(self, found: Iterable[containers.Found]) -> None:
        for service in found:
            if isinstance(service, WantedServer):
                self.provisions.services.append(service)
            else:
                self.provisions.lacks_container = True
                self._skip(f"the service {service}", "a box runs only PostgreSQL, MySQL, Redis, Valkey and MongoDB")

    def _skip(self, what: str, reason: str, step: ReadyStep | None = None) -> None:
        place = (step.written.path, step.written.line) if step else (self._path, self._job.instance.job.line)
        self.provisions.skipped.append(Skipped(one_line(what, 120), one_line(reason), Effect.NONE, REMEDY, *place))


def _tools_for(command: Command, path: str) -> Iterator[Need]:
    for ecosystem in ECOSYSTEMS:
        for tool, version in ecosystem.jobs.tools_for(command).items():
            yield Need(tool, version, path, is_preference=True)
