"""The published record of each turn: its sensors, steps, processes and files."""

from collections.abc import Iterator

from cujo_sandbox.reports import Process
from cujo_service.scan.analysis.blame import command_line, short
from cujo_service.scan.analysis.programs import Programs, is_box_tool, steady
from cujo_service.scan.model.observations import Observations, StepSeen, TurnSeen
from cujo_service.scan.model.result import FileRecord, Phase, ProcessRecord, SensorRecord, StepRecord, TurnRecord
from cujo_service.text import last_lines, one_line, visible

MAX_LINES = 40  # of the output of a step that worked
MAX_WHOLE_OUTPUTS = 20  # of the steps that failed in one turn
_LAUNCHERS = ("sh", "bash", "dash", "env", "timeout", "xargs")  # they start what they are told to, and nothing else


def turn_records(seen: Observations, programs: Programs) -> tuple[TurnRecord, ...]:
    on_base = (step for turn in seen.turns if turn.side == "base" for step in turn.steps)
    usual = {_likeness(process) for step in on_base for process in step.report.processes}
    examining = {turn.name for turns in seen.dependencies for turn in (turns.base, turns.head)}

    def step_records(turn: TurnSeen) -> Iterator[StepRecord]:
        failed = [index for index, step in enumerate(turn.steps) if not step.report.ok][:MAX_WHOLE_OUTPUTS]
        for index, step in enumerate(turn.steps):
            is_cujos_command = turn.name in examining or (step.phase is Phase.WAKE and not turn.opens_folder)
            own = _started_by_cujo(step, programs) if is_cujos_command else set()
            yield _step_record(step, usual, own, whole_output=index in failed)

    return tuple(
        TurnRecord(
            name=turn.name,
            side=turn.side,
            commit=turn.commit,
            cached=turn.cached,
            sensors=tuple(SensorRecord(name=h.sensor, armed=h.armed, reason=one_line(h.reason)) for h in turn.health),
            caps=tuple(_caps(turn)),
            steps=tuple(step_records(turn)),
        )
        for turn in seen.turns
        if turn.steps or not turn.sound or turn.name == turn.side  # a box that had nothing to do is left out
    )


def _likeness(process: Process) -> str:
    """The program and what it was first asked to do. Later arguments are mostly names that change with each run."""
    words = command_line(process).split()
    return steady(" ".join(words[: 4 if words[1:2] == ["-c"] else 2]))


def _caps(turn: TurnSeen) -> Iterator[str]:
    for step in turn.steps:
        for cut in step.report.cuts:
            yield one_line(f"{step.name}: {cut.what} ({cut.dropped:,} dropped)")
        for cap in step.report.exhausted:
            yield one_line(f"{step.name}: the box's cap on {cap}")


def _started_by_cujo(step: StepSeen, programs: Programs) -> set[int]:
    """In a step whose command Cujo wrote, the processes that nothing but that command led to."""
    own: set[int] = set()
    launchers: set[int | None] = {None}
    installers: set[tuple[int | None, str]] = set()  # each with its folder
    for process in sorted(step.report.processes, key=lambda process: process.id):
        # An installer runs a package's code in the package's folder, and its own helpers in its own.
        if process.parent in launchers or (process.parent, process.cwd) in installers:
            own.add(process.id)
        if process.parent in launchers and is_box_tool(process.program):
            if programs.name_of(process) in _LAUNCHERS:
                launchers.add(process.id)
            elif programs.name_of(process) in programs.installers:
                installers.add((process.id, process.cwd))
    return own


def _step_record(step: StepSeen, usual: set[str], own: set[int], *, whole_output: bool) -> StepRecord:
    report = step.report
    stored = visible(short(report.output)).strip()
    output = stored if whole_output else last_lines(stored, MAX_LINES)
    return StepRecord(
        name=one_line(step.name),
        phase=step.phase,
        command=short(step.command),
        exit_code=report.exit_code,
        timed_out=report.timed_out,
        started=step.started,
        seconds=round(report.seconds, 3),
        output=output,
        output_is_cut=step.output_is_cut or output != stored,
        processes=tuple(
            ProcessRecord(
                id=process.id,
                parent=process.parent,
                command=command_line(process),
                count=process.count,
                # Without the kernel witness a process is known only by the title that it gives itself.
                new=process.parent is not None
                and not (step.rerun or step.sinkhole)
                and process.id not in own
                and _likeness(process) not in usual,
                by_cujo=process.id in own,
            )
            for process in report.processes
        ),
        files=tuple(
            FileRecord(path=one_line(short(file.path)), change=file.change, count=file.count, process=file.process)
            for file in report.files
        ),
    )
