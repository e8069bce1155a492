"""Reads from a step's processes which made-up call is behind an act, and which programs a package started."""

import posixpath
from collections.abc import Iterable, Mapping, Sequence

from cujo_sandbox.reports import Frame, Process, ancestry
from cujo_sensors.made_up import CALL_FILE, is_of_a_driver
from cujo_service.scan.analysis.programs import is_box_tool
from cujo_service.scan.model.observations import StepSeen
from cujo_service.scan.model.result import Phase

_GO_BETWEENS = ("sh", "bash", "dash", "env")


def processes_by_id(step: StepSeen) -> dict[int | None, Process]:
    return {process.id: process for process in step.report.processes}


def call_behind(processes: Mapping[int | None, Process], process_id: int | None, stack: Sequence[Frame] = ()) -> str:
    """Return the label of the made-up call that was under way, by the word of a hook, or nothing."""
    return _label([*stack, *(frame for process in ancestry(processes, process_id) for frame in process.stack)])


def programs_started(step: StepSeen) -> list[Process]:
    """Return the processes that packages' code started in a step, without Cujo's, the installer's and mere shells."""
    processes = processes_by_id(step)

    def is_theirs(process: Process) -> bool:
        _, *above = chain = list(ancestry(processes, process.id))
        runs_a_script = step.phase is Phase.INSTALL and len(step.packages) == 1
        return (
            any(_is_from_a_package(frame) for link in chain for frame in link.stack[:1])
            or any("() at " in _label(link.stack) or _label(link.stack).startswith(("its ", "the ")) for link in above)
            or (runs_a_script and any(link.cwd.endswith(f"/{step.packages[0]}") for link in above))
        )

    programs = (process for process in step.report.processes if posixpath.basename(process.program) not in _GO_BETWEENS)
    return [process for process in programs if process.argv and is_theirs(process)]


def _label(frames: Iterable[Frame]) -> str:
    return next((frame.function for frame in frames if frame.file == CALL_FILE), "")


def _is_from_a_package(frame: Frame) -> bool:
    return not is_box_tool(frame.file) and not is_of_a_driver(frame.file)
