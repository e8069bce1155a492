"""Measures and wakes a compiled language, whose `boxed` folder has the programs `measure` and `wake`."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from cujo_sensors.layout import CHECKOUT, SYSTEM_PYTHON
from cujo_service.scan.ecosystems.compiled import BoxedProgram, Recorder
from cujo_service.scan.ecosystems.descriptor import LineCoverage, Replay
from cujo_service.scan.ecosystems.waking import FOLDER, Driver

BUILD_SECONDS = 300  # of CPU time, for the callers of one package or crate
NOT_BUILT = f"{FOLDER}/not-built"  # no such folder exists, so a package with this root counts as not woken
_NO_CODE = re.compile(r"\s*(//.*|[\s{}()\[\],;]*)")


@dataclass(frozen=True)
class CompiledLanguage(LineCoverage):
    recorder: Recorder
    worlds: tuple[str, ...]
    variables: Mapping[str, str]  # for its builds
    inherited: tuple[str, ...]  # the names of those that a project's shell decides
    build: BoxedProgram | None = None  # see `Driver.build`

    def statements(self, text: str) -> dict[int, range]:
        """Every line but for comments and brackets. The compiler says later which of them are code."""
        lines = enumerate(text.split("\n"), start=1)
        return {number: range(number, number + 1) for number, line in lines if not _NO_CODE.fullmatch(line.strip())}

    def replay(self, folder: str, paths: Sequence[str], project_folder: str, seconds: float) -> Replay:
        """Counters change what is inlined, how long things take and what a test prints, so the real run has none."""
        program = BoxedProgram(self.recorder.package, "measure")
        request = {
            "runs": self.recorder.runs,
            "within": f"{CHECKOUT}/{project_folder}",
            "paths": [f"{CHECKOUT}/{path}" for path in paths],
            "seconds": seconds,
            "rows": f"{folder}/rows",
        }
        command = f"{program.command(f'{folder}/request')} || echo lost >>{folder}/rows"
        return Replay(command, program.files | {f"{folder}/request": json.dumps(request)})

    def driver(self) -> Driver:
        """It runs without `-I`, so that the audit hook is loaded and names each call."""
        program = BoxedProgram(self.recorder.package, "wake")
        places = {"CI_CHECKOUT": CHECKOUT, "CI_CALLERS": f"{self.recorder.root}/callers"}
        return Driver(
            (SYSTEM_PYTHON, program.path),
            program.files | (self.build.files if self.build else {}),
            {**self.variables, **places},
            worlds=self.worlds,
            files_a_task=0,
            load_seconds=BUILD_SECONDS,
            inherited=self.inherited,
            build=f"{self.build.command()}; true" if self.build else "",
        )
