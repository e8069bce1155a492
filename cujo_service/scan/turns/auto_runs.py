"""The turn that does what an editor would do on opening the folder."""

import shlex
from collections.abc import Sequence

from cujo_service.scan.model.observations import Side, TurnSeen
from cujo_service.scan.model.result import Phase
from cujo_service.scan.planning.routes.auto_runs import AutoRun
from cujo_service.scan.turns.boxes import Boxes
from cujo_service.text import one_line

COMMAND_SECONDS = 15  # many are servers or watchers, which never end


def open_folder(boxes: Boxes, side: Side, runs: Sequence[AutoRun]) -> TurnSeen:
    """They are judged as woken code is: honest ones download tools and write to the home folder."""
    with boxes.open("opening the folder" if side == "head" else "opening the folder on base", side) as runner:
        for run in runs:
            command = f"timeout -s KILL {COMMAND_SECONDS} bash -c {shlex.quote(run.command)} </dev/null || true"
            runner.run(Phase.WAKE, f"{run.path} runs {one_line(run.command, 60)}", command, cwd=run.folder)
        return runner.seen().model_copy(update={"opens_folder": True})
