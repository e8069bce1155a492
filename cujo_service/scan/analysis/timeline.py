"""The published record of each turn: its sensors, steps, processes and files."""

from collections.abc import Iterator

from cujo_sandbox.reports import Process
from cujo_service.scan.analysis.blame import command_line, short
from cujo_service.scan.analysis.programs import steady
from cujo_service.scan.model.observations import Observations, StepSeen, TurnSeen
from cujo_service.scan.model.result import FileRecord, ProcessRecord, SensorRecord, StepRecord, TurnRecord
from cujo_service.text import last_lines, one_line


def turn_records(seen: Observations) -> tuple[TurnRecord, ...]:
    on_base = (step for turn in seen.turns if turn.side == "base" for step in turn.steps)
    usual = {_likeness(process) for step in on_base for process in step.report.processes}
    return tuple(
        TurnRecord(
            name=turn.name,
            side=turn.side,
            commit=turn.commit,
            cached=turn.cached,
            sensors=tuple(SensorRecord(name=h.sensor, armed=h.armed, reason=one_line(h.reason)) for h in turn.health),
            caps=tuple(_caps(turn)),
            steps=tuple(_step_record(step, usual) for step in turn.steps),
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


def _step_record(step: StepSeen, usual: set[str]) -> StepRecord:
    report = step.report
    return StepRecord(
        name=one_line(step.name),
        phase=step.phase,
        command=short(step.command),
        exit_code=report.exit_code,
        timed_out=report.timed_out,
        started=step.started,
        seconds=round(report.seconds, 3),
        output=last_lines(short(report.output), 40),
        processes=tuple(
            ProcessRecord(
                id=process.id,
                parent=process.parent,
                command=command_line(process),
                count=process.count,
                # Without the kernel witness a process is known only by the title that it gives itself.
                new=process.parent is not None
                and not (step.rerun or step.sinkhole)
                and _likeness(process) not in usual,
            )
            for process in report.processes
        ),
        files=tuple(
            FileRecord(path=one_line(short(file.path)), change=file.change, count=file.count, process=file.process)
            for file in report.files
        ),
    )
