"""Installs, starts and imports packages, so that the sensors see what each does.

Each package gets a folder of its own, which no interpreter reads by itself. So none can overwrite another or run in
another's step, except by being imported, and its path names it.
"""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pydantic import BaseModel, ValidationError

from cujo_service.scan.ecosystems.interface import Examined, Runner
from cujo_service.scan.ecosystems.python import uv
from cujo_service.scan.ecosystems.python.graph import Node, closure, fingerprint
from cujo_service.scan.ecosystems.python.scripts import PACKAGES, ROOT, script
from cujo_service.scan.result import Phase

IMPORT_SECONDS = 90
WHEELS_A_STEP = 100
_TIMED_OUT = (124, 137)  # from timeout(1)
_SURVEY, _FIRST_IMPORT = f"{ROOT}/tools/survey.py", f"{ROOT}/tools/first_import.py"
# Honest packages ship these by accident, and some do their work when imported.
_NEVER_IMPORTED = re.compile(
    r"(^|\.)(setup|conftest|__main__|tests?|testing|docs?|examples?|samples?|benchmarks?|scripts|bin)(\.|$)"
)


class Survey(BaseModel):
    """What `boxed/survey.py` found."""

    modules: list[str]
    hooks: list[str]


@dataclass
class Installation:
    name: str
    folder: str
    requirement: str
    survey: Survey | None = None
    error: str = ""


class Examiner:
    def __init__(self, runner: Runner, folder: str, home: str) -> None:
        self._runner, self._folder, self._home = runner, folder, home
        self._python = f"{home}/venv/bin/python"
        # With the resolver's cache, an sdist that it has built would not be built again under its own name.
        self._env = uv.UV_ENV | {"VIRTUAL_ENV": f"{home}/venv", "UV_CACHE_DIR": f"{home}/cache"}

    def examine(self, nodes: Sequence[Node]) -> list[Examined]:
        order = [node for node in closure(node for node in nodes if not node.reason) if not node.reason]
        by_folder: dict[str, Installation] = {}
        installations = {}
        for node in order:
            safe_name = re.sub(r"[^a-z0-9-]", "-", node.name)[:100]
            folder = f"{PACKAGES}/{safe_name}/{fingerprint([self._home, node.requirement])}"
            installations[node] = by_folder.setdefault(folder, Installation(node.name, folder, node.requirement))
        self._install_all(list(by_folder.values()))
        wanted = set(nodes)
        reasons = {node: self._start(node, installations) for node in order if node in wanted}
        return [
            Examined(node.package, node.reason or reasons[node], node.other_platform, _names(installations.get(node)))
            for node in nodes
        ]

    def _install_all(self, installations: list[Installation]) -> None:
        # Unpacking a wheel runs none of it.
        for start in range(0, len(installations), WHEELS_A_STEP):
            self._install(installations[start : start + WHEELS_A_STEP], "install wheels", "--no-build")
        for each in installations:
            if not each.survey:
                self._install([each], f"build {each.name}")

    def _install(self, batch: list[Installation], name: str, flags: str = "") -> None:
        folders = " ".join(each.folder for each in batch)
        install = f'uv pip install --quiet --no-deps {flags} --target "$0/site-packages" -r "$0/wanted.txt"'
        report = self._runner.run(
            Phase.INSTALL,
            name,
            f"printf '%s\\n' {folders} | xargs -n 1 -P 4 bash -c '{install} > \"$0/log\" 2>&1 || true'\n"
            f"{self._python} -I {_SURVEY} {folders}",
            cwd=self._folder,
            env=self._env,
            files={_SURVEY: script("survey.py")} | {f"{each.folder}/wanted.txt": each.requirement for each in batch},
            collect=[f"{each.folder}/{file}" for each in batch for file in ("survey.json", "log")],
            packages=[each.name for each in batch],
        )
        for each in batch:
            try:
                each.survey = Survey.model_validate_json(report.collected.get(f"{each.folder}/survey.json", ""))
            except ValidationError:
                each.error = uv.explain(report.collected.get(f"{each.folder}/log", "")) or "its install did not finish"

    def _start(self, node: Node, installations: Mapping[Node, Installation]) -> str:
        """Why it was not examined, or nothing."""
        own = installations[node]
        if not own.survey:
            return own.error
        modules = [name for name in own.survey.modules if _is_meant_for_import(name, node.name)]
        if not modules and not own.survey.hooks:
            return ""
        needed = [installations.get(each) for each in closure(node.needs) if each is not node]
        sites = [f"{each.folder}/site-packages" for each in (own, *needed) if each]
        plan = f"{own.folder}/plan.json"
        report = self._runner.run(
            Phase.IMPORT,
            f"import {node.name}",
            f"cd $(mktemp -d) && timeout -k 5 {IMPORT_SECONDS} {self._python} {_FIRST_IMPORT} {plan}",
            files={
                _FIRST_IMPORT: script("first_import.py"),
                plan: json.dumps({"sites": sites, "hooks": own.survey.hooks, "modules": modules}),
            },
            collect=[f"{plan}.started"],
            packages=[node.name],
        )
        if report.exit_code is None or (report.exit_code in _TIMED_OUT and report.seconds >= IMPORT_SECONDS):
            return "its import did not finish"
        if not report.collected:
            return "its files, or the interpreter, were gone before it could be imported"
        lacking = [each.name for each in needed if each and not each.survey]
        if lacking and "ModuleNotFoundError" in report.output:
            return f"it needs {lacking[0]}, which could not be installed"
        return ""


def _is_meant_for_import(module: str, package: str) -> bool:
    return not _NEVER_IMPORTED.search(module) or module.lower().replace(".", "-").replace("_", "-") == package


def _names(installation: Installation | None) -> tuple[str, ...]:
    if not installation or not (survey := installation.survey):
        return ()
    return tuple(dict.fromkeys((*(name.partition(".")[0] for name in survey.modules), *survey.hooks)))
