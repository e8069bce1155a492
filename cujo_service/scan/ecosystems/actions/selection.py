"""Chooses the steps to wake: on head those that changed, and on base those that they replace."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from cujo_service.scan.ecosystems.actions.inventory import Inventory, Reference, local_folder
from cujo_service.scan.ecosystems.actions.world import secrets_named
from cujo_service.scan.model.accounting import Effect, Skipped
from cujo_service.scan.model.observations import JOB_TOKEN
from cujo_service.scan.workflows.instances import JobInstance
from cujo_service.scan.workflows.matrix import Row
from cujo_service.scan.workflows.model import Action, Uses, Workflow, WorkflowJob, WorkflowStep, flattened
from cujo_service.text import one_line

MAX_USES = 3  # of one action, that are run where only its version changed
MAX_ROWS = 3  # of a matrix, in which one step is run
# Of one commit's steps, each counted once for every row that it may depend on.
MAX_STEPS, MAX_CHARACTERS = 50_000, 64 * 2**20

_KEEPS_SOMETHING = re.compile(r"GITHUB_(ENV|OUTPUT)|>(?!&|\s*/dev/null)|\btee\b")
_STEERS_LATER_STEPS = re.compile(r"GITHUB_(ENV|OUTPUT|PATH)")
_SECRETS = re.compile(r"\bsecrets\b", re.IGNORECASE)
_MATRIX = re.compile(r"\bmatrix\b(?:\.([\w-]+))?", re.IGNORECASE)
_FILE_NAME = re.compile(r"[\w.-]+")


@dataclass(frozen=True)
class Errand:
    """A job, and the places among its flattened steps of those to wake. A job that calls a workflow has one, 0."""

    instance: JobInstance
    places: frozenset[int]
    companions: frozenset[int] = frozenset()  # other steps, which show what becomes of a secret before or after those

    @property
    def steps(self) -> list[WorkflowStep]:
        return [step for place, step in enumerate(steps_of(self.instance.job)) if place in self.places]


@dataclass(frozen=True)
class _Placed:
    """One step of one job, in one row of its matrix."""

    job: int  # its place in the inventory
    row: int
    place: int
    step: WorkflowStep
    written: str  # what its file says of it, but for the version of the action that it uses
    given: str  # what it takes from its row and its callers
    reference: Reference | None
    local_actions: Collection[str]

    @property
    def conduct(self) -> tuple[str, str]:
        return self.written, self.given

    @property
    def identity(self) -> tuple[tuple[str, str], Reference | None]:
        return self.conduct, self.reference

    @cached_property
    def has_secrets(self) -> bool:
        return names_secrets(self.conduct)

    @cached_property
    def own_secrets(self) -> set[str]:
        return secrets_of(self.step)


def lone_errand(uses: Uses, path: str) -> Errand:
    """Return a job that does nothing but use an action or a workflow, with its default inputs."""
    is_workflow = "/.github/workflows/" in uses.written
    steps = () if is_workflow else (WorkflowStep(path, uses.line, uses=uses),)
    job = WorkflowJob(path, "action", steps=steps, uses=uses if is_workflow else None)
    return Errand(JobInstance(Workflow(path), job), frozenset({0}))


def names_secrets(*texts: object) -> bool:
    return bool(_SECRETS.search(repr(texts)))


def secrets_of(step: WorkflowStep) -> set[str]:
    """Return the secrets that a step itself names, other than the token that every job has."""
    texts = (step.run, *step.env.values(), *step.inputs.values())
    return {name for text in texts for name in secrets_named(text)} - {JOB_TOKEN}


def names_one_of(text: str, paths: Iterable[str]) -> bool:
    """Return whether a text has the name of one of these files, from whichever folder."""
    return not set(map(posixpath.basename, paths)).isdisjoint(_FILE_NAME.findall(text))


def is_upload(step: WorkflowStep) -> bool:
    """Return whether a step publishes files, as an artifact that every reader of the repository can download."""
    return bool(step.uses and step.uses.name == "actions/upload-artifact")


class StepSelection:
    """`unmoved` gives base's reference for each of head's that is only another name for the same commit.

    `scripts` are the paths of changed programs. A step that has secrets and names one of them counts as changed.
    """

    def __init__(
        self, base: Inventory, head: Inventory, unmoved: Mapping[Reference, Reference], scripts: Collection[str]
    ) -> None:
        self._base, self._head = base, head
        self._before = list(_placed(base, {}))
        self._after = list(_placed(head, unmoved))
        identities = {placed.identity for placed in self._before}
        conducts = {placed.conduct for placed in self._before}
        self._changed_actions = [folder for folder in head.changed_actions if _differs(base, head, folder, unmoved)]
        changed = [
            placed
            for placed in self._after
            if placed.identity not in identities
            or not set(self._changed_actions).isdisjoint(placed.local_actions)
            or (placed.has_secrets and names_one_of(placed.step.run, scripts))
        ]
        self._on_head, self._left_out = _thinned(changed, lambda placed: placed.conduct in conducts)

    def on_head(self) -> list[Errand]:
        return self._errands(self._head, self._after, self._on_head)

    def on_base(self) -> list[Errand]:
        """Return base's side of the same: what head's steps replace or resemble, and their actions' old versions."""
        running = [*self._on_head, *_companions(self._after, self._on_head)]
        conducts, kept = {placed.conduct for placed in running}, {placed.conduct for placed in self._after}
        texts = {placed.written for placed in running}
        secrets = {name for placed in running if placed.step.run for name in placed.own_secrets}
        names = {placed.reference.name for placed in running if placed.reference}
        folders = {folder for placed in running for folder in placed.local_actions}
        has_scripts = any(placed.step.run for placed in running)
        same = [placed for placed in self._before if placed.conduct in conducts]
        unmatched = names - {placed.reference.name for placed in same if placed.reference}
        replaced = [
            placed
            for placed in self._before
            if (placed.reference and placed.reference.name in unmatched)
            or (placed.conduct not in kept and placed.reference and placed.reference.name in names)
            or (placed.conduct not in kept and has_scripts and placed.step.run)
            or (placed.conduct not in kept and not folders.isdisjoint(placed.local_actions))
            or (placed.step.run and (placed.written in texts or not secrets.isdisjoint(placed.own_secrets)))
        ]
        routine = kept - conducts
        chosen, _ = _thinned([*same, *replaced], lambda placed: placed.conduct in routine)
        return self._errands(self._base, self._before, chosen)

    def left_out(self) -> Iterator[Skipped]:
        """Yield a record for each action and step that changed in more places or rows than are run."""
        firsts: dict[str, WorkflowStep] = {}
        for placed in self._left_out:
            firsts.setdefault(placed.reference.name if placed.reference else f"`{placed.step.title}`", placed.step)
        reason = f"Cujo runs a step in {MAX_ROWS} rows of a matrix, and an action's new version in {MAX_USES} steps"
        for name, step in firsts.items():
            yield Skipped(one_line(f"further uses of {name}", 200), reason, Effect.NONE, path=step.path, line=step.line)

    def _errands(self, inventory: Inventory, every: list[_Placed], chosen: list[_Placed]) -> list[Errand]:
        """Return the chosen steps by job, and a job of its own for each changed local action that no step uses."""
        errands, by_job = [], _grouped(every, lambda placed: placed.job)
        for (job, row), steps in sorted(_grouped(chosen, lambda placed: (placed.job, placed.row)).items()):
            instance, places = inventory.jobs[job], frozenset(placed.place for placed in steps)
            companions = frozenset(placed.place for placed in _companions(by_job[job], steps))
            errands.append(Errand(replace(instance, row=instance.rows[row]), places, companions - places))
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


def steps_of(job: WorkflowJob) -> list[WorkflowStep]:
    """Return a job's steps, or its call of a workflow in the shape of one."""
    if not job.uses:
        return list(flattened(job.steps))
    secrets = {"secrets": "inherit"} if job.inherits_secrets else job.secrets
    return [WorkflowStep(job.path, job.line, uses=job.uses, inputs=job.inputs, env=secrets)]


def _placed(inventory: Inventory, unmoved: Mapping[Reference, Reference]) -> Iterator[_Placed]:
    """Yield a commit's steps up to the limits. The workflows that lie past them go into its `problems`."""
    steps, characters = 0, 0
    for number in range(len(inventory.jobs)):
        for placed in _placed_in(inventory, number, unmoved):
            steps, characters = steps + 1, characters + sum(map(len, placed.conduct))
            if steps > MAX_STEPS or characters > MAX_CHARACTERS:
                paths = (each.job.path for later in inventory.jobs[number:] for each in (later, later.outermost))
                problem = f"Cujo reads at most {MAX_STEPS:,} steps, of {MAX_CHARACTERS // 2**20} MB in all."
                inventory.problems |= dict.fromkeys(paths, problem)
                return
            yield placed


def _placed_in(inventory: Inventory, number: int, unmoved: Mapping[Reference, Reference]) -> Iterator[_Placed]:
    instance = inventory.jobs[number]
    job = instance.job
    job_env = {**(job.container.env if job.container else {}), **job.env}
    for place, step in enumerate(steps_of(job)):
        if not (step.run or step.uses):
            continue
        folder = local_folder(instance, step.uses)
        reference = Reference.of(step.uses, step.path) if step.uses and folder is None else None
        used = reference.name if reference else folder
        written = repr((used, step.run, step.shell, step.folder, step.condition, step.inputs, step.env, job_env))
        inputs = _inputs_of(instance) if "inputs" in written else None
        keys = {key.lower() for key in _MATRIX.findall(written)}
        reference = unmoved.get(reference, reference) if reference else None
        local_actions = inventory.local_actions(instance, [step])
        for row, values in enumerate(instance.rows if keys else instance.rows[:1]):
            given = repr((_part_of(values, keys), inputs))
            yield _Placed(number, row, place, step, written, given, reference, local_actions)


def _inputs_of(instance: JobInstance) -> list[object]:
    """Return the defaults of a job's inputs, and what each of its callers gives."""
    caller = instance.caller
    return [instance.workflow.input_defaults, *([caller.job.inputs, *_inputs_of(caller)] if caller else [])]


def _part_of(row: Row, keys: Collection[str]) -> Row:
    """Return the values under these keys. An empty key stands for all."""
    return {key: value for key, value in row.items() if "" in keys or key.lower() in keys}


def _thinned(steps: list[_Placed], is_routine: Callable[[_Placed], bool]) -> tuple[list[_Placed], list[_Placed]]:
    """Return the distinct steps to run, and those to leave out.

    Only a few rows of one step run, and a few routine uses of one action: first those that get secrets.
    """
    distinct = (alike[0] for alike in _grouped(steps, lambda placed: placed.identity).values())
    rows: Counter[tuple[int, int]] = Counter()
    uses: Counter[Reference | None] = Counter()
    kept, left_out = [], []
    for placed in sorted(distinct, key=lambda placed: (not placed.has_secrets, placed.row)):
        action = placed.reference if is_routine(placed) else None
        rows[placed.job, placed.place] += 1
        uses[action] += 1
        if rows[placed.job, placed.place] > MAX_ROWS or (action and uses[action] > MAX_USES):
            left_out.append(placed)
        else:
            kept.append(placed)
    return kept, left_out


def _companions(every: list[_Placed], chosen: list[_Placed]) -> Iterator[_Placed]:
    """Yield the steps of the same jobs that may hand a secret to a chosen one, obey it, or publish what it wrote."""
    by_job = _grouped(every, lambda placed: placed.job)
    for job, steps in _grouped(chosen, lambda placed: placed.job).items():
        last = max(placed.place for placed in steps)
        steering = min((each.place for each in steps if _STEERS_LATER_STEPS.search(each.step.run)), default=MAX_STEPS)
        scripts = [placed for placed in by_job[job] if placed.step.run and placed.has_secrets]
        feeders = [placed for placed in scripts if placed.place < last and _KEEPS_SOMETHING.search(placed.step.run)]
        yield from feeders
        yield from (placed for placed in scripts if placed.place > steering)
        if feeders or any(placed.step.run and placed.has_secrets for placed in steps):
            first = min(placed.place for placed in steps)
            yield from (placed for placed in by_job[job] if placed.place > first and is_upload(placed.step))


def _grouped[Key: Hashable](steps: Iterable[_Placed], key: Callable[[_Placed], Key]) -> dict[Key, list[_Placed]]:
    groups: dict[Key, list[_Placed]] = defaultdict(list)
    for placed in steps:
        groups[key(placed)].append(placed)
    return groups
