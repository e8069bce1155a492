"""A job together with the row of its matrix and the inputs of its caller, which give its expressions their values."""

import posixpath
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from cujo_sensors.layout import CHECKOUT, HOME
from cujo_service.scan.repository.fields import strings
from cujo_service.scan.workflows import matrix
from cujo_service.scan.workflows.expressions import Context, Unknown, UnknownError, filled, value_of
from cujo_service.scan.workflows.model import JobContainer, Workflow, WorkflowJob, flattened

MAX_NESTING = 10  # of reusable workflows; GitHub's own limit

# Gives the value of the secret with this name.
Secrets = Callable[[str], str]

_RUNNER = {
    "os": "Linux",
    "arch": "X64",
    "temp": "/tmp",
    "tool_cache": "/tmp",
    "debug": "",
    "environment": "github-hosted",
}
_ABOVE_CHECKOUT = f"{HOME}/work"


def no_secrets(_name: str) -> str:
    """Give what a runner gives a fork's pull request."""
    return ""


@dataclass(frozen=True)
class JobInstance:
    workflow: Workflow
    job: WorkflowJob
    row: matrix.Row = field(default_factory=dict)
    caller: "JobInstance | None" = None  # the job that uses this reusable workflow

    @classmethod
    def of(cls, workflow: Workflow, job: WorkflowJob, caller: "JobInstance | None" = None) -> "JobInstance":
        """Return the job with the best row of its matrix."""
        instance = cls(workflow, job, caller=caller)
        return replace(instance, row=instance.rows[0])

    @property
    def outermost(self) -> "JobInstance":
        return self.caller.outermost if self.caller else self

    @cached_property
    def rows(self) -> list[matrix.Row]:
        """The rows of its matrix, the best first."""
        return matrix.rows_of(self._matrix)

    def with_other_rows(self, choose: Callable[[list[matrix.Row]], list[matrix.Row]]) -> Iterator["JobInstance"]:
        """Yield it with each row that `choose` keeps of its own matrix, and then of its callers'."""
        for row in choose(self.rows):
            yield replace(self, row=row)
        for caller in self.caller.with_other_rows(choose) if self.caller else ():
            if caller != self.caller:
                yield JobInstance.of(self.workflow, self.job, caller)

    @cached_property
    def checkout_path(self) -> str:
        """The folder of the workspace into which the job checks out its own repository."""
        for step in flattened(self.job.steps):
            if step.uses and step.uses.name == "actions/checkout":
                inputs = filled(step.inputs, self._before_the_job(no_secrets)).values
                path = posixpath.normpath(inputs.get("path", "").removeprefix(f"{CHECKOUT}/") or ".")
                if not inputs.get("repository"):
                    return "" if path == CHECKOUT or path.startswith((".", "/")) else path
        return ""

    @property
    def workspace(self) -> str:
        return _ABOVE_CHECKOUT if self.checkout_path else CHECKOUT

    def in_repository(self, path: str) -> str:
        """Return a path that is absolute, or relative to the workspace, as relative to the repository."""
        root = posixpath.join(self.workspace, self.checkout_path)
        relative = posixpath.relpath(posixpath.join(self.workspace, path), root)
        return "" if relative == "." else relative

    def context(self, secrets: Secrets = no_secrets) -> Context:
        """Return what the job's own expressions can name, such as those of its `env` and `services`."""
        context = dict(self._before_the_job(secrets))
        context["github"] = {**context["github"], "workspace": self.workspace}
        context["matrix"] = self._row_with_unknowns()
        context["job"] = {"services": {name: {"ports": _ports(service)} for name, service in self.job.services.items()}}
        # A job's variable may name the workflow's, which the first round works out.
        context["env"] = filled(self.job.env, context).for_context
        context["env"] = filled(self.job.env, context).for_context
        return context

    def _before_the_job(self, secrets: Secrets) -> Context:
        inputs: dict[str, object] = dict(self.workflow.input_defaults)
        given = secrets
        if caller := self.caller:
            outer = caller.context(secrets)
            inputs |= filled(caller.job.inputs, outer).for_context
            if not caller.job.inherits_secrets:
                given = lambda name: filled({name: caller.job.secrets.get(name, "")}, outer).values.get(name, "")  # noqa: E731
        github = {**self._event(), "workspace": CHECKOUT, "sha": "0" * 40, "job": self.job.key, "run_attempt": "1"}
        github["token"] = ""
        return {"github": github, "runner": _RUNNER, "inputs": inputs, "secrets": given, "env": {}}

    def _event(self) -> dict[str, str]:
        triggers = self.outermost.workflow.triggers
        if "push" in triggers and "pull_request" not in triggers:
            return {"event_name": "push", "ref": "refs/heads/change", "ref_name": "change"}
        return {"event_name": "pull_request", "ref": "refs/pull/1/merge", "ref_name": "1/merge"}

    @cached_property
    def _matrix(self) -> object:
        """The matrix, with each expression that the inputs decide in place of its text."""
        written = self.job.matrix
        if not isinstance(written, str) and not strings(written):
            return written
        context = self._before_the_job(no_secrets)
        if isinstance(written, dict):
            return {name: _computed(values, context) for name, values in written.items()}
        return _computed(written, context)

    def _row_with_unknowns(self) -> object:
        """Another job may compute the matrix, or one of its lists."""
        unknown = Unknown("a computed matrix")
        if isinstance(self._matrix, str):
            return unknown
        return dict.fromkeys(strings(self._matrix), unknown) | self.row


def called_jobs(instance: JobInstance, workflows: Mapping[str, Workflow], depth: int = 0) -> Iterator[JobInstance]:
    """Yield the job itself or, if it uses a workflow of this repository, the jobs of that. `workflows` is by path."""
    called = workflows.get(instance.job.uses.local_path or "") if instance.job.uses else None
    # Every call yields something, so that a limit on what is taken also ends workflows that call each other.
    if not called or not called.jobs or depth >= MAX_NESTING:
        yield instance
    else:
        for job in called.jobs:
            yield from called_jobs(JobInstance.of(called, job, instance), workflows, depth + 1)


def _computed(written: object, context: Context) -> object:
    if not isinstance(written, str):
        return written
    try:
        return value_of(written, context)
    except UnknownError:
        return written


def _ports(service: JobContainer) -> dict[str, str]:
    """Map each of a container's ports to the one that reaches it. One that the runner would choose is itself."""
    pairs = (written.removesuffix("/tcp").split(":") for written in service.ports)
    return {pair[-1]: pair[-2:][0] for pair in pairs}
