"""Runs a job's `run` steps in a box, each in a shell of its own, and keeps what they tell the runner.

A box ends all processes after each command, so that nothing is alive while its sensors report. Once a step leaves
something running, that step and those after it therefore go to the box as one *batch*. If an expression needs what came
of one of them, the batch runs at that point, and the next batch starts those steps again.
"""

import posixpath
import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib import resources

from cujo_sandbox.reports import StepReport
from cujo_sensors.layout import CHECKOUT
from cujo_sensors.preload import PREFIXES
from cujo_service.scan.workflows import runner_files
from cujo_service.scan.workflows.instances import JobInstance
from cujo_service.scan.workflows.walk import NOT_RUN, ReadyStep, StepKey
from cujo_service.text import clip

MAX_BATCHES_WITH_BACKGROUND = 10  # each starts the background again; past this, expressions get unknown values

_SHELLS = {"": "bash -e {0}", "bash": "bash --noprofile --norc -eo pipefail {0}", "sh": "sh -e {0}"}
# A login shell would replace the box's PATH with that of /etc/profile.
_LOGIN = re.compile(r"(?<=\s)(--login|-l)\s|(?<=\s-)l(?=\w)|(?<=\s-[a-z])l")
_ENDS_IN_BACKGROUND = re.compile(r"(?<![&>|<\\])&(?![&>])(?=[\s)]|$)")
_HEADING = "── "
# Bash's table of the variables that hold a list, in which the box's hooks have to stay.
SEPARATORS = "declare -A separators=({})\n".format(" ".join(f"[{name}]='{PREFIXES[name][1]}'" for name in PREFIXES))


@dataclass(frozen=True)
class Batch:
    """One command for the box. The box has to collect the files that `collect` names."""

    steps: tuple[ReadyStep, ...]
    command: str
    files: Mapping[str, str]
    collect: tuple[str, ...]


@dataclass(frozen=True)
class StepOutcome:
    exit_code: int | None  # None if it never ended
    output: str = ""
    outputs: Mapping[str, str] = field(default_factory=dict)
    env: Mapping[str, str] = field(default_factory=dict)  # what it wrote to `GITHUB_ENV`
    path: tuple[str, ...] = ()  # and to `GITHUB_PATH`


@dataclass(frozen=True)
class _Entry:
    step: ReadyStep
    command: str
    files: Mapping[str, str] = field(default_factory=dict)


class JobShells:
    """The `JobProgress` of a job that really runs.

    `root` is a folder in the box for this run alone, and `execute` has the box run a batch. `usable` drops or adapts
    the variables that the job sets. `may_serve` tells whether later steps may need what a batch left running.
    """

    def __init__(
        self,
        instance: JobInstance,
        root: str,
        execute: Callable[[Batch], StepReport],
        usable: Callable[[Mapping[str, str]], Mapping[str, str]] = dict,
        may_serve: Callable[[Batch], bool] = lambda _batch: True,
    ) -> None:
        self._may_serve = may_serve
        self._instance, self._root, self._execute, self._usable = instance, root, execute, usable
        self._pending: list[_Entry] = []
        self._in_background: list[_Entry] = []  # from the first step that left something running
        self._started: list[ReadyStep] = []  # with `background: true`, and not yet waited for
        self._batches_left = MAX_BATCHES_WITH_BACKGROUND
        self.has_background = False  # if so, each step has to share a batch with those that follow
        self.outcomes: dict[StepKey, StepOutcome] = {}
        self.written_env: dict[str, str] = {}
        self.written_path: list[str] = []

    def folder_of(self, step: ReadyStep) -> str:
        """Return the folder in the box that holds the step's script and what it writes for the runner."""
        return f"{self._root}/{'-'.join(map(str, step.key))}"

    def add(
        self, step: ReadyStep, job_env: Mapping[str, str], prelude: str = "", files: Mapping[str, str] | None = None
    ) -> None:
        """Queue a `run` step. `prelude` is shell text that runs just before its script, with its variables set."""
        folder = self.folder_of(step)
        own = {f"{folder}/script": step.script, f"{folder}/start": self._start(step, job_env, prelude), **(files or {})}
        verb = "start_step" if step.written.is_background else "run_step"
        shown = "".join(f"# {line}\n" for line in clip(step.written.run, 500).splitlines())
        self._pending.append(_Entry(step, f"{shown}{verb} {folder}", own))
        self._started += [step] if step.written.is_background else []
        self.has_background |= step.written.is_background or bool(_ENDS_IN_BACKGROUND.search(step.script))

    def add_control(self, step: ReadyStep) -> None:
        """Queue a `wait`, `wait-all` or `cancel` step."""
        written = step.written
        for started in list(self._started):
            if started.written.id in written.cancels:
                self.end(started, "cancel_step")
            elif written.waits_for_all or started.written.id in written.waits_for:
                self.end(started)

    def end(self, step: ReadyStep, verb: str = "wait_step") -> None:
        """Queue the wait for a step, if it runs in the background."""
        if step in self._started:
            self._started.remove(step)
            self._pending.append(_Entry(step, f"{verb} {self.folder_of(step)}"))

    def adopt(self, step: ReadyStep, outcome: StepOutcome) -> None:
        """Take this as what came of a step, which need not run again if it has already run in the box."""
        self.outcomes[step.key] = outcome
        self.written_env |= outcome.env
        self.written_path = list(dict.fromkeys([*outcome.path, *self.written_path]))

    def run(self) -> None:
        """Run the queued steps."""
        if not self._pending:
            return
        entries, self._pending = [*self._in_background, *self._pending], []
        batch = self._batch(entries)
        report = self._execute(batch)
        for step in batch.steps:
            self.adopt(step, self.outcome_in(report, batch, step))
        # A script may start a server by itself, or a program may turn itself into a daemon.
        left_running = any(event.kind == "linger" for event in report.events)
        if self.has_background or (left_running and self._may_serve(batch)):
            self.has_background = True
            self._in_background = entries
            self._batches_left -= 1

    def context_of(self, key: StepKey) -> object:
        self._run_for_expression(lambda step: step.key == key)
        outcome = self.outcomes.get(key)
        if not outcome or outcome.exit_code is None:
            return NOT_RUN
        word = "success" if outcome.exit_code == 0 else "failure"
        # The job goes on after a failure, as it does on a runner with `continue-on-error`.
        return {"outputs": lambda name: outcome.outputs.get(name, ""), "outcome": word, "conclusion": "success"}

    def variable(self, name: str) -> str | None:
        self._run_for_expression(lambda step: "GITHUB_ENV" in step.script)
        return self.written_env.get(name)

    def _run_for_expression(self, is_needed: Callable[[ReadyStep], bool]) -> None:
        if self._batches_left > 0 and any(is_needed(entry.step) for entry in self._pending):
            self.run()

    def _start(self, step: ReadyStep, job_env: Mapping[str, str], prelude: str) -> str:
        before = {**self._runner_variables(), **self._usable({**job_env, **self.written_env})}
        template = _LOGIN.sub("", _SHELLS.get(step.shell, step.shell))
        script = f"{self.folder_of(step)}/script"
        lines = [
            *(shlex.join(["put", name, value]) for name, value in before.items()),
            *(f"PATH={shlex.quote(folder)}:$PATH" for folder in reversed(self.written_path)),
            "take_in_earlier_steps",
            *(shlex.join(["put", name, value]) for name, value in self._usable(step.env).items()),
            f"cd {shlex.quote(step.folder)} || exit",
            prelude,
            f"exec {template.replace('{0}', script) if '{0}' in template else f'{template} {script}'}",
        ]
        return "\n".join(lines)

    def _runner_variables(self) -> dict[str, str]:
        context = self._instance.context()
        github = {f"GITHUB_{name.upper()}": value for name, value in context["github"].items() if name != "token"}
        runner = {f"RUNNER_{name.upper()}": value for name, value in context["runner"].items() if value}
        return {"GITHUB_ACTIONS": "true", **github, **runner}

    def _batch(self, entries: Sequence[_Entry]) -> Batch:
        steps = tuple({entry.step.key: entry.step for entry in entries}.values())
        files = {f"{self._root}/steps.sh": f"{SEPARATORS}{_library()}{self._link()}"}
        lines = [f"source {self._root}/steps.sh"]
        for entry in entries:
            files |= entry.files
            if entry.files and len(steps) > 1:
                lines.append(shlex.join(["echo", _heading(entry.step)]))
            lines.append(entry.command)
        collect = (f"{self.folder_of(step)}/{name}" for step in steps for name in ("code", "env", "path", "output"))
        return Batch(steps, "\n".join([*lines, '(exit "$failed")']), files, tuple(collect))

    def _link(self) -> str:
        """Return the command that shows the checkout at the `path` to which the job checks it out."""
        if not self._instance.checkout_path:
            return ""
        link = posixpath.join(self._instance.workspace, self._instance.checkout_path)
        return f"mkdir -p {shlex.quote(posixpath.dirname(link))} && ln -sfn {CHECKOUT} {shlex.quote(link)}\n"

    def outcome_in(self, report: StepReport, batch: Batch, step: ReadyStep) -> StepOutcome:
        """Return what came of one step, by the report of its batch."""
        is_alone = len(batch.steps) == 1
        code, env, path, outputs = (
            report.collected.get(f"{self.folder_of(step)}/{name}", "") for name in ("code", "env", "path", "output")
        )
        exit_code = int(code) if re.fullmatch(r"[0-9]{1,3}\n", code) else None
        output = report.output if is_alone else report.output.partition(_heading(step))[2].partition(_HEADING)[0]
        written = (runner_files.assignments(outputs), runner_files.assignments(env), tuple(runner_files.folders(path)))
        return StepOutcome(exit_code, output, *written)


def _heading(step: ReadyStep) -> str:
    return f"{_HEADING}{'.'.join(str(index + 1) for index in step.key)} {step.name}"


@cache
def _library() -> str:
    return resources.files(__package__).joinpath("boxed", "steps.sh").read_text()
