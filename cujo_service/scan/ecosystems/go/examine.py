"""Examines changed modules: each is built into a program of its own, whose start runs the module's `init`."""

import json
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import replace

from pydantic import BaseModel, TypeAdapter, ValidationError

from cujo_service.scan.ecosystems.compiled import BoxedProgram
from cujo_service.scan.ecosystems.examining import SkipReason, import_failure, run_import, step_failure
from cujo_service.scan.ecosystems.go.install import RECORDER, SET_UP, probe_variables
from cujo_service.scan.ecosystems.go.locks import packages_of
from cujo_service.scan.ecosystems.go.manifests import Module
from cujo_service.scan.ecosystems.go.waking import LANGUAGE, BuiltModule, wake_targets
from cujo_service.scan.ecosystems.interface import Resolution, Runner
from cujo_service.scan.ecosystems.waking import Driver, WakeTarget
from cujo_service.scan.model.packages import Examined, Package
from cujo_service.scan.model.result import Phase
from cujo_service.text import last_lines, one_line

_ROOT = f"{RECORDER.root}/probes"
_ORDERS, _ANSWERS, _TRIED = (f"{_ROOT}/{name}" for name in ("orders", "answers", "tried"))
_PROBES = BoxedProgram(__package__, "probes")


class _ProbeAnswer(BaseModel):
    """What boxed/probes.py made of one module."""

    programs: list[str] = []
    root: str = ""  # the folder of its code
    linked: list[str] = []  # the import paths of its packages in the programs
    problem: str = ""
    unused: str = ""  # why no build of the project for Linux can take it


class GoResolution(Resolution):
    """What the module files of one folder require."""

    def __init__(self, runner: Runner, modules: Sequence[Module]) -> None:
        self._runner = runner
        self._required_by = {package: module for module in modules for package in packages_of(module)}
        self.packages = list(self._required_by)
        self._built: dict[Package, BuiltModule] = {}

    def examine(self, packages: Sequence[Package]) -> list[Examined]:
        skip_reasons: dict[Package, SkipReason] = {}
        for module in dict.fromkeys(self._required_by[package] for package in packages):
            own = [package for package in packages if self._required_by[package] is module]
            skip_reasons |= self._examine_in(module, {package.name: package for package in own})
        return [Examined(package, *skip_reasons[package]) for package in packages]

    def is_published(self, package: Package) -> bool:
        module = self._required_by[package]
        return not module.is_vendored and not module.replacement_of(package.name, package.version)

    def sleepers(self, others: Mapping[Package, str | None]) -> tuple[Driver, list[WakeTarget]]:
        driver, (targets, files) = LANGUAGE.driver(), wake_targets(self._runner, self._built, others)
        return replace(driver, files={**driver.files, **files}), targets

    def _examine_in(self, module: Module, packages: dict[str, Package]) -> dict[Package, SkipReason]:
        probes = {name: RECORDER.probe_folder(module.path, name) for name in packages}
        orders = {
            "folders": probes,
            "patterns": ["tool"] if module.is_alternate else ["./...", "tool"],
            "is_vendored": module.is_vendored,
        }
        report = self._runner.run(
            Phase.INSTALL,
            "go build",
            f"{SET_UP}; {_PROBES.command(_ORDERS, _ANSWERS)}",
            cwd=module.folder,
            env=probe_variables(module),
            files=_PROBES.files | {_ORDERS: json.dumps(orders)},
            collect=[_ANSWERS],
        )
        try:
            answers = TypeAdapter(dict[str, _ProbeAnswer]).validate_json(report.collected.get(_ANSWERS, ""))
        except ValidationError:
            answers = {}
        # The box lists them with dependencies first.
        started = {name: self._start(module, name, answer) for name, answer in answers.items() if name in packages}
        for name, skip_reason in started.items():
            if not skip_reason.reason:
                self._built[packages[name]] = BuiltModule(
                    module, probes[name], answers[name].root, answers[name].linked
                )
        unbuilt = SkipReason(step_failure("its build", report))
        return {package: started.get(name, unbuilt) for name, package in packages.items()}

    def _start(self, module: Module, name: str, answer: _ProbeAnswer) -> SkipReason:
        if answer.unused:
            return SkipReason(one_line(answer.unused), other_platform=True)
        if answer.problem:
            return SkipReason(one_line(f"its build failed: {last_lines(answer.problem, 3)}"))
        if not answer.programs:
            return SkipReason("Go built none of its packages")
        programs = [shlex.quote(program) for program in answer.programs]
        before = " && ".join([*(f"[ -x {program} ]" for program in programs), f"date > {_TRIED}"])
        report = run_import(self._runner, name, programs, _TRIED, before=before, cwd=module.folder)
        return SkipReason(import_failure(report, _TRIED))
