"""Goes through a job's steps as a runner does: it tries each `if`, works out expressions and enters local actions.

It runs nothing. Whoever takes a step from it does that before taking the next, and tells it what came of the step.
"""

import posixpath
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Protocol

from cujo_sensors.layout import CHECKOUT
from cujo_service.errors import CujoError
from cujo_service.scan.repository.tree import Tree
from cujo_service.scan.workflows.expressions import Context, Unknown, fill_what_is_known, filled, holds
from cujo_service.scan.workflows.instances import JobInstance, Secrets, no_secrets
from cujo_service.scan.workflows.model import Action, WorkflowStep, flattened
from cujo_service.scan.workflows.reading import read_action
from cujo_service.text import one_line

MAX_STEPS = 200  # of a job, with those of its local actions
MAX_JOB_TEXT = 512 * 2**10  # characters in those steps, once their expressions are worked out

# A step's place in its job: its index, after those of the steps that entered its action.
StepKey = tuple[int, ...]
# What is known of a step that was not run, such as a remote action's: it restored no cache.
NOT_RUN = {"outputs": {"cache-hit": ""}, "outcome": "success", "conclusion": "success"}


@dataclass(frozen=True)
class ReadyStep:
    """A step with its expressions worked out."""

    key: StepKey
    written: WorkflowStep
    script: str = ""
    shell: str = ""
    folder: str = ""  # absolute
    env: Mapping[str, str] = field(default_factory=dict)  # its own, over that of the steps that entered its action
    inputs: Mapping[str, str] = field(default_factory=dict)
    lacks: tuple[str, ...] = ()  # what its expressions name and did not get, such as `secrets.TOKEN`

    @property
    def name(self) -> str:
        """Its title, which is the same in every row of the matrix."""
        return one_line(self.written.title, 60)


class JobProgress(Protocol):
    """What came of the steps that were taken so far."""

    def context_of(self, key: StepKey) -> object:
        """Return the step's `outputs`, `outcome` and `conclusion`. A part that it lacks is unknown."""

    def variable(self, name: str) -> str | Unknown | None:
        """Return what a step has written to `GITHUB_ENV` under this name."""


@dataclass(frozen=True)
class _Scope:
    """What the steps of one job, or of one composite action, share."""

    key: StepKey
    context: Context
    env: Mapping[str, str] = field(default_factory=dict)
    lacks: tuple[str, ...] = ()
    by_id: dict[str, Callable[[], object]] = field(default_factory=dict)


class JobWalk:
    """`find_action` can give the composite action that a remote `uses:` names, with its folder in the box."""

    def __init__(
        self,
        tree: Tree,
        instance: JobInstance,
        progress: JobProgress,
        secrets: Secrets = no_secrets,
        find_action: Callable[[ReadyStep], tuple[Action, str] | None] = lambda _step: None,
    ) -> None:
        self._tree, self._instance, self._progress = tree, instance, progress
        self._secrets, self._find_action = secrets, find_action
        self._steps_left, self._room = MAX_STEPS, MAX_JOB_TEXT
        self._actions: dict[str, Action | None] = {}
        self._lacking: list[str] = []
        self._context = instance.context(self._secret)
        self._scope = _Scope((), self._context)
        self._lacking.clear()
        # The job's variables, and by name what each of them lacks.
        self.env: dict[str, str] = {}
        self.env_lacks: dict[str, tuple[str, ...]] = {}
        container = instance.job.container
        for name, written in {**(container.env if container else {}), **instance.job.env}.items():
            self.env |= self._variables({name: written}, self._context)
            self._count(len(self.env.get(name, "")))
            if lacks := self._take_lacking():
                self.env_lacks[name] = lacks

    def steps(self) -> Iterator[ReadyStep]:
        """Yield each step whose condition holds. Raises `CujoError` past a limit, or for an unreadable action."""
        return self._walk(self._instance.job.steps, self._scope)

    def outputs(self) -> Mapping[str, str]:
        """Return the job's outputs that can be worked out from the steps taken so far."""
        return filled(self._instance.job.outputs, self._in_scope(self._scope, {})).values

    def _walk(self, steps: Sequence[WorkflowStep], scope: _Scope) -> Iterator[ReadyStep]:
        for index, written in enumerate(flattened(tuple(steps))):
            self._steps_left -= 1
            self._count(0)
            key = (*scope.key, index)
            step = self._ready(key, written, scope)
            if step is None:
                scope.by_id[written.id] = lambda: {"outputs": _empty, "outcome": "skipped", "conclusion": "skipped"}
            elif found := self._composite(step):
                inner = self._enter(step, *found, scope)
                yield from self._walk(found[0].steps, inner)
                scope.by_id[written.id] = partial(self._context_of_action, found[0], inner)
            else:
                yield step
                scope.by_id[written.id] = partial(self._progress.context_of, key)

    def _ready(self, key: StepKey, written: WorkflowStep, scope: _Scope) -> ReadyStep | None:
        self._lacking.clear()
        env = {**scope.env, **self._variables(written.env, self._in_scope(scope, scope.env))}
        context = self._in_scope(scope, env)
        undecided: list[str] = []
        if not holds(written.condition, context, undecided.append):
            return None
        self._lacking += [name for name in undecided if name.startswith("vars.")]
        script, shell, folder = (self._fill(text, context) for text in (written.run, written.shell, written.folder))
        lacks = (*scope.lacks, *self._take_lacking())
        inputs = filled(written.inputs, context).values
        self._count(sum(map(len, (script, folder, *env, *env.values(), *inputs.values()))))
        folder = posixpath.normpath(posixpath.join(self._instance.workspace, folder))
        return ReadyStep(key, written, script, shell, folder, env, inputs, tuple(dict.fromkeys(lacks)))

    def _composite(self, step: ReadyStep) -> tuple[Action, str] | None:
        uses = step.written.uses
        if not uses:
            return None
        if uses.local_path is None:
            return self._find_action(step)
        # `./` starts at the workspace, and `$/` at the repository.
        folder = self._instance.in_repository(uses.local_path) if uses.written[0] == "." else uses.local_path
        if folder not in self._actions:
            self._actions[folder] = read_action(self._tree, folder)
        action = self._actions[folder]
        return (action, posixpath.join(CHECKOUT, folder)) if action and action.steps else None

    def _enter(self, step: ReadyStep, action: Action, folder: str, outer: _Scope) -> _Scope:
        context = self._in_scope(outer, step.env)
        given = {name.lower(): value for name, value in (*action.input_defaults.items(), *step.written.inputs.items())}
        known: dict[str, tuple[object, list[str]]] = {}

        def inputs(name: str) -> object:
            """An input is worked out when a step names it, so that only that step lacks what the input does."""
            if name not in known:
                before = len(self._lacking)
                value = filled({name: given.get(name.lower(), "")}, context).for_context[name]
                known[name] = value, list(dict.fromkeys(self._lacking[before:]))
            self._lacking += known[name][1]
            return known[name][0]

        github = {**context["github"], "action_path": folder}
        env = {**step.env, "GITHUB_ACTION_PATH": folder}
        return _Scope(step.key, {**outer.context, "inputs": inputs, "github": github}, env, step.lacks)

    def _context_of_action(self, action: Action, scope: _Scope) -> object:
        outputs = filled(action.outputs, self._in_scope(scope, scope.env)).for_context
        return {"outputs": lambda name: outputs.get(name, ""), "outcome": "success", "conclusion": "success"}

    def _in_scope(self, scope: _Scope, env: Mapping[str, str]) -> Context:
        def variable(name: str) -> object:
            if name in env:
                return env[name]
            written = self._progress.variable(name)
            return self._context["env"].get(name) if written is None else written

        def step(step_id: str) -> object:
            return scope.by_id[step_id]() if step_id in scope.by_id else None

        return {**scope.context, "env": variable, "steps": step}

    def _variables(self, written: Mapping[str, str], context: Context) -> dict[str, str]:
        """Return those whose value is known. Another stays unset, so that the project's own default holds."""
        variables = filled(written, context)
        self._lacking += variables.unknown.values()
        return dict(variables.values)

    def _fill(self, text: str, context: Context) -> str:
        return fill_what_is_known(text, context, self._lacking.append).replace("\0", "")

    def _secret(self, name: str) -> str:
        value = self._secrets(name)
        if not value:
            self._lacking.append(f"secrets.{name}")
        return value

    def _take_lacking(self) -> tuple[str, ...]:
        lacks = tuple(dict.fromkeys(self._lacking))
        self._lacking.clear()
        return lacks

    def _count(self, characters: int) -> None:
        self._room -= characters
        if self._steps_left < 0 or self._room < 0:
            limit = f"{MAX_STEPS} steps and {MAX_JOB_TEXT // 2**10} KB of text"
            raise CujoError(f"The job {self._instance.job.key} is past Cujo's limit of {limit}.")


def _empty(_name: str) -> str:
    return ""
