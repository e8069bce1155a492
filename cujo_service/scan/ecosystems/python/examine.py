"""Installs, starts and imports packages, one to a step, so that the sensors see what each does."""

import json
import re
from collections.abc import Collection, Sequence

from cujo_sandbox.reports import StepReport
from cujo_service.scan.ecosystems.batches import Import, left_to_examine
from cujo_service.scan.ecosystems.examining import PATIENCE_SECONDS, import_failure, run_import
from cujo_service.scan.ecosystems.interface import Runner
from cujo_service.scan.ecosystems.python.dependencies.graph import Node, closure
from cujo_service.scan.ecosystems.python.dependencies.installations import WHEELS_A_STEP, Installations, Survey
from cujo_service.scan.ecosystems.python.scripts import TOOLS, home_of, script
from cujo_service.scan.model.packages import Examined

_MISSING = re.compile(r"^ModuleNotFoundError: No module named '(\w+)", re.MULTILINE)
# Honest packages ship these by accident, and some do their work when imported.
_NEVER_IMPORTED = re.compile(
    r"(^|\.)(setup|conftest|__main__|tests?|docs?|examples?|samples?|benchmarks?)(\.|$)|^(scripts|bin|share|etc)\."
)


class Examiner:
    def __init__(self, runner: Runner, folder: str, everything: Collection[Node]) -> None:
        """`everything` is all that the folder brings in, changed or not."""
        self._runner = runner
        self._everything = everything
        self._python = f"{home_of(folder)}/venv/bin/python"
        self.installed = Installations(runner, folder)

    def examine(self, nodes: Sequence[Node]) -> list[Examined]:
        """One that could not be resolved is still run if it can be, and keeps its reason."""
        order, wanted = closure(node for node in nodes if node.requirement), set(nodes)
        self.installed.unpack_wheels(order)
        self.installed.build_the_rest(order)
        reasons = {node: self.installed.of(node).error for node in order if not self.installed.of(node).survey}
        runnable = [node for node in order if node in wanted and self._meant_to_run(node)]
        for node in left_to_examine(self._runner, runnable, self._import_with_needs):
            reasons[node] = self._start(node)
        return [
            Examined(node.package, node.reason or reasons.get(node, ""), node.other_platform, self._names(node))
            for node in nodes
        ]

    def _names(self, node: Node) -> tuple[str, ...]:
        if not node.requirement or not (survey := self.installed.of(node).survey):
            return ()
        return tuple(dict.fromkeys((*(name.partition(".")[0] for name in survey.modules), *survey.hooks)))

    def _meant_to_run(self, node: Node) -> Survey | None:
        if not (survey := self.installed.of(node).survey):
            return None
        modules = [name for name in survey.modules if _is_meant_for_import(name, node.name)]
        return Survey(modules=modules, hooks=survey.hooks) if modules or survey.hooks else None

    def _start(self, node: Node) -> str:
        """Why it was not examined, or nothing."""
        needed = _needed_by(node)
        report = self._import(node, needed)
        if others := self._providers(_MISSING.findall(report.output), [node, *needed]):
            report = self._import(node, needed + others)
        if reason := import_failure(report, self._tried(node)):
            return reason
        lacking = [each.name for each in needed if not each.requirement or not self.installed.of(each).survey]
        if lacking and _MISSING.search(report.output):
            return f"it needs {lacking[0]}, which could not be installed"
        return ""

    def _providers(self, modules: list[str], present: list[Node]) -> list[Node]:
        """A package may import what it does not declare. That works in the project, so it must work here."""
        if not modules:
            return []
        taken = {each.name for each in present}
        others = {each.name: each for each in self._everything if each.name not in taken and not each.reason}
        hint = modules[0].lower().replace("_", "-")
        likeliest = sorted(others.values(), key=lambda each: hint not in each.name)[:WHEELS_A_STEP]
        self.installed.unpack_wheels(likeliest)
        found = any(not set(modules).isdisjoint(self._names(each)) for each in likeliest)
        return likeliest if found else []

    def _import(self, node: Node, beside: list[Node]) -> StepReport:
        job = self._describe(node, beside)
        return run_import(self._runner, node.name, job.drivers, job.tried, before=job.before, files=job.files)

    def _import_with_needs(self, node: Node) -> Import:
        return self._describe(node, _needed_by(node))

    def _describe(self, node: Node, beside: list[Node]) -> Import:
        survey, folder = self._meant_to_run(node) or Survey(modules=[], hooks=[]), self.installed.of(node).folder
        sites = [self.installed.of(each).site for each in (node, *beside) if each.requirement]
        driver, plan = f"{TOOLS}/first_import.py", f"{folder}/plan.json"
        orders = {"sites": sites, "tried": self._tried(node), "patience": PATIENCE_SECONDS, **survey.model_dump()}
        files = {driver: script("first_import.py"), plan: json.dumps(orders)}
        command = f"{self._python} {driver} {plan}"
        return Import(node.name, folder, [command], self._tried(node), "cd $(mktemp -d)", files, "ModuleNotFoundError")

    def _tried(self, node: Node) -> str:
        return f"{self.installed.of(node).folder}/tried"


def _needed_by(node: Node) -> list[Node]:
    return [each for each in closure([node]) if each is not node]


def _is_meant_for_import(module: str, package: str) -> bool:
    return not _NEVER_IMPORTED.search(module) or re.sub(r"[._]", "-", module.lower()) == package
