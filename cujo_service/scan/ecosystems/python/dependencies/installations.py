"""Installs the dependency turn's packages, each into a folder of its own that no interpreter reads by itself.

So none can overwrite another, none runs in another's step except by being imported, and a path names its package.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from pydantic import BaseModel, ValidationError

from cujo_service.scan.ecosystems.interface import Runner
from cujo_service.scan.ecosystems.python import uv
from cujo_service.scan.ecosystems.python.dependencies.graph import Node, fingerprint
from cujo_service.scan.ecosystems.python.scripts import PACKAGES, TOOLS, home_of, script
from cujo_service.scan.model.result import Phase

WHEELS_A_STEP = 100


class Survey(BaseModel):
    """What `boxed/survey.py` found."""

    modules: list[str]
    hooks: list[str]
    commands: list[str] = []


@dataclass(eq=False)
class Installation:
    name: str
    folder: str
    requirement: str
    survey: Survey | None = None  # None until it is installed
    error: str = ""

    @property
    def site(self) -> str:
        return f"{self.folder}/site-packages"


class Installations:
    def __init__(self, runner: Runner, folder: str) -> None:
        self._runner, self._folder = runner, folder
        self._home = home_of(folder)
        self._known: dict[str, Installation] = {}

    def of(self, node: Node) -> Installation:
        if node.requirement not in self._known:
            name = re.sub(r"[^a-z0-9-]", "-", node.name)[:100]
            folder = f"{PACKAGES}/{name}/{fingerprint([self._home, node.requirement])}"
            self._known[node.requirement] = Installation(node.name, folder, node.requirement)
        return self._known[node.requirement]

    def unpack_wheels(self, nodes: Iterable[Node]) -> None:
        """This runs none of their code, so they can share a step."""
        fresh = [each for each in self._missing(nodes) if not each.error]
        for start in range(0, len(fresh), WHEELS_A_STEP):
            self._install(fresh[start : start + WHEELS_A_STEP], "install wheels", "--no-build")

    def build_the_rest(self, nodes: Iterable[Node]) -> None:
        for each in self._missing(nodes):
            self._install([each], f"build {each.name}")

    def _missing(self, nodes: Iterable[Node]) -> list[Installation]:
        return [each for each in dict.fromkeys(self.of(node) for node in nodes if node.requirement) if not each.survey]

    def _install(self, batch: list[Installation], name: str, flags: str = "") -> None:
        folders = " ".join(each.folder for each in batch)
        install = f'uv pip install --quiet --no-deps {flags} --target "$0/site-packages" -r "$0/wanted.txt"'
        wanted = {f"{each.folder}/wanted.txt": each.requirement for each in batch}
        report = self._runner.run(
            Phase.INSTALL,
            name,
            f"printf '%s\\n' {folders} | xargs -n 1 -P 4 bash -c '{install} > \"$0/log\" 2>&1 || true'\n"
            f"{self._home}/venv/bin/python -I {TOOLS}/survey.py {folders}",
            cwd=self._folder,
            # With the resolver's cache, an sdist that it has built would not be built again under its own name.
            env=uv.UV_ENV | {"VIRTUAL_ENV": f"{self._home}/venv", "UV_CACHE_DIR": f"{self._home}/cache"},
            files={f"{TOOLS}/survey.py": script("survey.py"), **wanted},
            collect=[f"{each.folder}/{file}" for each in batch for file in ("survey.json", "log")],
            packages=[each.name for each in batch],
        )
        for each in batch:
            try:
                each.survey = Survey.model_validate_json(report.collected.get(f"{each.folder}/survey.json", ""))
            except ValidationError:
                each.error = uv.explain(report.collected.get(f"{each.folder}/log", "")) or "its install did not finish"
