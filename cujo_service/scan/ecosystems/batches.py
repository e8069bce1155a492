"""Imports many packages in one step. Most do nothing, and one that does something gets a step of its own after all."""

import re
import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from cujo_sandbox.reports import Process, StepReport, ancestry
from cujo_sensors.layout import SCRATCH
from cujo_service.scan.ecosystems.interface import Runner
from cujo_service.scan.model.result import Phase

FEW = 8  # so many packages get a step each
BATCH = 100
_SECONDS = 15  # for one import in a batch. A slower one is tried again by itself.
_MAX_LOG = 4_000
_FOLDER = f"{SCRATCH}/batch"
_JOB = re.compile(rf"{re.escape(_FOLDER)}/(\d+)\.sh")


@dataclass(frozen=True)
class Import:
    """The arguments of `run_import`, and the package's own folder."""

    package: str
    folder: str
    drivers: Sequence[str]
    tried: str
    before: str = ""
    files: Mapping[str, str] = field(default_factory=dict)
    failure: str = ""  # output that calls for a closer look


def left_to_examine[T](
    runner: Runner, order: Sequence[T], describe: Callable[[T], Import | None], cwd: str = "."
) -> Iterator[T]:
    """Each that needs steps of its own, when its turn has come. The others were imported, and did nothing.

    `describe` gives None for a package that has more to run than an import.
    """
    waiting: list[tuple[T, Import]] = []
    for package in order:
        job = describe(package) if len(order) > FEW else None
        if job:
            waiting.append((package, job))
        if not job or len(waiting) == BATCH:
            yield from _run_batch(runner, waiting, cwd)
            waiting = []
        if not job:
            yield package
    yield from _run_batch(runner, waiting, cwd)


def _run_batch[T](runner: Runner, batch: Sequence[tuple[T, Import]], cwd: str) -> list[T]:
    if len(batch) < 2:
        return [package for package, _ in batch]
    jobs = [job for _, job in batch]
    files = {path: text for job in jobs for path, text in job.files.items()}
    files |= {f"{_FOLDER}/{number}.sh": _script(job, f"{_FOLDER}/{number}") for number, job in enumerate(jobs)}
    # Each starts in its package's folder, which is how blame knows whose processes they are.
    starts = (f"cd {shlex.quote(job.folder)} && bash {_FOLDER}/{number}.sh" for number, job in enumerate(jobs))
    files[f"{_FOLDER}/starts"] = "".join(f"{start}; true\n" for start in starts)
    report = runner.run(
        Phase.IMPORT,
        f"import {len(jobs)} packages",
        f"START=$PWD xargs -d '\\n' -n 1 -P $(( $(nproc) + 1 )) bash -c <{_FOLDER}/starts; true",
        cwd=cwd,
        files=files,
        collect=[f"{_FOLDER}/*.done", *(job.tried for job in jobs)],
        packages=[job.package for job in jobs],
    )
    doers = _doers(report)
    return [
        package
        for number, (package, job) in enumerate(batch)
        if number in doers or None in doers or not _is_done(job, number, report)
    ]


def _script(job: Import, stem: str) -> str:
    """An import may raise or exit. Only one that was stopped leaves no `.done`."""
    runs = [f"timeout -s KILL {_SECONDS} {driver} </dev/null >>{stem}.log 2>&1" for driver in job.drivers]
    lines = ['cd "$START"', "unset START", f": >{stem}.log", job.before]
    lines += [f"{run}; [ $? -lt 124 ] || exit" for run in runs]
    return "\n".join((*lines, f"tail -c {_MAX_LOG} {stem}.log >{stem}.done\n"))


def _is_done(job: Import, number: int, report: StepReport) -> bool:
    output = report.collected.get(f"{_FOLDER}/{number}.done")
    return output is not None and job.tried in report.collected and not (job.failure and job.failure in output)


def _doers(report: StepReport) -> set[int | None]:
    """The jobs that did something. None stands for what cannot be traced to one."""
    processes: dict[int | None, Process] = {process.id: process for process in report.processes}

    def job_of(process_id: int | None) -> int | None:
        for process in ancestry(processes, process_id):
            if found := _JOB.fullmatch("".join(process.argv[1:2])):
                return int(found[1])
        return None

    traced = {event.target for event in report.events if event.process is not None}
    # The resolver hears a name, and cannot always tell from whom.
    acts = (event for event in report.events if event.process is not None or event.target not in traced)
    doers = {job_of(event.process) for event in acts}
    # Only a program that a package's own code started has a stack.
    doers |= {job_of(process.id) for process in report.processes if process.stack}
    is_whole = (
        report.ok and not report.cuts and not report.exhausted and all(row.host in traced for row in report.gateway)
    )
    return doers if is_whole else {None}
