"""The turn for what CI and git's hooks run: head's changed steps, and what they replace if head's did anything."""

import posixpath
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

from cujo_sandbox.credentials import Credential
from cujo_sandbox.reports import Hello
from cujo_sandbox.scratch import scratch_folder
from cujo_sensors.layout import CHECKOUT
from cujo_sensors.made_up import is_made_up_host
from cujo_service.errors import CujoError
from cujo_service.scan.analysis.behaviour import EGRESS
from cujo_service.scan.ecosystems.automation import Automation, Inspection, Workload
from cujo_service.scan.model.accounting import Skipped
from cujo_service.scan.model.observations import (
    ChangedPackage,
    DependenciesSeen,
    Notice,
    OldVersionSeen,
    PrecedentSeen,
    Side,
    StepSeen,
    TurnSeen,
)
from cujo_service.scan.model.result import Phase
from cujo_service.scan.repository.host_names import domain, matches
from cujo_service.scan.repository.made_up_commit import commit_files, empty_repository
from cujo_service.scan.turns.boxes import Boxes
from cujo_service.scan.turns.cues import CueRunner
from cujo_service.scan.turns.precedent import MAX_PRECEDENTS, established_release
from cujo_service.scan.turns.redaction import redacted
from cujo_service.scan.turns.repeats import prove_leaks

MAX_HOSTS_SOUGHT = 20  # of those that a package newly reaches, in the files of its old version

_NOTHING = Workload(lambda _perform: ())
_NOT_FOUND = 127  # a shell's exit code


@dataclass(frozen=True)
class AutomationSeen:
    turns: DependenciesSeen
    notices: Sequence[Notice] = ()
    skipped: Sequence[Skipped] = ()
    release_ages: Mapping[str, int] = field(default_factory=dict)
    precedents: Sequence[PrecedentSeen] = ()


def run_automation(boxes: Boxes, ecosystem: str, part: Automation) -> AutomationSeen:
    """It is never cached, since a tag can be moved to another commit."""
    plan = boxes.plan
    with part.inspect(plan.base, plan.head, plan.changes, boxes.request.code_host) as inspection:
        return _AutomationTurn(boxes, ecosystem, inspection).run()


class _AutomationTurn:
    def __init__(self, boxes: Boxes, ecosystem: str, inspection: Inspection) -> None:
        self._boxes, self._ecosystem, self._inspection = boxes, ecosystem, inspection
        self._names: dict[Side, str] = {"base": f"{ecosystem} on base", "head": ecosystem}

    def run(self) -> AutomationSeen:
        inspection = self._inspection
        remarks = list(inspection.remarks)
        base, head = self._without_box("base"), self._without_box("head")
        workload = inspection.workload("head") if self._boxes.plan.policy.wake else None
        # The files of a `cujo try` are Cujo's own.
        audit = None if self._boxes.request.tried else inspection.audit
        if workload or audit:
            with self._open(self._names["head"], "head", workload or _NOTHING) as runner:
                remarks += audit(runner.box) if audit else ()
                base = self._run_and_compare(runner, workload) if workload else base
                head = runner.box.seen()
        changed = tuple(self._with_outcome(change, base, head) for change in inspection.changed)
        if self._boxes.request.tried:  # that package is all that the scan is for
            changed = tuple(
                change.model_copy(update={"examined": replace(change.examined, only_warns=False)}) for change in changed
            )
        suspects = [change for change in changed if self._needs_precedent(change, base, head)][:MAX_PRECEDENTS]
        now = datetime.now(UTC)
        return AutomationSeen(
            redacted(DependenciesSeen(ecosystem=self._ecosystem, base=base, head=head, changed=changed)),
            notices=[remark for remark in remarks if isinstance(remark, Notice)],
            skipped=[remark for remark in remarks if isinstance(remark, Skipped)],
            release_ages={
                f"{self._ecosystem} {package.name} {package.version}": max(0, int((now - date).total_seconds()))
                for package, date in inspection.dates.items()
            },
            precedents=[precedent for change in suspects if (precedent := self._precedent(change, now))],
        )

    def _run_and_compare(self, runner: CueRunner, workload: Workload) -> TurnSeen:
        """Run head's steps and, if they did anything, base's. Return base's turn."""
        _run(runner, workload)
        base = self._without_box("base")
        is_eventful = any(step.written and step.report.events for step in runner.box.steps)
        if is_eventful and (before := self._inspection.workload("base")):
            with self._open(self._names["base"], "base", before) as old_runner:
                _run(old_runner, before)
                base = old_runner.box.seen()
        prove_leaks(runner.box, lambda: base.steps)
        runner.prove_scrambled_leaks(set(map(domain, _hosts(base.steps))))
        return base

    @contextmanager
    def _open(self, name: str, side: Side, workload: Workload, *, is_apart: bool = False) -> Iterator[CueRunner]:
        """Open a box that has the workload's code. One that `is_apart` has none of the repository's."""
        boxes, secrets = self._boxes, self._inspection.secrets
        checkouts = {posixpath.relpath(folder, CHECKOUT): pin for folder, pin in workload.checkouts.items()}
        with ExitStack() as held:
            repository, commit = boxes.request.repository, boxes.commit(side)
            scratch = held.enter_context(scratch_folder())
            if is_apart or workload is _NOTHING:
                repository, commit = empty_repository(scratch), commit_files(scratch, {"README.md": ""})
            if checkouts or repository is not boxes.request.repository:
                code = repository.pack(commit, scratch / "code.pack", checkouts)
            else:
                code, _ = boxes.supplies.code(commit)
            given = Credential("secrets", given=secrets)
            yield CueRunner(held.enter_context(boxes.open_bare(name, side, code, workload.needs, given)), secrets)

    def _without_box(self, side: Side) -> TurnSeen:
        return TurnSeen(
            name=self._names[side], side=side, commit=self._boxes.commit(side), hello=Hello(), has_box=False
        )

    def _with_outcome(self, change: ChangedPackage, base: TurnSeen, head: TurnSeen) -> ChangedPackage:
        """Return a package's row with how far it ran, and with what is known of the version that it replaces."""
        package = change.examined.package
        if change.examined.reason or change.woken != "not":
            return change
        # A composite action may have no steps but those of the actions that it uses.
        inner = {
            other.examined.package.name
            for other in self._inspection.changed
            if package.name in other.examined.package.via
        }
        steps = [step for step in _steps_of(head, package.name, *inner) if step.phase is Phase.WAKE]
        steps = steps or [step for step in head.steps if step.written and _is_at(step, package.path, package.line)]
        ran = [step for step in steps if step.report.exit_code not in (None, _NOT_FOUND) and step.phase is Phase.WAKE]
        if not ran:
            reason = (
                "none of its code could be run" if self._boxes.plan.policy.wake else "`.cujo.yml` has `wake: false`"
            )
            return change.model_copy(update={"examined": replace(change.examined, reason=reason)})
        new_hosts = sorted(_hosts(steps) - _hosts(_steps_of(base, package.name)))[:MAX_HOSTS_SOUGHT]
        old = OldVersionSeen(hosts_named=tuple(self._inspection.hosts_named(package, new_hosts)))
        woken = "fully" if all(step.report.ok for step in steps) else "partly"
        return change.model_copy(update={"woken": woken, "old": old if change.previous else None})

    def _needs_precedent(self, change: ChangedPackage, base: TurnSeen, head: TurnSeen) -> bool:
        """Return whether it newly does what blocks unless it is its habit."""

        def deeds(turn: TurnSeen) -> set[tuple[str, str]]:
            return {
                (event.kind, event.target)
                for step in _steps_of(turn, change.examined.package.name)
                for event in step.report.events
                if event.kind == "remote-code" or (not step.sinkhole and event.kind in (*EGRESS, "overwrite"))
                if not matches(event.target, self._boxes.sandbox.registries)
            }

        return change.is_published and bool(deeds(head) - deeds(base))

    def _precedent(self, change: ChangedPackage, now: datetime) -> PrecedentSeen | None:
        package = change.examined.package
        try:
            dates, own = self._inspection.releases(package)
        except CujoError:
            return None
        release = established_release(dates, own, now) if dates else None
        if not release or not (workload := self._inspection.workload_of(package, release)):
            return None
        with self._open(f"precedent: {package.name} {release}", "base", workload, is_apart=True) as runner:
            _run(runner, workload)
            prove_leaks(runner.box, lambda: ())
            days, turn = (now - dates[release]).days, runner.box.seen()
        return redacted(
            PrecedentSeen(ecosystem=self._ecosystem, package=package.name, version=release, days=days, turn=turn)
        )


def _run(runner: CueRunner, workload: Workload) -> None:
    for skipped in workload.run(runner.perform):
        runner.box.skip(skipped)
    runner.record_what_was_left()


def _is_at(step: StepSeen, path: str | None, line: int | None) -> bool:
    return bool(step.written and step.packages and (step.written.path, step.written.line) == (path, line))


def _steps_of(turn: TurnSeen, *names: str) -> list[StepSeen]:
    return [step for step in turn.steps if not set(names).isdisjoint(step.packages)]


def _hosts(steps: Iterable[StepSeen]) -> set[str]:
    events = (event for step in steps for event in step.report.events if event.kind in EGRESS)
    return {event.target for event in events if not is_made_up_host(event.target)}
