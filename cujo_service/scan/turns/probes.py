"""Experiments that a reviewer asks for, each in fresh boxes. None of them enters the verdict."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from cujo_sensors.layout import CHECKOUT
from cujo_service.redact import redact
from cujo_service.scan.analysis.comparison import compare
from cujo_service.scan.analysis.pairing import file_of
from cujo_service.scan.model.ids import ProjectId
from cujo_service.scan.model.observations import ProjectSeen, Side
from cujo_service.scan.model.result import Phase
from cujo_service.scan.turns.base_and_head import shell_of
from cujo_service.scan.turns.boxes import Boxes
from cujo_service.scan.turns.projects import run_project

PROBE_SECONDS = 60
_TIMED_OUT = 124  # what `timeout` exits with


class Answer(NamedTuple):
    exit_code: int | None
    output: str
    timed_out: bool


class Probe(NamedTuple):
    base: Answer
    head: Answer


@dataclass(frozen=True)
class FixTrial:
    works: bool
    reason: str = ""  # why not


def run_probes(boxes: Boxes, scripts: Sequence[str]) -> list[Probe]:
    with boxes.threads.side_by_side() as start:
        base, head = start(partial(_probe, boxes, "base", scripts)), start(partial(_probe, boxes, "head", scripts))
    return list(map(Probe, base.result(), head.result()))


def _probe(boxes: Boxes, side: Side, scripts: Sequence[str]) -> list[Answer]:
    projects = boxes.plan.projects(side)
    with boxes.open(f"probes on {side}", side) as runner:
        for project in projects.values():
            if not (install := project.install(runner)).ok:
                return [Answer(None, redact(f"The install failed:\n{install.output}"), False)] * len(scripts)
        shell = shell_of(projects)
        reports = [
            runner.run(
                Phase.PROBE,
                "probe",
                f"timeout --kill-after=2 {PROBE_SECONDS} bash /tmp/probe.sh",
                env=shell.env,
                files={**shell.files, "/tmp/probe.sh": script},
            )
            for script in scripts
        ]
    return [
        Answer(each.exit_code, redact(each.output), each.timed_out or each.exit_code == _TIMED_OUT) for each in reports
    ]


def try_fix(boxes: Boxes, files: Mapping[str, str], regressions: Sequence[str]) -> FixTrial:
    """It works if, beside head as it is, the regressed tests pass and no other test fails or goes away."""
    with boxes.threads.side_by_side() as start:
        plain, fixed = start(partial(_test_head, boxes, {})), start(partial(_test_head, boxes, files))
    passed: set[str] = set()
    for project_id, after in fixed.result().items():
        if not after.install.ok:
            return FixTrial(False, "the install fails")
        if after.tests and not after.tests.complete:
            return FixTrial(False, "the tests do not finish")
        difference = compare(plain.result()[project_id].tests, after.tests)
        lost = difference.regressed + difference.broken_files + difference.removed + difference.newly_skipped
        if broken := lost + difference.new_failing:
            return FixTrial(False, f"{broken[0].id} no longer passes")
        cases = after.tests.cases if after.tests else ()
        passed |= {name for case in cases if case.status == "passed" for name in (case.id, file_of(case.id))}
    if failing := [name for name in regressions if name not in passed]:
        return FixTrial(False, f"{failing[0]} still fails")
    return FixTrial(True) if passed else FixTrial(False, "no test passes")


def _test_head(boxes: Boxes, files: Mapping[str, str]) -> dict[ProjectId, ProjectSeen]:
    with boxes.open("trial of a fix", "head") as runner:
        runner.run(Phase.PROBE, "apply", "true", files={f"{CHECKOUT}/{path}": text for path, text in files.items()})
        return {
            project_id: run_project(runner, project_id, project)
            for project_id, project in boxes.plan.projects("head").items()
        }
