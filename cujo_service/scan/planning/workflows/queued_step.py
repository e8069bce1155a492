"""A step of a test job that went to the box, and the reading of what its wrappers noted there."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from cujo_sandbox.reports import StepReport
from cujo_service.scan.ecosystems.commands import Command
from cujo_service.scan.model.causes import Cause, box_lacks
from cujo_service.scan.model.testing import Chore
from cujo_service.scan.planning.workflows.step_reading import ReadStep
from cujo_service.scan.planning.workflows.survey import REMEDY
from cujo_service.scan.repository.host_names import matches
from cujo_service.scan.workflows.shells import StepOutcome
from cujo_service.scan.workflows.walk import ReadyStep
from cujo_service.text import last_lines, one_line

MAX_LACKS = 10  # that are listed for one step
_NOT_FOUND = re.compile(r"(?:^|[ :])([\w.+-]{1,60}): (?:command )?not found$", re.MULTILINE)


def refused_hosts(report: StepReport, registries: Collection[str]) -> list[str]:
    """Return each host that a step asked for in vain, in the words for what it needs."""
    reached = [*registries, *(row.host for row in report.gateway if row.allowed)]
    hosts = (event.target for event in report.events if event.kind in ("lookup", "connect"))
    return [f"the host {host}" for host in dict.fromkeys(hosts) if not matches(host, reached)]


def needing(needed: str) -> Cause:
    return box_lacks(one_line(f"The step needs {needed}."), REMEDY)


@dataclass(frozen=True)
class QueuedStep:
    read: ReadStep
    folder: str  # in the box
    name: str
    has_tests: bool
    checks: Sequence[Command]  # the linters that its wrappers number

    @property
    def step(self) -> ReadyStep:
        return self.read.step

    @property
    def collect(self) -> list[str]:
        return [f"{self.folder}/{name}" for name in ("lacks", "suites", "check-*.log")]

    @property
    def exit_if_tests_failed(self) -> str:
        """Shell text that goes by the exit codes of the test commands, or by the step's where no wrapper saw one."""
        suites, code = f"{self.folder}/suites", f"{self.folder}/code"
        return f"if [ -s {suites} ]; then ! grep -qvx 0 {suites}; else grep -qx 0 {code}; fi || exit 1"

    def lacks(self, outcome: StepOutcome, report: StepReport, registries: Collection[str]) -> list[str]:
        """Return what the step needed and did not get."""
        lacks = [one_line(line, 100) for line in self._noted(report, "lacks").split("\n", MAX_LACKS) if line]
        lacks += [f"the program {name}" for name in _NOT_FOUND.findall(outcome.output)]
        if outcome.exit_code and not self.has_tests:
            lacks += refused_hosts(report, registries)
        return list(dict.fromkeys(lacks))[:MAX_LACKS]

    def chores(self, outcome: StepOutcome, report: StepReport, lacks: Sequence[str]) -> Iterator[Chore]:
        """Yield its linters, and the step itself unless its result is that of its tests."""
        for number, command in enumerate(self.checks):
            output, _, code = self._noted(report, f"check-{number}.log").rpartition("\n")
            if code:
                name = one_line(" ".join(command.words), 60)
                yield Chore(name, "check", code == "0", "" if code == "0" else last_lines(output))
        if outcome.exit_code is None or (self.has_tests and not self._noted(report, "suites")):
            return
        kind: Literal["check", "set-up"] = "check" if self.has_tests or self.step.written.may_fail else "set-up"
        name = f"the rest of {self.name}" if self.has_tests else self.name
        if outcome.exit_code == 0:
            yield Chore(name, kind, ok=True)
        else:
            obstacle = needing(lacks[0]) if lacks else None
            yield Chore(name, kind, False, last_lines(outcome.output), obstacle)

    def _noted(self, report: StepReport, name: str) -> str:
        return report.collected.get(f"{self.folder}/{name}", "")
