"""A `Runner` that answers from a script, so that retries and fallbacks can be tested with no box."""

import re
from contextlib import nullcontext
from types import MappingProxyType, SimpleNamespace

from cujo_sandbox.reports import StepReport
from cujo_service.scan.model.testing import Readiness

WORKS = StepReport(exit_code=0)
BOX_DIED = StepReport(faults=("the box died",))


def fails(output="", exit_code=1):
    return StepReport(exit_code=exit_code, output=output)


class ScriptedRunner:
    """`script` maps a pattern for a step's name to its report, or to a list of them for steps that repeat."""

    registries = ("registry.invalid",)
    timeout = 60
    tool_versions = MappingProxyType({})

    def __init__(self, script=None, otherwise=WORKS):
        self._script = {
            name: [*answer] if type(answer) is list else [answer] for name, answer in (script or {}).items()
        }
        self._otherwise = otherwise
        self.steps = []
        self.skipped = []

    @property
    def names(self):
        return [step.name for step in self.steps]

    def run(self, phase, name, command, **options):
        self.steps.append(SimpleNamespace(phase=phase, name=name, command=command, **options))
        for pattern, answers in self._script.items():
            if re.fullmatch(pattern, name):
                return answers.pop(0) if len(answers) > 1 else answers[0]
        return self._otherwise

    def skip(self, skipped):
        self.skipped.append(skipped)

    def enter(self, _project_id, _variables=None):
        return Readiness(True)

    def start_services(self):
        return Readiness(True)

    def setting_up(self):
        return nullcontext()
