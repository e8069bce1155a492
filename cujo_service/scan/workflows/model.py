"""Workflows and actions as their files have them, with no expression worked out and nothing left out.

Where a part was written does not count in its equality, so that a job which only moved is the same job.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from cujo_service.scan.workflows.expressions import with_placeholders


@dataclass(frozen=True)
class Uses:
    """What a step or a job names with `uses:`."""

    written: str
    line: int | None = field(default=None, compare=False)

    @property
    def local_path(self) -> str | None:
        """The path in this repository, for the forms `./path` and `$/path`."""
        return self.written[2:].strip("/") if self.written.startswith(("./", "$/")) else None

    @property
    def name(self) -> str:
        """The owner, repository and folder, in lower case, as GitHub ignores their case."""
        return self.written.partition("@")[0].lower()

    @property
    def ref(self) -> str:
        return self.written.partition("@")[2]


@dataclass(frozen=True)
class WorkflowStep:
    """One step of a job or of a composite action. `shell` and `folder` include the job's `defaults`."""

    path: str = field(compare=False)
    line: int | None = field(default=None, compare=False)
    id: str = ""
    name: str = ""
    condition: str = ""
    run: str = ""
    shell: str = ""
    folder: str = ""
    uses: Uses | None = None
    inputs: Mapping[str, str] = field(default_factory=dict)
    env: Mapping[str, str] = field(default_factory=dict)
    may_fail: bool = False  # `continue-on-error`
    is_background: bool = False
    waits_for: tuple[str, ...] = ()  # ids of background steps
    waits_for_all: bool = False
    cancels: tuple[str, ...] = ()
    parallel: tuple["WorkflowStep", ...] = ()

    @property
    def title(self) -> str:
        """What a reader knows it by, with a placeholder for each expression."""
        written = self.name or self.run.strip().partition("\n")[0] or (self.uses.name if self.uses else self.id)
        return with_placeholders(written)


@dataclass(frozen=True)
class JobContainer:
    """The `container` of a job, or one of its `services`."""

    image: str
    env: Mapping[str, str] = field(default_factory=dict)
    ports: tuple[str, ...] = ()
    line: int | None = field(default=None, compare=False)


@dataclass(frozen=True)
class WorkflowJob:
    """One job. It has `steps`, or it calls a reusable workflow with `uses`, `inputs` and `secrets`."""

    path: str = field(compare=False)
    key: str = field(compare=False)
    line: int | None = field(default=None, compare=False)
    condition: str = ""
    runs_on: str = ""  # its labels, with spaces between them
    needs: tuple[str, ...] = ()
    matrix: object = None  # a mapping, or the text of an expression that computes one
    env: Mapping[str, str] = field(default_factory=dict)  # the workflow's, then its own
    container: JobContainer | None = None
    services: Mapping[str, JobContainer] = field(default_factory=dict)
    steps: tuple[WorkflowStep, ...] = ()
    uses: Uses | None = None
    inputs: Mapping[str, str] = field(default_factory=dict)
    secrets: Mapping[str, str] = field(default_factory=dict)
    inherits_secrets: bool = False
    minutes: int = field(default=0, compare=False)  # its `timeout-minutes`, if that is a plain number
    outputs: Mapping[str, str] = field(default_factory=dict, compare=False)  # the expression of each


@dataclass(frozen=True)
class Workflow:
    path: str
    triggers: tuple[str, ...] = ()
    input_defaults: Mapping[str, str] = field(default_factory=dict)  # of `workflow_call`
    jobs: tuple[WorkflowJob, ...] = ()


@dataclass(frozen=True)
class Action:
    """An `action.yml`."""

    path: str
    using: str = ""  # "composite", "docker", or the runtime of its programs
    input_defaults: Mapping[str, str] = field(default_factory=dict)
    outputs: Mapping[str, str] = field(default_factory=dict)  # the expression of each, for a composite action
    steps: tuple[WorkflowStep, ...] = ()
    programs: Mapping[str, str] = field(default_factory=dict)  # the files for `pre`, `main` and `post`


def flattened(steps: tuple[WorkflowStep, ...]) -> Iterator[WorkflowStep]:
    """Yield the steps, with the members of each `parallel` group in its place."""
    for step in steps:
        yield from flattened(step.parallel) if step.parallel else [step]
