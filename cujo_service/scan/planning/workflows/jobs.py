"""The jobs of a commit's workflows, each with one row of its matrix filled in."""

import posixpath
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from cujo_sensors.layout import CHECKOUT
from cujo_service.errors import CujoError
from cujo_service.scan.ecosystems.commands import within
from cujo_service.scan.planning.workflows.deadline import Deadline
from cujo_service.scan.repository.fields import listed, mapping, strings, text
from cujo_service.scan.repository.tree import Tree
from cujo_service.scan.repository.yaml_file import load_settings_file
from cujo_service.scan.workflows import matrix
from cujo_service.scan.workflows.expressions import (
    MAX_TEXT,
    Context,
    Unknown,
    UnknownError,
    as_text,
    fill,
    holds,
)

MAX_WORKFLOWS = 100
MAX_JOBS = 300  # in all of them
MAX_STEPS = 200  # of a job, with those of its local actions
MAX_JOB_TEXT = 512 * 2**10  # characters in those steps

_WORKFLOW = re.compile(r"\.github/workflows/[^/]+\.ya?ml")
_TRIGGERS = {"pull_request", "merge_group", "push", "workflow_call"}
_SIDELINE = re.compile(
    r"e2e|end.to.end|integration|browser|release|publish|deploy|nightly|docs?\b|bench|lint|typ(es|ing)|fuzz|smoke"
    r"|downstream|minim|msrv|old|wheel|example|miri|cross|third.party",
    re.IGNORECASE,
)
_KNOWN: Context = {
    "github": {"workspace": CHECKOUT, "event_name": "pull_request", "ref": "refs/pull/1/merge", "sha": "0" * 40},
    "runner": {"os": "Linux", "temp": "/tmp", "arch": "X64"},
    "vars": {},
}


@dataclass(frozen=True)
class Filled:
    """Names with their values, and those whose value Cujo cannot know, with what it would take."""

    values: Mapping[str, str] = field(default_factory=dict)
    unknown: Mapping[str, str] = field(default_factory=dict)

    @property
    def for_context(self) -> dict[str, str | Unknown]:
        return {**self.values, **{name: Unknown(needed) for name, needed in self.unknown.items()}}


@dataclass(frozen=True)
class Step:
    name: str
    action: str  # without its version, in lower case
    action_version: str
    inputs: Mapping[str, str]
    script: str
    folder: str
    env: Filled
    needs: str = ""  # what its script would take that Cujo cannot know; the script is then as written
    uses_matrix: bool = False

    @property
    def size(self) -> int:
        pairs = (*self.inputs.items(), *self.env.values.items(), *self.env.unknown.items())
        return len(self.name + self.script + self.folder + self.action) + sum(
            len(name + value) for name, value in pairs
        )


@dataclass(frozen=True)
class Job:
    tree: Tree
    path: str
    key: str
    workflow: dict[str, Any]
    fields: dict[str, Any]
    row: matrix.Row
    deadline: Deadline

    @cached_property
    def context(self) -> Context:
        triggers = mapping(self.workflow.get("on"))
        ports = {name: {"ports": _ports(each)} for name, each in mapping(self.fields.get("services")).items()}
        inputs = _defaults(mapping(triggers.get("workflow_call")))
        context = {**_KNOWN, "matrix": self._matrix(), "inputs": inputs, "job": {"services": ports}, "env": {}}
        context["env"] = filled(self.workflow.get("env"), context).for_context
        context["env"] = context["env"] | filled(self.fields.get("env"), context).for_context
        return context

    def _matrix(self) -> object:
        """Another job may compute the matrix, or one of its lists."""
        written, unknown = mapping(self.fields.get("strategy")).get("matrix"), Unknown("a computed matrix")
        return unknown if isinstance(written, str) else dict.fromkeys(strings(written), unknown) | self.row

    @property
    def env(self) -> Filled:
        return filled(mapping(self.workflow.get("env")) | mapping(self.fields.get("env")), self.context)

    @property
    def runs_here(self) -> bool:
        """A condition on the repository, the author or another job's result is taken to hold."""
        written = self.fields.get("runs-on")
        labels = as_text(mapping(written).get("labels", written))
        runner = filled({"on": labels}, self.context).values.get("on", "")
        is_wanted = holds(self.fields.get("if"), self.context, unknown_is_empty=False)
        return is_wanted and not re.search("windows|macos", runner, re.IGNORECASE)

    @property
    def rank(self) -> tuple[bool, bool, bool, bool, int]:
        """The lowest is the likeliest to be what every pull request has to pass."""
        names = f"{posixpath.basename(self.path)} {self.key}"
        on_pull_requests = not {"pull_request", "workflow_call"}.isdisjoint(_triggers(self.workflow))
        is_doubtful = not holds(self.fields.get("if"), self.context)
        return bool(_SIDELINE.search(names)), not on_pull_requests, "test" not in names.lower(), is_doubtful, len(names)

    def variants(self) -> list["Job"]:
        """Itself, and the rows that would serve as well."""
        return [replace(self, row=row) for row in matrix.neighbours(_rows(self.fields))]

    @cached_property
    def steps(self) -> list[Step]:
        outer, own = (mapping(mapping(each.get("defaults")).get("run")) for each in (self.workflow, self.fields))
        defaults = {key: own.get(key) or outer.get(key) for key in ("working-directory", "shell")}
        pending = [(defaults | mapping(each), self.context) for each in listed(self.fields.get("steps"))][::-1]
        found, room = [], MAX_JOB_TEXT
        for _ in range(MAX_STEPS):
            self.deadline.check()
            if not pending or room < 0:
                break
            fields, context = pending.pop()
            if holds(fields.get("if"), context):
                found.append(step := _step(fields, context))
                room -= step.size
                pending += self._inner_steps(text(fields.get("uses")), step, context)[::-1]
        return found

    def _inner_steps(self, uses: str, step: Step, context: Context) -> list[tuple[dict[str, Any], Context]]:
        """Those of a composite action in the repository."""
        paths = (within(uses, name) for name in ("action.yml", "action.yaml") if uses.startswith("./"))
        action = _load(self.tree, next((path for path in paths if path in self.tree), ""))
        inner = {**context, "inputs": {**_defaults(action), **step.inputs}}
        return [(mapping(each), inner) for each in listed(mapping(action.get("runs")).get("steps"))[:MAX_STEPS]]


def read_jobs(tree: Tree, deadline: Deadline) -> tuple[list[Job], dict[str, str]]:
    """The jobs that would run on Linux for a pull request, the likeliest first; and why some files cannot be read."""
    jobs: list[Job] = []
    problems = {}
    tree.load(paths := sorted(filter(_WORKFLOW.fullmatch, tree.paths))[:MAX_WORKFLOWS])
    for path in paths:
        try:
            deadline.check()
            workflow = load_settings_file(tree, path)
            written = {} if _TRIGGERS.isdisjoint(_triggers(workflow)) else mapping(workflow.get("jobs"))
            for key, each in list(written.items())[: MAX_JOBS - len(jobs)]:
                deadline.check()
                jobs.append(Job(tree, path, key, workflow, mapping(each), _rows(mapping(each))[0], deadline))
        except CujoError as error:
            problems[path] = str(error)
    return sorted((job for job in jobs if job.runs_here), key=lambda job: job.rank), problems


def filled(fields: object, context: Context) -> Filled:
    values, unknown, room = {}, {}, MAX_TEXT
    for name, value in strings(fields).items():
        try:
            values[name] = fill(value, context, room).replace("\0", "")
            room -= max(len(values[name]) - len(value), 0)
        except UnknownError as error:
            unknown[name] = error.name
    return Filled(values, unknown)


def _step(fields: dict[str, Any], context: Context) -> Step:
    env = filled(fields.get("env"), context)
    context = {**context, "env": {**context["env"], **env.for_context}}
    written = {"run": text(fields.get("run")), "folder": text(fields.get("working-directory"))}
    parts = filled(written, context)
    action, _, version = text(fields.get("uses")).partition("@")
    shell = filled({"shell": fields.get("shell")}, context).values.get("shell") or text(fields.get("shell")) or "bash"
    needs = "" if re.match(r"(ba)?sh\b", shell) else f"the shell {shell}"
    return Step(
        name=text(fields.get("name")) or written["run"].strip().partition("\n")[0] or action,
        action=action.lower(),
        action_version=version,
        inputs=filled(fields.get("with"), context).values,
        script=parts.values.get("run", written["run"]),
        folder=within("", parts.values.get("folder", "").replace(CHECKOUT, ".")),
        env=env,
        needs=next(iter(parts.unknown.values()), needs),
        uses_matrix="matrix." in written["run"] + written["folder"],
    )


def _load(tree: Tree, path: str) -> dict[str, Any]:
    with suppress(CujoError):
        return load_settings_file(tree, path)
    return {}


def _rows(job: dict[str, Any]) -> list[matrix.Row]:
    return matrix.rows_of(mapping(job.get("strategy")).get("matrix"))


def _triggers(workflow: dict[str, Any]) -> list[str]:
    triggers = workflow.get("on")
    return [text(each) for each in (triggers if isinstance(triggers, list | dict) else [triggers])]


def _defaults(fields: dict[str, Any]) -> dict[str, str]:
    return {name: text(mapping(each).get("default")) for name, each in mapping(fields.get("inputs")).items()}


def _ports(service: object) -> dict[str, str]:
    """The port that each of a container's is reached by. One that the runner would choose is itself."""
    pairs = (text(each).removesuffix("/tcp").split(":") for each in listed(mapping(service).get("ports")))
    return {pair[-1]: pair[-2:][0] for pair in pairs}
