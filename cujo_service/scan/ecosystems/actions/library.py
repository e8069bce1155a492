"""Reads fetched actions and reusable workflows, and follows the `uses:` in them."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace

from cujo_service.errors import CujoError
from cujo_service.scan.ecosystems.actions.inventory import Reference, remote_uses
from cujo_service.scan.ecosystems.actions.revisions import NEEDS_DOCKER, Revision, Revisions
from cujo_service.scan.workflows.model import Action, Uses, Workflow, WorkflowStep, flattened
from cujo_service.scan.workflows.reading import WORKFLOW_PATH, read_action, read_workflow
from cujo_service.text import one_line


@dataclass(frozen=True)
class UsedCode:
    """What a `uses:` turned out to be. It has a `problem`, or else an action or a workflow."""

    reference: Reference
    revision: Revision | None = None
    action: Action | None = None
    workflow: Workflow | None = None
    problem: str = ""

    @property
    def version(self) -> str | None:
        return self.revision.commit if self.revision else self.reference.ref or None

    @property
    def references(self) -> list[Reference]:
        jobs = self.workflow.jobs if self.workflow else ()
        steps = [*(self.action.steps if self.action else ()), *(step for job in jobs for step in job.steps)]
        called = (Reference.of(job.uses, job.path) for job in jobs if job.uses)
        return [*remote_uses(steps), *called]


def why_it_cannot_run(action: Action) -> str:
    if action.using == "docker":
        return NEEDS_DOCKER
    is_known = action.using == "composite" or (action.using.startswith("node") and "main" in action.programs)
    return "" if is_known else "it is neither a JavaScript nor a composite action"


class ActionLibrary:
    def __init__(self, revisions: Revisions) -> None:
        self._revisions = revisions
        self._known: dict[Reference, UsedCode] = {}

    def get(self, reference: Reference) -> UsedCode:
        if reference not in self._known:
            self._known[reference] = self._read(reference)
        return self._known[reference]

    def with_all_it_uses(self, reference: Reference) -> Iterator[tuple[UsedCode, tuple[str, ...]]]:
        """Yield it and all that it uses at any depth, each with the names through which it comes in."""
        waiting: deque[tuple[Reference, tuple[str, ...]]] = deque([(reference, ())])
        seen = {reference}
        while waiting:
            current, via = waiting.popleft()
            used = self.get(current)
            yield used, via
            for inner in used.references:
                if inner not in seen:
                    seen.add(inner)
                    waiting.append((inner, (*via, current.name)))

    def _read(self, reference: Reference) -> UsedCode:
        found = NEEDS_DOCKER if reference.is_image else self._revisions.get(reference.written_name, reference.ref)
        if isinstance(found, str):
            return UsedCode(reference, problem=found)
        try:
            if WORKFLOW_PATH.fullmatch(found.path) and found.path in found.tree:
                return UsedCode(reference, found, workflow=_anchored_workflow(found))
            action = read_action(found.tree, found.path)
        except CujoError as error:
            return UsedCode(reference, found, problem=one_line(f"it cannot be read: {error}").rstrip("."))
        if not action:
            return UsedCode(reference, found, problem="that commit has no such action or workflow")
        if problem := why_it_cannot_run(action):
            return UsedCode(reference, found, problem=problem)
        return UsedCode(reference, found, replace(action, steps=_anchored_steps(found, action.steps)))


def _anchored_workflow(revision: Revision) -> Workflow:
    """Return a fetched workflow in which whatever it takes from its own repository is named in full."""
    workflow = read_workflow(revision.tree, revision.path)
    jobs = (
        replace(job, steps=_anchored_steps(revision, job.steps), uses=_anchored(revision, job.uses, ("$/", "./")))
        for job in workflow.jobs
    )
    return replace(workflow, jobs=tuple(jobs))


def _anchored_steps(revision: Revision, steps: tuple[WorkflowStep, ...]) -> tuple[WorkflowStep, ...]:
    """In a step, `./` is the caller's workspace, and only `$/` the step's own repository."""
    return tuple(replace(step, uses=_anchored(revision, step.uses, ("$/",))) for step in flattened(steps))


def _anchored(revision: Revision, uses: Uses | None, starts: tuple[str, ...]) -> Uses | None:
    if not uses or not uses.written.startswith(starts):
        return uses
    return Uses(f"{revision.repository_name}/{uses.local_path}@{revision.commit}", uses.line)
