"""Wakes what nothing ran: the repository's changed functions, and changed packages.

It comes last in its box and reaches nothing outside it, so it can disturb neither a result nor a real service.
"""

import posixpath
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from cujo_sensors.layout import CHECKOUT
from cujo_sensors.made_up import ARGUMENTS, OF_A_PAGE
from cujo_service.scan.ecosystems.boxed.wake_worlds import BROWSER, Call
from cujo_service.scan.ecosystems.catalogue import ECOSYSTEMS, ecosystem_named
from cujo_service.scan.ecosystems.interface import ProjectCommands, Resolution
from cujo_service.scan.ecosystems.waking import Driver, WakeTarget
from cujo_service.scan.model.accounting import Effect, Skipped
from cujo_service.scan.model.ids import DECLARED, ProjectId
from cujo_service.scan.model.observations import TurnSeen
from cujo_service.scan.model.packages import Package
from cujo_service.scan.model.result import Phase
from cujo_service.scan.turns.box_runner import BoxRunner
from cujo_service.scan.turns.boxes import Boxes
from cujo_service.scan.turns.coverage import ChangedCode
from cujo_service.scan.turns.sizes import Sender, prove_by_size, recognised, traffic_in, within_reach
from cujo_service.scan.turns.wake_progress import OWN_CODE, WakeProgress, left_asleep
from cujo_service.scan.turns.wake_steps import Sleeper, Waker
from cujo_service.text import plural

TURNED_OFF = Skipped("code that nothing runs", "`wake: false` in `.cujo.yml` leaves it asleep", Effect.NONE)

# By ecosystem, then by path. No lines stands for the whole file.
type Lines = Mapping[str, Mapping[str, Sequence[int]]]


def wake_changed_code(
    runner: BoxRunner, projects: Mapping[ProjectId, ProjectCommands], code: ChangedCode, changed: Collection[str]
) -> None:
    asleep = {name: {file.path: file.asleep for file in files if file.asleep} for name, files in code.files.items()}
    woken = [(OWN_CODE, sleeper.progress) for sleeper in _wake_files(runner, projects, asleep)]
    for subject in woken:
        for record in left_asleep([subject], runner.wake_budget):
            runner.skip(record)
    for project_id in projects:
        is_known = project_id == DECLARED or ecosystem_named(project_id.ecosystem).waking
        if not is_known and any(path.startswith(project_id.prefix) for path in changed):
            what = f"{project_id.ecosystem} code that no test runs{project_id.where}"
            runner.skip(Skipped(what, "Cujo does not wake code of this kind", Effect.NONE))


def wake_on_base(boxes: Boxes, paths: Collection[str]) -> TurnSeen:
    """See what these files did before the change. It takes an install, so it is done only when head's waking alarms."""
    projects = boxes.plan.projects("base")
    files = {
        ecosystem.name: {path: () for path in paths if path.endswith(ecosystem.sources)} for ecosystem in ECOSYSTEMS
    }
    with boxes.open("waking on base", "base") as runner:
        for project in projects.values():
            project.install(runner)
        _wake_files(runner, projects, files)
        return runner.seen()


def _wake_files(runner: BoxRunner, by_project: Mapping[ProjectId, ProjectCommands], lines: Lines) -> list[Sleeper]:
    projects: dict[tuple[str, ProjectId | None], dict[str, Sequence[int]]] = defaultdict(dict)
    for name, files in lines.items():
        for path, numbers in files.items():
            projects[name, _project_of(path, name, by_project)][path] = numbers
    sleepers = []
    for (name, project_id), files in projects.items():
        if not (waking := ecosystem_named(name).waking):
            continue
        driver, folder = waking.driver(), posixpath.join(CHECKOUT, project_id.folder if project_id else "")
        sleepers.append(Sleeper(WakeTarget(CHECKOUT, lines=files, sites=(posixpath.normpath(folder), CHECKOUT))))
        if project_id:
            runner.enter(project_id)
            shell = by_project[project_id].shell()
            finds_tools = {key: value for key, value in shell.env.items() if key in driver.inherited}
            driver = replace(driver, env={**finds_tools, **driver.env})
            if driver.build:
                step, place = f"build what is to be woken{project_id.where}", project_id.folder
                runner.run(Phase.TEST, step, driver.build, cwd=place, env=driver.env, files=driver.files)
        Waker(runner, driver).wake(sleepers[-1:])
        measure_what_is_sent(runner, driver, sleepers[-1:], updated=())
    return sleepers


def _project_of(path: str, ecosystem: str, project_ids: Collection[ProjectId]) -> ProjectId | None:
    """The innermost one around it, whose environment has what it imports."""
    around = [
        project_id
        for project_id in project_ids
        if project_id.ecosystem == ecosystem and path.startswith(project_id.prefix)
    ]
    return max(around, default=DECLARED if DECLARED in project_ids else None)


def wake_packages(
    runner: BoxRunner,
    resolution: Resolution,
    others: Mapping[Package, str | None],
    so_far: Mapping[Package, WakeProgress] | None = None,
) -> dict[Package, WakeProgress]:
    """Wake examined packages, and return how far each got.

    Each comes with its version on the other side, if that is to be compared with. `so_far` is from an earlier scan.
    """
    so_far = so_far or {}
    if runner.wake_budget.left() <= 0:
        return {package: so_far.get(package, WakeProgress()) for package in others}
    if not (found := resolution.sleepers(others)):
        what = f"the unused code of {plural(len(others), 'changed package')}"
        runner.skip(Skipped(what, "Cujo does not wake packages of this kind", Effect.NONE))
        return {package: WakeProgress(stage="missing") for package in others}
    driver, targets = found
    by_release = {(package.name, version): package for package in others for version in (None, package.version)}
    packages = [by_release[str(target.package), target.version] for target in targets]
    sleepers = [
        Sleeper(target, so_far[package].model_copy(deep=True)) if package in so_far else Sleeper(target)
        for target, package in zip(targets, packages, strict=True)
    ]
    Waker(runner, driver).wake(sleepers)
    measure_what_is_sent(runner, driver, sleepers, {package.name for package, old in others.items() if old})
    woken = {package: sleeper.progress for package, sleeper in zip(packages, sleepers, strict=True)}
    return {package: woken.get(package) or WakeProgress(stage="begun") for package in others}


def measure_what_is_sent(
    runner: BoxRunner, driver: Driver, sleepers: Sequence[Sleeper], updated: Collection[str]
) -> None:
    """Repeat the calls that reached a host, to find leaks by their size.

    Sending its arguments is what a client is for, so those are followed only in the `updated` packages.
    """
    first = traffic_in(runner, sorted(index for sleeper in sleepers for index in sleeper.steps))
    owners = {index: sleeper for sleeper in sleepers for index in sleeper.steps}

    def repeat(senders: Collection[Sender], grown: Sequence[str]) -> list[int] | None:
        calls: dict[Sleeper, set[Call]] = defaultdict(set)
        for sender in senders:
            calls[owners[first[sender].step]].add(Call.of(sender.call))
        # A call that no hook could name is found again only by making them all.
        only = {sleeper: tuple(sorted(named)) for sleeper, named in calls.items() if Call.of("") not in named}
        again = [Sleeper(replace(one.target, hosts={}, only=only.get(one, one.target.only))) for one in calls]
        Waker(runner, driver, following_up=True, grown=grown).wake(again)
        is_in_time = runner.wake_budget.left(following_up=True) > 0
        return sorted(index for sleeper in again for index in sleeper.steps) if is_in_time else None

    decoys, arguments = {}, {}
    for sender, traffic in first.items():
        known, call = recognised(runner, sender, traffic), Call.of(sender.call)
        names = [*within_reach(runner, traffic), *(OF_A_PAGE if call.world == BROWSER else ())]
        # One that is caught with two decoys needs no more proof.
        decoys[sender] = [name for name in names if name not in known] if len(known.difference(ARGUMENTS)) < 2 else []
        if sender.package in updated and call.path and call.name:
            arguments[sender] = [name for name in ARGUMENTS if name not in known]
    if not (prove_by_size(runner, first, decoys, repeat) and prove_by_size(runner, first, arguments, repeat)):
        senders = {traffic.step for traffic in first.values()}
        for sleeper in sleepers:
            sleeper.progress.is_unproven = not senders.isdisjoint(sleeper.steps)
