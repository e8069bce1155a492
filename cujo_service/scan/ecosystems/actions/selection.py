"""Chooses the steps to wake: on head those that changed, and on base those that they replace."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, replace

from cujo_service.scan.ecosystems.actions.inventory import Inventory, Reference, local_folder
from cujo_service.scan.workflows.instances import JobInstance
from cujo_service.scan.workflows.model import Action, Uses, Workflow, WorkflowJob, WorkflowStep, flattened

MAX_USES = 3  # of one action, that are run where only its version changed

_FEEDS_LATER_STEPS = re.compile(r"GITHUB_(ENV|OUTPUT)")
_SECRETS = re.compile(r"\bsecrets\b", re.IGNORECASE)


@dataclass(frozen=True)
class Errand:
    """A job, and the places among its flattened steps of those to wake. A job that calls a workflow has one, 0."""

    instance: JobInstance
    places: frozenset[int]

    @property
    def steps(self) -> list[WorkflowStep]:
        return [step for place, step in enumerate(_steps_of(self.instance.job)) if place in self.places]


@dataclass(frozen=True)
class _Placed:
    """One step of one job."""

    job: int  # its place in the inventory
    place: int
    step: WorkflowStep
    conduct: str  # all that decides what it does, but for the version of the action that it uses
    reference: Reference | None
    local_actions: Collection[str]

    @property
    def identity(self) -> tuple[str, Reference | None]:
        return self.conduct, self.reference


def lone_errand(uses: Uses, path: str) -> Errand:
    """Return a job that does nothing but use an action or a workflow, with its default inputs."""
    is_workflow = "/.github/workflows/" in uses.written
    steps = () if is_workflow else (WorkflowStep(path, uses.line, uses=uses),)
    job = WorkflowJob(path, "action", steps=steps, uses=uses if is_workflow else None)
    return Errand(JobInstance(Workflow(path), job), frozenset({0}))


def names_secrets(*texts: object) -> bool:
    return bool(_SECRETS.search(repr(texts)))


class StepSelection:
    """`unmoved` gives base's reference for each of head's that is only another name for the same commit."""

    def __init__(self, base: Inventory, head: Inventory, unmoved: Mapping[Reference, Reference]) -> None:
        self._base, self._head = base, head
        self._before = list(_placed(base, {}))
        self._after = list(_placed(head, unmoved))
        identities = {placed.identity for placed in self._before}
        conducts = {placed.conduct for placed in self._before}
        self._changed_actions = [folder for folder in head.changed_actions if _differs(base, head, folder, unmoved)]
        changed = [
            placed
            for placed in self._after
            if placed.identity not in identities or not set(self._changed_actions).isdisjoint(placed.local_actions)
        ]
        self._on_head = _thinned(changed, lambda placed: placed.conduct in conducts)

    def on_head(self) -> list[Errand]:
        return self._errands(self._head, self._after, self._on_head)

    def on_base(self) -> list[Errand]:
        """Return base's side of the same: what head's steps replace, and the same actions at their old versions."""
        running = _with_feeders(self._after, self._on_head)
        conducts, kept = {placed.conduct for placed in running}, {placed.conduct for placed in self._after}
        names = {placed.reference.name for placed in running if placed.reference}
        folders = {folder for placed in running for folder in placed.local_actions}
        has_scripts = any(placed.step.run for placed in running)
        same = [placed for placed in self._before if placed.conduct in conducts]
        matched = {placed.reference.name for placed in same if placed.reference}
        replaced = [
            placed
            for placed in self._before
            if (placed.reference and placed.reference.name in names - matched)
            or (placed.conduct not in kept and placed.reference and placed.reference.name in names)
            or (placed.conduct not in kept and has_scripts and placed.step.run)
            or (placed.conduct not in kept and not folders.isdisjoint(placed.local_actions))
        ]
        chosen = _thinned([*same, *replaced], lambda placed: placed.conduct in kept - conducts)
        return self._errands(self._base, self._before, chosen)

    def _errands(self, inventory: Inventory, every: list[_Placed], chosen: list[_Placed]) -> list[Errand]:
        """Return the chosen steps by job, and a job of its own for each changed local action that no step uses."""
        places: dict[int, set[int]] = {}
        for placed in _with_feeders(every, chosen):
            places.setdefault(placed.job, set()).add(placed.place)
        errands = [Errand(inventory.jobs[job], frozenset(numbers)) for job, numbers in sorted(places.items())]
        used = {folder for placed in chosen for folder in placed.local_actions}
        for folder in self._changed_actions:
            if folder not in used and (action := inventory.action(folder)):
                errands.append(lone_errand(Uses(f"$/{folder}"), action.path))
        return errands


def _differs(base: Inventory, head: Inventory, folder: str, unmoved: Mapping[Reference, Reference]) -> bool:
    """Return whether a changed local action may act otherwise. A pin or a description cannot make it."""

    def conduct(action: Action) -> object:
        steps = list(flattened(action.steps))
        references = (Reference.of(step.uses, step.path) for step in steps if step.uses)
        used = [unmoved.get(reference, reference) for reference in references]
        return replace(action, steps=tuple(replace(step, uses=None) for step in steps)), used

    old, new = base.action(folder), head.action(folder)
    return not (old and new and head.changed_actions[folder] == [new.path] and conduct(old) == conduct(new))


def _steps_of(job: WorkflowJob) -> list[WorkflowStep]:
    """Return a job's steps, or its call of a workflow in the shape of one."""
    if not job.uses:
        return list(flattened(job.steps))
    secrets = {"secrets": "inherit"} if job.inherits_secrets else job.secrets
    return [WorkflowStep(job.path, job.line, uses=job.uses, inputs=job.inputs, env=secrets)]


def _placed(inventory: Inventory, unmoved: Mapping[Reference, Reference]) -> Iterator[_Placed]:
    for number, instance in enumerate(inventory.jobs):
        job = instance.job
        for place, step in enumerate(_steps_of(job)):
            if not (step.run or step.uses):
                continue
            folder = local_folder(instance, step.uses)
            reference = Reference.of(step.uses, step.path) if step.uses and folder is None else None
            used = reference.name if reference else folder
            own = repr((used, step.run, step.shell, step.folder, step.condition, step.inputs, step.env, job.env))
            row = instance.row if "matrix" in own else None
            given = instance.caller.job.inputs if instance.caller and "inputs" in own else None
            defaults = instance.workflow.input_defaults if "inputs" in own else None
            yield _Placed(
                number,
                place,
                step,
                conduct=repr((own, row, given, defaults)),
                reference=unmoved.get(reference, reference) if reference else None,
                local_actions=inventory.local_actions(instance, [replace(step, parallel=())]),
            )


def _thinned(steps: list[_Placed], is_routine: Callable[[_Placed], bool]) -> list[_Placed]:
    """Return each distinct step once, and only a few routine uses of one action: first those that get secrets."""
    distinct: dict[object, _Placed] = {}
    for placed in steps:
        distinct.setdefault(placed.identity, placed)
    counts: Counter[Reference] = Counter()
    kept = []
    for placed in sorted(distinct.values(), key=lambda placed: not names_secrets(placed.conduct)):
        if placed.reference and is_routine(placed):
            counts[placed.reference] += 1
            if counts[placed.reference] > MAX_USES:
                continue
        kept.append(placed)
    return kept


def _with_feeders(every: list[_Placed], chosen: list[_Placed]) -> list[_Placed]:
    """Add the earlier steps that may hand a secret on to a chosen one, as a variable or an output."""
    last: dict[int, int] = {}
    for placed in chosen:
        last[placed.job] = max(placed.place, last.get(placed.job, 0))
    earlier = (placed for placed in every if placed.place < last.get(placed.job, 0))
    return chosen + [
        placed for placed in earlier if _FEEDS_LATER_STEPS.search(placed.step.run) and names_secrets(placed.conduct)
    ]
