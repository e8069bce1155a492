"""Says why a step failed, and whether the box is to blame."""

import re
import shlex

from cujo_sandbox.reports import StepReport
from cujo_service.scan.ecosystems.interface import Runner
from cujo_service.scan.ecosystems.node.helpers import HELPERS, helpers
from cujo_service.scan.ecosystems.node.manifest import Workspace, strings
from cujo_service.scan.result import Phase
from cujo_service.text import last_lines, one_line, visible

_FIX = "Put it on the PATH of `cujo scan` (bubblewrap), or build the image on a base that has it (Docker)."
NO_NODE = f"The box has no Node. {_FIX}"
_OUT_OF_RANGE = 3  # from box/runtime.cjs
_NOISE = re.compile(r"npm (warn|WARN|notice)|npm (error|ERR!) *$|.*complete log of this run|Progress: |\s*at |\s*$")
# How npm, pnpm and yarn say that a package wants another Node.
_ENGINE = re.compile(r"(?:required: \{ node: '|Required: \{\"node\":\"|Expected version:? \"?)([^'\"\n]{1,100})")
_OTHER_RUNTIME = re.compile(r"\b(bun|deno): (?:command )?not found")


def explain(report: StepReport) -> str:
    lines = [line for line in visible(report.output).splitlines() if not _NOISE.match(line)]
    return last_lines("\n".join(lines))


def runtime_obstacle(runner: Runner, workspace: Workspace, output: str) -> str:
    """For a step that has failed. Many projects work on a Node that they do not claim, so none is refused untried."""
    if other := _OTHER_RUNTIME.search(output):
        return f"The project runs {other[1]}, which the box lacks. {_FIX}"
    pinned = (workspace.text(".nvmrc") or workspace.text(".node-version")).strip()
    wanted = {
        workspace.root.path: strings(workspace.root.fields.get("engines")).get("node"),
        "The project": f">={major[1]}" if (major := re.match(r"v?(\d+)", pinned)) else None,
        "A dependency": engine[1] if (engine := _ENGINE.search(output)) else None,
    }
    for who, versions in wanted.items():
        if not versions:
            continue
        versions = one_line(versions, 100)
        command = f'node {HELPERS}/runtime.cjs "$(command -v npm)" {shlex.quote(versions)}'
        report = runner.run(Phase.INSTALL, "check Node's version", command, files=helpers("runtime.cjs"))
        if report.exit_code == _OUT_OF_RANGE:
            return f"{who} needs Node {versions}, and the box has {one_line(report.output, 20)}. {_FIX}"
    return ""
