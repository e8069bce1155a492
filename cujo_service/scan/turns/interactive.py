"""A person's shell in a box that is set up as for head's tests. Only the command line may import this."""

from collections.abc import Callable
from contextlib import AbstractContextManager

from cujo_sandbox.turn import Console
from cujo_sensors.layout import SCRATCH
from cujo_service.errors import CujoError
from cujo_service.scan.model.result import Phase
from cujo_service.scan.model.testing import Readiness
from cujo_service.scan.turns.base_and_head import shell_of
from cujo_service.scan.turns.boxes import Boxes

MAX_SECONDS = 12 * 3600
_START_UP = f"{SCRATCH}/shellrc"
# A plain terminal type, since the box may have no description of the person's own.
_SETTINGS = "export TERM=xterm-256color\nPS1='(box) \\w \\$ '\n"


def run_shell(boxes: Boxes, open_console: Callable[[list[Readiness]], AbstractContextManager[Console]]) -> int:
    """Returns the shell's exit code. `open_console` is told of the installs that failed, which is why one looks."""
    projects = boxes.plan.projects("head")
    with boxes.open("head", "head") as runner:
        installs = [project.install(runner) for project in projects.values()]
        shell = shell_of(projects)
        with open_console([install for install in installs if not install.ok]) as console:
            runner.attach(console, MAX_SECONDS)
            command = f"bash --rcfile {_START_UP} -i"
            report = runner.run(
                Phase.PROBE, "shell", command, env=shell.env, files={**shell.files, _START_UP: _SETTINGS}
            )
    if report.exit_code is None:
        raise CujoError(f"The shell was ended: {next(iter(report.faults), 'it was open for 12 hours')}.")
    return report.exit_code
