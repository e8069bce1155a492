"""Examines changed modules: each is built into a program of its own, whose start runs the module's `init`."""

import json
import shlex
from collections.abc import Sequence

from pydantic import BaseModel, TypeAdapter, ValidationError

from cujo_sensors.layout import SYSTEM_PYTHON
from cujo_service.scan.ecosystems.compiled import boxed_script
from cujo_service.scan.ecosystems.examining import Shortfall, import_failure, run_import, step_failure
from cujo_service.scan.ecosystems.go.install import RECORDER, SET_UP, variables
from cujo_service.scan.ecosystems.go.locks import packages_of
from cujo_service.scan.ecosystems.go.manifests import Module
from cujo_service.scan.ecosystems.interface import Resolution, Runner
from cujo_service.scan.model.packages import Examined, Package
from cujo_service.scan.model.result import Phase
from cujo_service.text import last_lines, one_line

_ROOT = f"{RECORDER.root}/probes"
_SCRIPT, _ORDERS, _ANSWERS, _TRIED = (f"{_ROOT}/{name}" for name in ("probes.py", "orders", "answers", "tried"))


class _Built(BaseModel):
    """With none of these, the module has nothing that a program could import."""

    program: str = ""
    problem: str = ""
    elsewhere: str = ""


class GoResolution(Resolution):
    def __init__(self, runner: Runner, module: Module) -> None:
        self._runner, self._module = runner, module
        self.packages = packages_of(module)

    def examine(self, packages: Sequence[Package]) -> list[Examined]:
        programs = {package.name: f"{_ROOT}/{number}/probe" for number, package in enumerate(packages)}
        env = variables(self._module)
        if not self._module.is_vendored and not self._module.workspace:
            env["GOFLAGS"] = "-mod=mod"  # a package that the project does not import yet may need more sums
        report = self._runner.run(
            Phase.INSTALL,
            "go build",
            f"{SET_UP}; {shlex.join([SYSTEM_PYTHON, '-I', '-S', _SCRIPT, _ORDERS, _ANSWERS])}",
            cwd=self._module.folder,
            env=env,
            files={_SCRIPT: boxed_script(__package__, "probes.py"), _ORDERS: json.dumps(programs)},
            collect=[_ANSWERS],
        )
        try:
            answers = TypeAdapter(dict[str, _Built]).validate_json(report.collected.get(_ANSWERS, ""))
        except ValidationError:
            answers = {}
        # The box lists them with dependencies first.
        verdicts = {
            name: self._start(name, programs[name], built) for name, built in answers.items() if name in programs
        }
        unbuilt = Shortfall(step_failure("its build", report))
        return [Examined(package, *verdicts.get(package.name, unbuilt)) for package in packages]

    def _start(self, name: str, program: str, built: _Built) -> Shortfall:
        if built.elsewhere:
            return Shortfall(one_line(built.elsewhere), other_platform=True)
        if built.problem:
            return Shortfall(one_line(f"its build failed: {last_lines(built.problem, 3)}"))
        if not built.program:
            return Shortfall()
        before = f"[ -x {program} ] && date > {_TRIED}"
        report = run_import(self._runner, name, [program], _TRIED, before=before, cwd=self._module.folder)
        return Shortfall(import_failure(report, _TRIED))
