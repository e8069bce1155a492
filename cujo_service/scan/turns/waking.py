"""Wakes what nothing ran, and repeats in the sinkhole a step that called somewhere new.

Both come last in their box and reach nothing outside it, so they can disturb neither a result nor a real service.
"""

import posixpath
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from cujo_sensors.layout import CHECKOUT
from cujo_service.scan.analysis.behaviour import EGRESS
from cujo_service.scan.ecosystems.catalogue import ECOSYSTEMS, ecosystem_named
from cujo_service.scan.ecosystems.interface import Resolution, Suite
from cujo_service.scan.ecosystems.waking import MIN_SECONDS, WAKE_SECONDS, WakesPackages, WakeTarget, Woken, wake
from cujo_service.scan.model.accounting import Effect, Skipped
from cujo_service.scan.model.ids import DECLARED, ProjectId
from cujo_service.scan.model.observations import StepSeen, TurnSeen
from cujo_service.scan.model.packages import Package
from cujo_service.scan.model.result import Phase
from cujo_service.scan.repository.host_names import is_address, matches
from cujo_service.scan.turns.box_runner import BoxRunner
from cujo_service.scan.turns.boxes import Boxes
from cujo_service.scan.turns.coverage import ChangedCode
from cujo_service.text import plural

MAX_REPEATS = 3  # steps of one box that run again in the sinkhole
MAX_NAMED = 3

TURNED_OFF = Skipped("code that nothing runs", "`wake: false` in `.cujo.yml` leaves it asleep", Effect.NONE)
_OUT_OF_TIME = f"waking stops after {WAKE_SECONDS} s"

# By ecosystem, then by path. No lines stands for the whole file.
type Lines = Mapping[str, Mapping[str, Sequence[int]]]


def wake_changed_code(
    runner: BoxRunner, suites: Mapping[ProjectId, Suite], code: ChangedCode, changed: Collection[str]
) -> None:
    asleep = {name: {file.path: file.asleep for file in files if file.asleep} for name, files in code.files.items()}
    for each in _wake_files(runner, suites, asleep):
        _record(runner, each)
    for project_id in suites:
        is_known = project_id == DECLARED or ecosystem_named(project_id.ecosystem).waking
        if not is_known and any(path.startswith(project_id.prefix) for path in changed):
            what = f"{project_id.ecosystem} code that no test runs{project_id.where}"
            runner.skip(Skipped(what, "Cujo does not wake code of this kind", Effect.NONE))


def wake_on_base(boxes: Boxes, paths: Collection[str]) -> TurnSeen:
    """What these files did before the change. It takes an install, so it is done only when head's waking alarms."""
    suites = boxes.plan.suites("base")
    files = {
        ecosystem.name: {path: () for path in paths if path.endswith(ecosystem.sources)} for ecosystem in ECOSYSTEMS
    }
    with boxes.open("waking on base", "base") as runner:
        for suite in suites.values():
            suite.install(runner)
        _wake_files(runner, suites, files)
        return runner.seen()


def _wake_files(runner: BoxRunner, suites: Mapping[ProjectId, Suite], lines: Lines) -> list[Woken]:
    projects: dict[tuple[str, ProjectId | None], dict[str, Sequence[int]]] = defaultdict(dict)
    for name, files in lines.items():
        for path, numbers in files.items():
            projects[name, _project_of(path, name, suites)][path] = numbers
    deadline, woken = time.monotonic() + WAKE_SECONDS, []
    for (name, project_id), files in projects.items():
        if not (waking := ecosystem_named(name).waking):
            continue
        driver, folder = waking.driver(), posixpath.join(CHECKOUT, project_id.folder if project_id else "")
        subject = WakeTarget(CHECKOUT, lines=files, sites=(posixpath.normpath(folder), CHECKOUT))
        if project_id:
            runner.enter(project_id)
            env = {
                key: value for key, value in suites[project_id].shell().env.items() if key in ("PATH", "VIRTUAL_ENV")
            }
            driver = replace(driver, env=env)
        has_time = deadline - time.monotonic() >= MIN_SECONDS
        woken += wake(runner, driver, [subject], deadline) if has_time else [Woken(subject, None)]
    return woken


def _project_of(path: str, ecosystem: str, project_ids: Collection[ProjectId]) -> ProjectId | None:
    """The innermost one around it, whose environment has what it imports."""
    around = [
        project_id
        for project_id in project_ids
        if project_id.ecosystem == ecosystem and path.startswith(project_id.prefix)
    ]
    return max(around, default=DECLARED if DECLARED in project_ids else None)


def wake_packages(
    runner: BoxRunner, resolution: Resolution, others: Mapping[Package, str | None], seconds: float
) -> list[Woken]:
    """Each package comes with its version on the other side, if that is to be compared with."""
    if not isinstance(resolution, WakesPackages):
        what = f"the unused code of {plural(len(others), 'changed package')}"
        runner.skip(Skipped(what, "Cujo does not wake packages of this kind", Effect.NONE))
        return []
    if seconds < MIN_SECONDS:
        return [Woken(WakeTarget("", each.name), None) for each in others]
    deadline = time.monotonic() + seconds
    driver, subjects = resolution.sleepers(others)
    return wake(runner, driver, subjects, deadline) if subjects else []


def record_sleepers(runner: BoxRunner, packages: Sequence[Woken]) -> None:
    """Of a few, the files that are left are named."""
    partly = [each for each in packages if each.summary and (each.summary.left or each.summary.out_of_time)]
    groups = {("the", _OUT_OF_TIME): [each for each in packages if not each.summary]}
    for each in partly:
        if len(partly) <= MAX_NAMED:
            _record(runner, each)
        else:
            groups.setdefault(("some", _why_left(each)), []).append(each)
    for (amount, reason), group in groups.items():
        if names := [str(each.subject.package) for each in group]:
            what = f"{amount} unused code of {plural(len(names), 'package')}: {', '.join(names[:20])}"
            runner.skip(Skipped(what, reason, Effect.NONE))


def _why_left(woken: Woken) -> str:
    return _OUT_OF_TIME if not woken.summary or woken.summary.out_of_time else "it could not be loaded by itself"


def _record(runner: BoxRunner, woken: Woken) -> None:
    subject, summary = woken
    if summary and not summary.left and not summary.out_of_time:
        return
    left = [path.removeprefix(f"{subject.root}/") for path in summary.left] if summary else list(subject.lines or ())
    named = ", ".join(left[:3]) + (f" and {len(left) - 3:,} more" if left[3:] else "")
    what = f"unused code of {subject.package or 'the change'} " + (f"in {named}" if left else "as on other platforms")
    runner.skip(Skipped(what, _why_left(woken), Effect.NONE))


def prove_leaks(runner: BoxRunner, on_base: Callable[[], Iterable[StepSeen]]) -> None:
    """A whole install is left alone: it needs the registries, which the sinkhole closes."""
    steps = [
        (index, hosts)
        for index, step in enumerate(runner.steps)
        if (step.phase is not Phase.INSTALL or len(step.packages) == 1) and not (step.rerun or step.sinkhole)
        if not step.is_batch
        if step.report.exit_code is not None and (hosts := _unknown_hosts(step, runner.registries))
    ]
    known = {host for step in on_base() for host in _unknown_hosts(step, runner.registries)} if steps else set()
    for index in [index for index, hosts in steps if hosts - known][:MAX_REPEATS]:
        runner.repeat_in_sinkhole(index)


def _unknown_hosts(step: StepSeen, registries: Collection[str]) -> set[str]:
    targets = {event.target for event in step.report.events if event.kind in EGRESS}
    noted = [host for ecosystem in ECOSYSTEMS for host in ecosystem.traits.noted_hosts]
    return {host for host in targets if not is_address(host) and not matches(host, (*registries, *step.hosts, *noted))}
