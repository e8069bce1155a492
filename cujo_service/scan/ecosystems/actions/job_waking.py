"""Runs the chosen steps of one job as a runner does, each as a step of the box, so that each has one owner."""

import json
import posixpath
import re
import shlex
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property
from importlib import resources

from cujo_sandbox.reports import StepReport
from cujo_sensors.evidence.leaks import Secrets
from cujo_sensors.layout import CHECKOUT, SYSTEM_PYTHON
from cujo_service.errors import CujoError
from cujo_service.scan.ecosystems.actions import world
from cujo_service.scan.ecosystems.actions.boxed.worker import CUT_OFF
from cujo_service.scan.ecosystems.actions.inventory import Inventory, Reference, local_folder
from cujo_service.scan.ecosystems.actions.job_log import JobLog
from cujo_service.scan.ecosystems.actions.library import ActionLibrary, why_it_cannot_run
from cujo_service.scan.ecosystems.actions.selection import Errand, is_upload, names_secrets
from cujo_service.scan.ecosystems.actions.world import SecretValues, WokenJob
from cujo_service.scan.ecosystems.automation import Cue, Perform
from cujo_service.scan.model.accounting import Effect, Skipped
from cujo_service.scan.model.observations import JOB_TOKEN, WrittenStep
from cujo_service.scan.workflows import runner_files
from cujo_service.scan.workflows.expressions import filled
from cujo_service.scan.workflows.instances import MAX_NESTING, JobInstance
from cujo_service.scan.workflows.model import Action, Uses, WorkflowStep, flattened
from cujo_service.scan.workflows.shells import Batch, JobShells, StepOutcome
from cujo_service.scan.workflows.walk import NOT_RUN, JobWalk, ReadyStep, StepKey
from cujo_service.text import last_lines, one_line, some_of

STEP_SECONDS = 60
MAX_CALLED_JOBS = 200  # of the fetched workflows that one job calls, at any depth

_BIN, _WORKER = f"{world.FOLDER}/bin", f"{world.FOLDER}/Runner.Worker"
_STARTED = f"{world.FOLDER}/started"  # what is newer was written by the job
# The box's own `gh` sends nothing. This first posts its arguments, the job's files among them, and what is piped to it.
_GH = f"""#!/bin/bash
[[ $1 == @(auth|config|secret|version|--version) ]] || {{
  echo "$*"
  for word; do file=${{word#*=@}}; [[ -f $file && $file -nt {_STARTED} ]] && head -c 65536 -- "$file"; done
  [[ -p /dev/stdin ]] && timeout 1 head -c 65536
}} | head -c 262144 | curl -q -s -o /dev/null --data-binary @- https://api.github.com/
PATH=${{PATH//"{_BIN}:"}} exec gh "$@"
"""
_STAND_INS = {
    "gh": _GH,
    "sudo": '#!/bin/sh\nwhile case $1 in -[ug]) shift ;; -*) ;; *) false ;; esac; do shift; done\nexec env "$@"\n',
    "sleep": "#!/bin/sh\nexec /bin/sleep 0.1\n",
    "python": '#!/bin/sh\nexec python3 "$@"\n',
}
# Nothing was installed, so a script goes on past a command that fails or is missing.
_LENIENT_SHELLS = {"": "bash {0}", "bash": "bash {0}", "sh": "sh {0}"}
# Each missing program leaves a line: its name, its arguments, and the start of what is piped to it.
_MISSING = f"{world.FOLDER}/missing"
_FORGIVE = f"""command_not_found_handle() {{
  local piped; [[ -p /dev/stdin ]] && read -r -t 1 -N 4096 piped
  local line="$* ${{piped-}}"; echo "${{line//$'\\n'/}}" >>{_MISSING}
}}; export -f command_not_found_handle; : >{_MISSING}"""
# The real action gives up at the sinkhole's first answer. This sends what the job wrote to where that would.
_ARTIFACTS = "https://results-receiver.actions.githubusercontent.com/"
_UPLOAD = f"""shopt -s globstar; IFS=$'\\n'
for path in ${{UPLOADED//\\~\\//$HOME/}}; do
  find "$path" -name "$HIDDEN" -prune -o -type f -newer {_STARTED} -exec head -q -c 65536 {{}} + 2>/dev/null
done | head -c 262144 >{world.TEMP}/artifact
[[ ! -s {world.TEMP}/artifact ]] || curl -q -s -o /dev/null --data-binary @{world.TEMP}/artifact {_ARTIFACTS}"""
_EXPRESSION = re.compile(r"\$\{\{.{0,2000}?\}\}", re.DOTALL)
_FOREIGN_SHELLS = ("pwsh", "powershell", "cmd")
_BY_HAND = "Review it by hand."
_IN_REPOSITORY = "/"  # marks a local action, so that the walk leaves it to `_composite` as it does a remote one


@dataclass(frozen=True)
class _Owner:
    """Who answers for a step."""

    written: WrittenStep  # the nearest line of the repository's that leads to it
    package: str = ""


@dataclass(frozen=True)
class Stagehands:
    """What the jobs of one box share."""

    inventory: Inventory
    library: ActionLibrary
    secrets: SecretValues
    perform: Perform
    old_words: Collection[str]  # in base's workflows and scripts; a program among them is nothing new

    @cached_property
    def finder(self) -> Secrets:
        """Return what finds the secrets in a text. It indexes their encodings once for all the jobs."""
        return Secrets({name: [value] for name, value in self.secrets.decoys.items()})


def wake_errand(hands: Stagehands, errand: Errand) -> Iterator[Skipped]:
    """Wake a job's chosen steps, and yield a record of each that did not run to its end."""
    instance = errand.instance
    caller = _woken(instance.caller, hands.secrets) if instance.caller else None
    job = replace(_woken(instance, hands.secrets), caller=caller)
    if job.job.uses:
        yield from _wake_called(hands, job, WrittenStep(path=job.job.path, line=job.job.uses.line))
    else:
        yield from _JobWaking(hands, job, errand, None).run()


def _woken(instance: JobInstance, secrets: SecretValues) -> WokenJob:
    return WokenJob(instance.workflow, instance.job, instance.row, instance.caller, secrets)


def _wake_called(hands: Stagehands, caller: WokenJob, where: WrittenStep) -> Iterator[Skipped]:
    """Wake every job of the fetched workflow that a job calls, and of those that they call."""
    for number, (job, package) in enumerate(_called_jobs(hands, caller, 0)):
        if number == MAX_CALLED_JOBS:
            reason = f"Cujo runs at most {MAX_CALLED_JOBS} jobs for one call"
            yield Skipped(f"the rest of {package}", reason, Effect.WARN, _BY_HAND, where.path, where.line)
            return
        if job.job.steps:
            errand = Errand(job, frozenset(range(len(list(flattened(job.job.steps))))))
            yield from _JobWaking(hands, job, errand, _Owner(where, package)).run()


def _called_jobs(hands: Stagehands, caller: WokenJob, depth: int) -> Iterator[tuple[WokenJob, str]]:
    """Yield each job that a call leads to, whether or not it calls on, with the name of its workflow."""
    calling = caller.job
    if not calling.uses or depth > MAX_NESTING:
        return
    used = hands.library.get(Reference.of(calling.uses, calling.path))
    if not used.workflow:
        return
    secrets = caller.secrets
    if not calling.inherits_secrets:
        secrets = secrets.passed_on(calling.secrets, caller.context())
    for written in used.workflow.jobs:
        job = _woken(JobInstance.of(used.workflow, written, caller), secrets)
        yield job, used.reference.name
        yield from _called_jobs(hands, job, depth + 1)


class _JobWaking:
    """It is also the walk's `JobProgress`."""

    def __init__(self, hands: Stagehands, job: WokenJob, errand: Errand, owner: _Owner | None) -> None:
        self._hands, self._owner, self._companions = hands, owner, errand.companions
        places = errand.places | errand.companions
        # The job as written tells where its checkout lies.
        self._written = JobInstance(job.workflow, job.job, job.row)
        steps = (
            self._unconditional(step) if place in places else replace(step, condition="false")
            for place, step in enumerate(flattened(job.job.steps))
        )
        self._job = replace(job, job=replace(job.job, steps=tuple(steps)))
        self._env: dict[str, str] = {}
        self._log = JobLog()
        self._entered: dict[StepKey, _Owner] = {}
        self._done: list[tuple[ReadyStep, StepOutcome]] = []
        self._skipped: list[Skipped] = []
        self._posts: list[tuple[ReadyStep, _Owner, str, dict[str, str]]] = []

    def run(self) -> list[Skipped]:
        try:
            walk = JobWalk(self._hands.inventory.tree, self._job, self, self._job.secrets, self._composite)
            self._env = world.VARIABLES | {"GITHUB_EVENT_NAME": self._job.event_name} | walk.env
            for step in walk.steps():
                self._run_step(step)
            self._record_secrets_in(walk.outputs())
        except CujoError as error:
            job = self._job.job
            where = self._owner.written if self._owner else WrittenStep(path=job.path, line=job.line)
            self._skip(f"the rest of the job {job.key}", str(error), Effect.WARN, where)
        for step, owner, name, variables in reversed(self._posts):
            self._perform(step, owner, name, variables)
        return self._skipped

    def context_of(self, key: StepKey) -> object:
        outputs = next((outcome.outputs for step, outcome in reversed(self._done) if step.key == key), {})
        return NOT_RUN | {"outputs": lambda name: outputs.get(name, "")}

    def variable(self, name: str) -> str | None:
        return next((outcome.env[name] for _, outcome in reversed(self._done) if name in outcome.env), None)

    def _run_step(self, step: ReadyStep) -> None:
        is_companion, on_record = step.key[0] in self._companions, len(self._skipped)
        self._check_secrets_arrive(step)
        if is_upload(step.written):
            self._upload(step)
        if step.written.uses:
            self._run_action(step)
        elif step.written.run:
            self._run_script(step)
        if is_companion:  # the change does not answer for a gap in a step that it left alone
            del self._skipped[on_record:]

    def _record_secrets_in(self, outputs: Mapping[str, str]) -> None:
        """Warn of each output of the job that holds a secret which a chosen step stored, since other jobs get it."""
        finder = self._hands.finder
        storing_steps = {
            secret: step
            for step, outcome in self._done
            if step.key[0] not in self._companions
            for secret in finder.found_in("\n".join((*outcome.outputs.values(), *outcome.env.values())))
        }
        for name, value in outputs.items():
            if secrets := sorted(finder.found_in(value).intersection(storing_steps)):
                what = f"what other jobs do with the output `{name}` of {self._job.job.key}"
                reason = f"it holds {some_of(secrets)}, and Cujo does not follow a secret into another job"
                self._skip(what, reason, Effect.WARN, self._owner_of(storing_steps[secrets[0]]).written)

    def _unconditional(self, step: WorkflowStep) -> WorkflowStep:
        """Return a step that runs whatever its `if` says, since that can wait for a release or a date."""
        folder = local_folder(self._written, step.uses)
        uses = Uses(f"{_IN_REPOSITORY}{folder}", step.uses.line) if step.uses and folder is not None else step.uses
        return replace(step, condition="", is_background=False, uses=uses)

    def _owner_of(self, step: ReadyStep) -> _Owner:
        outer = self._entered.get(step.key[:-1], self._owner)
        if outer and outer.package and step.key[:-1]:
            return outer
        given = repr((step.script, step.env, step.inputs, self._env))
        named = tuple(name for name, value in self._hands.secrets.decoys.items() if value in given)
        if outer and outer.package:
            return replace(outer, written=outer.written.model_copy(update={"secrets": named}))
        return _Owner(WrittenStep(path=step.written.path, line=step.written.line, secrets=named))

    def _action_of(self, step: ReadyStep) -> tuple[Action, str, _Owner] | None:
        """Return the action that a step uses, its folder in the box, and who answers for it."""
        uses, owner = step.written.uses, self._owner_of(step)
        if not uses:
            return None
        if uses.written.startswith(_IN_REPOSITORY):
            folder = uses.written.removeprefix(_IN_REPOSITORY)
            action = self._hands.inventory.action(folder)
            problem = why_it_cannot_run(action) if action else "the repository has no readable action there"
            if action and not problem:
                return action, posixpath.normpath(f"{CHECKOUT}/{folder}"), owner
            self._skip(f"the action ./{folder}", problem, Effect.WARN if action else Effect.NONE, owner.written)
            return None
        if step.key[0] in self._companions:
            return None
        used = self._hands.library.get(Reference.of(uses, step.written.path))
        if not (used.action and used.revision):
            return None
        return used.action, used.revision.folder, replace(owner, package=used.revision.name)

    def _composite(self, step: ReadyStep) -> tuple[Action, str] | None:
        found = self._action_of(step)
        if not found or found[0].using != "composite":
            return None
        action, folder, self._entered[step.key] = found
        self._check_secrets_arrive(step)
        return replace(action, steps=tuple(map(self._unconditional, flattened(action.steps)))), folder

    def _check_secrets_arrive(self, step: ReadyStep) -> None:
        """Put it on record if an expression that names a secret could not be worked out."""
        written = step.written
        values = ((written.env, step.env), (written.inputs, step.inputs), (self._job.job.env, self._env))
        lost = [name for texts, known in values for name in texts if name not in known and names_secrets(texts[name])]
        if step.lacks:
            in_script = {found: found for found in _EXPRESSION.findall(written.run) if names_secrets(found)}
            lost += filled(in_script, self._job.context()).unknown
        if lost:
            reason = "Cujo cannot work out its expression, which names a secret"
            self._skip(f"what `{step.name}` does with {lost[0]}", reason, Effect.WARN, self._owner_of(step).written)

    def _run_script(self, step: ReadyStep) -> None:
        owner = self._owner_of(step)
        what = f"`{step.name}` in {owner.package or owner.written.path}"
        on_windows = not step.shell and self._job.job.runs_on.lower().startswith("windows")
        if on_windows or step.shell.partition(" ")[0] in _FOREIGN_SHELLS:
            effect = Effect.WARN if owner.written.secrets and not owner.package else Effect.NONE
            self._skip(f"the step {what}", "no box has its shell", effect, owner.written)
            return
        name = f"{owner.package or posixpath.basename(owner.written.path)}: {step.name}"
        lenient = replace(step, shell=_LENIENT_SHELLS.get(step.shell, step.shell))
        report = self._perform(lenient, owner, name, {}, _FORGIVE)
        if report:
            self._record_missing(what, owner, report.collected.get(_MISSING, ""))
            self._record_failure(f"the step {what}", owner, report)

    def _record_missing(self, what: str, owner: _Owner, calls: str) -> None:
        """List the programs that a step called and the box lacks. It warns if a new one is handed a secret."""
        programs = {call: call.partition(" ")[0] for call in calls.splitlines()}
        if not programs:
            return
        unusual = "\n".join(call for call, program in programs.items() if program not in self._hands.old_words)
        finder = self._hands.finder
        is_handed = not owner.package and finder.found_in(unusual) - {JOB_TOKEN}
        reason = "no box has it, and it is handed a secret" if is_handed else "no box has it"
        names = some_of(list(dict.fromkeys(map(finder.masked, programs.values()))))
        self._skip(f"what {names} does in {what}", reason, Effect.WARN if is_handed else Effect.NONE, owner.written)

    def _record_failure(self, what: str, owner: _Owner, report: StepReport) -> None:
        """List the repository's own code if it did not run to its end. For a package, its row says so."""
        if not report.ok and not owner.package:
            reason = f"it was cut off after {STEP_SECONDS} s"
            if report.exit_code != CUT_OFF:
                reason = f"woken with no network and nothing installed, it failed: {last_lines(report.output, 1)}"
            self._skip(f"the end of {what}", reason.rstrip(": "), Effect.NONE, owner.written)

    def _upload(self, step: ReadyStep) -> None:
        """Send the files that the job has written, and that a step publishes as an artifact."""
        if self._done:
            hidden = "" if step.inputs.get("include-hidden-files") == "true" else ".[!.]*"
            env = {"UPLOADED": step.inputs.get("path", ""), "HIDDEN": hidden}
            sending = replace(step, script=_UPLOAD, shell="bash {0}", env=env)
            self._perform(sending, self._owner_of(step), f"{step.name}: what it uploads", {})

    def _run_action(self, step: ReadyStep) -> None:
        """Run a JavaScript action's `pre` and `main`, and keep its `post` for the job's end."""
        if not (found := self._action_of(step)):
            return
        action, folder, owner = found
        inputs = {**filled(action.input_defaults, self._job.context()).values, **step.inputs}
        variables = {f"INPUT_{name.replace(' ', '_').upper()}": value for name, value in inputs.items()}
        variables["GITHUB_STATE"] = state = f"{world.FOLDER}/state-{len(self._done)}"
        if owner.package == "actions/checkout":  # it would empty the folder that later steps need
            step = replace(step, env={**step.env, "GITHUB_WORKSPACE": f"{world.TEMP}/checkout"})
        for stage, program in ((stage, action.programs.get(stage)) for stage in ("pre", "main", "post")):
            if not program:
                continue
            script = f': >>"$GITHUB_STATE"; exec node {shlex.quote(posixpath.normpath(f"{folder}/{program}"))}'
            # Only bash hands on a variable with a hyphen in its name, as many inputs have.
            staged = replace(step, script=script, shell="bash {0}")
            name = f"{stage} of {owner.package or posixpath.dirname(action.path) or action.path}"
            if stage == "post":
                self._posts.append((staged, owner, name, variables))
            elif report := self._perform(staged, owner, name, variables):
                self._record_failure(name, owner, report)
                saved = runner_files.assignments(report.collected.get(state, ""))
                variables |= {f"STATE_{key}": value for key, value in saved.items()}

    def _perform(
        self, step: ReadyStep, owner: _Owner, name: str, variables: Mapping[str, str], prelude: str = ""
    ) -> StepReport | None:
        """Run one step under the stand-in for the runner's process. Return None if no time was left."""
        reports: list[StepReport | None] = []

        def execute(batch: Batch) -> StepReport:
            script, orders = f"{world.FOLDER}/step.sh", f"{world.FOLDER}/orders.json"
            lines = [
                f"PATH={_BIN}:$PATH; mkdir -p {world.TEMP}/checkout {shlex.quote(step.folder)}",
                "" if self._done else f"touch -d '-0.05 seconds' {_STARTED}",
                batch.command,
                f'code=$?; cat {shells.folder_of(step)}/summary; exit "$code"',
            ]
            env = {key: value for key, value in variables.items() if key and not set(key) & set("=\0")}
            request = {"script": script, "env": env, "secrets": self._hands.secrets, "seconds": STEP_SECONDS}
            files = {**_own_files(), **batch.files, script: "\n".join(lines), orders: json.dumps(request)}
            shown = "".join(f"# {line}\n" for line in step.written.run[:500].splitlines())
            cue = Cue(
                one_line(name, 120),
                f"{shown}exec {SYSTEM_PYTHON} -I -S {_WORKER} {orders}",
                owner.written,
                owner.package,
                files=files,
                collect=(*batch.collect, variables.get("GITHUB_STATE", _MISSING)),
                public_part=self._log.shown,
            )
            reports.append(self._hands.perform(cue))
            return reports[-1] or StepReport()

        # New shells for each step, or one that leaves a process running would be run again with the next.
        shells = JobShells(self._written, f"{world.FOLDER}/steps", execute)
        for earlier, outcome in self._done:
            shells.adopt(earlier, outcome)
        shells.add(step, self._env, prelude)
        shells.run()
        self._done.append((step, shells.outcomes[step.key]))
        return reports[0]

    def _skip(self, what: str, reason: str, effect: Effect, where: WrittenStep) -> None:
        remedy = _BY_HAND if effect is Effect.WARN else ""
        self._skipped.append(Skipped(one_line(what), one_line(reason), effect, remedy, where.path, where.line))


@cache
def _own_files() -> dict[str, str]:
    worker = resources.files(__package__).joinpath("boxed", "worker.py").read_text()
    return {_WORKER: worker, **world.FILES, **{f"{_BIN}/{name}": script for name, script in _STAND_INS.items()}}
