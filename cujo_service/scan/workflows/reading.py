"""Reads the files of workflows and actions. A part of the wrong type is taken as empty, so that the rest is read."""

import posixpath
import re
from collections.abc import Mapping
from typing import Any

from cujo_service.errors import CujoError
from cujo_service.scan.repository.fields import listed, mapping, strings, text
from cujo_service.scan.repository.tree import Tree
from cujo_service.scan.repository.yaml_file import line_of, load_settings_file
from cujo_service.scan.workflows.model import Action, JobContainer, Uses, Workflow, WorkflowJob, WorkflowStep

MAX_WORKFLOWS = 100

WORKFLOW_PATH = re.compile(r"\.github/workflows/[^/]+\.ya?ml")


def read_workflows(tree: Tree) -> tuple[list[Workflow], dict[str, str]]:
    """Return a commit's workflows, and by path the reason for each that was not read."""
    paths = sorted(filter(WORKFLOW_PATH.fullmatch, tree.paths))
    problems = dict.fromkeys(paths[MAX_WORKFLOWS:], f"Cujo reads at most {MAX_WORKFLOWS} workflows.")
    workflows = []
    tree.load(paths[:MAX_WORKFLOWS])
    for path in paths[:MAX_WORKFLOWS]:
        try:
            workflows.append(read_workflow(tree, path))
        except CujoError as error:
            problems[path] = str(error)
    return workflows, problems


def read_workflow(tree: Tree, path: str) -> Workflow:
    """Return the workflow in one file. Raises `CujoError` if that is not valid YAML."""
    fields = load_settings_file(tree, path)
    triggers = fields.get("on")
    return Workflow(
        path,
        triggers=tuple(triggers) if isinstance(triggers, dict) else texts(triggers),
        input_defaults=_input_defaults(mapping(mapping(triggers).get("workflow_call"))),
        jobs=tuple(_job(path, key, job, fields) for key, job in mapping(fields.get("jobs")).items()),
    )


def read_action(tree: Tree, folder: str) -> Action | None:
    """Return the action in a folder, if it has one. Raises `CujoError` if its file is not valid YAML."""
    paths = (posixpath.normpath(posixpath.join(folder, name)) for name in ("action.yml", "action.yaml"))
    path = next((path for path in paths if path in tree), None)
    if not path:
        return None
    fields = load_settings_file(tree, path)
    runs = mapping(fields.get("runs"))
    return Action(
        path,
        using=text(runs.get("using")).lower(),
        input_defaults=_input_defaults(fields),
        outputs={name: text(mapping(output).get("value")) for name, output in mapping(fields.get("outputs")).items()},
        steps=_steps(path, runs.get("steps"), {}),
        programs={stage: text(runs[stage]) for stage in ("pre", "main", "post") if stage in runs},
    )


def texts(value: object) -> tuple[str, ...]:
    """Return the texts of a key that takes one of them or a list."""
    return tuple(filter(None, map(text, value if isinstance(value, list) else [value])))


def _job(path: str, key: str, written: object, workflow: dict[str, Any]) -> WorkflowJob:
    fields = mapping(written)
    runs_on, minutes = fields.get("runs-on"), text(fields.get("timeout-minutes"))
    return WorkflowJob(
        path,
        key,
        line=line_of(workflow.get("jobs"), key),
        condition=text(fields.get("if")),
        runs_on=" ".join(texts(mapping(runs_on).get("labels", runs_on))),
        needs=texts(fields.get("needs")),
        matrix=mapping(fields.get("strategy")).get("matrix"),
        env=strings(workflow.get("env")) | strings(fields.get("env")),
        container=_container(written, "container") if fields.get("container") else None,
        services={name: _container(fields["services"], name) for name in mapping(fields.get("services"))},
        steps=_steps(path, fields.get("steps"), _run_defaults(workflow) | _run_defaults(fields)),
        uses=_uses(written),
        inputs=strings(fields.get("with")),
        secrets=strings(fields.get("secrets")),
        inherits_secrets=fields.get("secrets") == "inherit",
        minutes=int(minutes) if re.fullmatch(r"[0-9]{1,6}", minutes) else 0,
        outputs=strings(fields.get("outputs")),
    )


def _run_defaults(fields: dict[str, Any]) -> dict[str, str]:
    return strings(mapping(fields.get("defaults")).get("run"))


def _container(parent: object, key: str) -> JobContainer:
    written = mapping(parent)[key]
    fields = mapping(written)
    image = text(written) or text(fields.get("image"))
    return JobContainer(image, strings(fields.get("env")), texts(fields.get("ports")), line_of(parent, key))


def _steps(path: str, written: object, defaults: Mapping[str, str]) -> tuple[WorkflowStep, ...]:
    return tuple(_step(path, step, defaults) for step in listed(written) if isinstance(step, dict))


def _step(path: str, fields: dict[str, Any], defaults: Mapping[str, str]) -> WorkflowStep:
    return WorkflowStep(
        path,
        line=line_of(fields),
        id=text(fields.get("id")),
        name=text(fields.get("name")),
        condition=text(fields.get("if")),
        run=text(fields.get("run")),
        shell=text(fields.get("shell")) or defaults.get("shell", ""),
        folder=text(fields.get("working-directory")) or defaults.get("working-directory", ""),
        uses=_uses(fields),
        inputs=strings(fields.get("with")),
        env=strings(fields.get("env")),
        may_fail=text(fields.get("continue-on-error")).lower() == "true",
        is_background=text(fields.get("background")).lower() == "true",
        waits_for=texts(fields.get("wait")),
        waits_for_all="wait-all" in fields,
        cancels=texts(fields.get("cancel")),
        parallel=_steps(path, fields.get("parallel"), defaults),
    )


def _uses(fields: object) -> Uses | None:
    written = text(mapping(fields).get("uses")).strip()
    return Uses(written, line_of(fields, "uses")) if written else None


def _input_defaults(fields: dict[str, Any]) -> dict[str, str]:
    return {name: text(mapping(declared).get("default")) for name, declared in mapping(fields.get("inputs")).items()}
