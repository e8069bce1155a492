"""Reads one commit's workflows and local actions, and finds every `uses:` in them."""

import posixpath
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from cujo_service.errors import CujoError
from cujo_service.scan.repository.tree import Tree
from cujo_service.scan.workflows.instances import JobInstance, called_jobs
from cujo_service.scan.workflows.model import Action, Uses, WorkflowStep, flattened
from cujo_service.scan.workflows.reading import WORKFLOW_PATH, read_action, read_workflows

MAX_LOCAL_ACTIONS = 200
MAX_JOBS = 2_000  # with each call of a local reusable workflow counted anew

ACTION_FILES = ("action.yml", "action.yaml")
_DOCKER = "docker://"


@dataclass(frozen=True)
class Reference:
    """Code from elsewhere that a file names. Where that is written does not count in its equality."""

    name: str  # in lower case
    ref: str
    written_name: str = field(compare=False)
    path: str = field(compare=False)
    line: int | None = field(compare=False)

    @classmethod
    def of(cls, uses: Uses, path: str) -> "Reference":
        name = uses.written.partition("@")[0].rstrip("/")
        return cls(name.lower(), uses.ref, name, path, uses.line)

    @property
    def is_image(self) -> bool:
        return self.name.startswith(_DOCKER)


def is_definition(path: str) -> bool:
    """Return whether a file defines a workflow or an action."""
    return bool(WORKFLOW_PATH.fullmatch(path)) or posixpath.basename(path) in ACTION_FILES


def action_around(tree: Tree, path: str) -> str | None:
    """Return the folder of the local action that a file is part of.

    An action at the root shares its folder with all else, so only what its definition names is part of it.
    """
    folder = path
    while folder := posixpath.dirname(folder):
        if any(f"{folder}/{name}" in tree for name in ACTION_FILES):
            return folder
    return "" if is_named_by_action(tree, "", path) else None


def is_named_by_action(tree: Tree, folder: str, path: str) -> bool:
    """Return whether a file is the definition of the action in a folder, or one that this runs by name."""
    definitions = [found for name in ACTION_FILES if (found := posixpath.join(folder, name)) in tree]
    naming = re.compile(rf"(?:(?:main|pre|post): *['\"]?|/){re.escape(posixpath.relpath(path, folder or '.'))}\b")
    try:
        return path in definitions or any(naming.search(tree.text(found) or "") for found in definitions)
    except CujoError:  # its definition is too large, which has a record of its own
        return False


def remote_uses(steps: Iterable[WorkflowStep]) -> Iterator[Reference]:
    for step in flattened(tuple(steps)):
        if step.uses and step.uses.local_path is None:
            yield Reference.of(step.uses, step.path)


class Inventory:
    def __init__(self, tree: Tree, changed: Collection[str]) -> None:
        self.tree = tree
        self.workflows, self.problems = read_workflows(tree)
        self._actions: dict[str, Action | None] = {}
        # By the folder of each local action that changed, its changed files.
        self.changed_actions: dict[str, list[str]] = {}
        for path in sorted(changed):
            if (folder := action_around(tree, path)) is not None:
                self.changed_actions.setdefault(folder, []).append(path)

    def action(self, folder: str) -> Action | None:
        """Return the local action in a folder. One that cannot be read goes into `problems`."""
        if folder not in self._actions:
            try:
                if len(self._actions) >= MAX_LOCAL_ACTIONS:
                    raise CujoError(f"Cujo reads at most {MAX_LOCAL_ACTIONS} local actions.")
                self._actions[folder] = read_action(self.tree, folder)
            except CujoError as error:
                paths = (posixpath.join(folder, name) for name in ACTION_FILES)
                self.problems |= {path: str(error) for path in paths if path in self.tree}
        return self._actions.get(folder)

    @cached_property
    def jobs(self) -> list[JobInstance]:
        """Every job. One of a local reusable workflow comes as each caller has it, and then by itself."""
        by_path = {workflow.path: workflow for workflow in self.workflows}
        found: list[JobInstance] = []
        for workflow in sorted(self.workflows, key=lambda workflow: "workflow_call" in workflow.triggers):
            for instance in (
                called for job in workflow.jobs for called in called_jobs(JobInstance.of(workflow, job), by_path)
            ):
                if len(found) == MAX_JOBS:
                    self.problems[workflow.path] = f"Cujo reads at most {MAX_JOBS:,} jobs."
                    break
                found.append(instance)
        return found

    def local_actions(self, instance: JobInstance | None, steps: Iterable[WorkflowStep]) -> dict[str, Action]:
        """Return, by folder, the local actions that these steps use, and those that they use in turn."""
        found: dict[str, Action] = {}
        waiting = list(flattened(tuple(steps)))
        while waiting:
            folder = local_folder(instance, waiting.pop().uses)
            if folder is not None and folder not in found and (action := self.action(folder)):
                found[folder] = action
                waiting += flattened(action.steps)
        return found

    @cached_property
    def references(self) -> list[Reference]:
        """Each remote `uses:`, as often as it is written."""
        found: list[Reference] = []
        actions = {folder: action for folder in self.changed_actions if (action := self.action(folder))}
        for action in list(actions.values()):
            actions |= self.local_actions(None, action.steps)
        for instance in self.jobs:
            job = instance.job
            actions |= self.local_actions(instance, job.steps)
            found += remote_uses(job.steps)
            if job.uses and job.uses.local_path is None:
                found.append(Reference.of(job.uses, job.path))
        return found + [reference for action in actions.values() for reference in remote_uses(action.steps)]


def local_folder(instance: JobInstance | None, uses: Uses | None) -> str | None:
    """Return the folder in the repository that a `uses:` names. `./` starts at the job's workspace."""
    if not uses or uses.local_path is None:
        return None
    if instance and uses.written.startswith("."):
        return instance.in_repository(uses.local_path)
    return "" if (folder := posixpath.normpath(uses.local_path)) == "." else folder
