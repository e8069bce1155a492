"""Gives each step of a box the tools, variables and servers of the project that it belongs to."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

from cujo_sandbox.steps import Step
from cujo_sandbox.tools.tool import Tool
from cujo_service.scan.model.ids import DECLARED, ProjectId
from cujo_service.scan.model.result import BEFORE_USE, Phase
from cujo_service.scan.model.testing import Readiness
from cujo_service.scan.planning.services import WantedServer
from cujo_service.scan.planning.shells import layered
from cujo_service.scan.planning.tools.toolset import Toolset
from cujo_service.scan.turns.services import with_services


class Surroundings:
    def __init__(self, toolset: Toolset) -> None:
        self._toolset = toolset
        self._first = self._project_id = next(iter(toolset.wanted), DECLARED)
        self._variables: Mapping[str, str] | None = None
        self.runs_project = False  # and does not only examine its packages
        self._keeps_data = False
        self._started: set[WantedServer] = set()

    def enter(self, project_id: ProjectId, variables: Mapping[str, str] | None = None) -> Readiness:
        self._project_id, self._variables = project_id, variables
        return self._toolset.readiness(project_id)

    @property
    def tool_versions(self) -> dict[str, str]:
        return {tool.name: tool.version for tool in self._toolset.tools_of(self._project_id)}

    @property
    def service_names(self) -> list[str]:
        return list(dict.fromkeys(service.tool for service in self._servers(self._project_id)))

    @contextmanager
    def keeping_data(self) -> Iterator[None]:
        self._keeps_data = True
        try:
            yield
        finally:
            self._keeps_data = False

    def around(self, step: Step, phase: Phase) -> Step:
        """`boot` and probes are for the whole repository, so they get what its first project has."""
        project_id = self._first if phase in (Phase.SMOKE, Phase.PROBE) else self._project_id
        recipe, tools = self._toolset.recipe(project_id), self._toolset.tools_of(project_id)
        is_test = self.runs_project and phase not in BEFORE_USE and not self._keeps_data
        path = {"PATH": ":".join([*(folder for tool in tools for folder in tool.path), "${PATH}"])}
        own = [recipe.variables, recipe.test_variables if is_test else {}]
        if self._variables is not None and phase in (Phase.INSTALL, Phase.TEST):
            own = [self._variables]
        step = replace(step, env=layered(*(tool.variables for tool in reversed(tools)), path, *own, step.env))
        servers = self._servers(project_id)
        if self._keeps_data:
            self._started.update(servers)
        # A box that only examines packages never starts them.
        if phase in BEFORE_USE or not servers or not self._started.issuperset(servers):
            return step
        served = with_services(step.command, servers, self._keeps_data)
        return replace(step, command=served.command, files={**step.files, **served.files})

    def _servers(self, project_id: ProjectId) -> dict[WantedServer, Tool]:
        choices = {service: self._toolset.servers[service] for service in self._toolset.recipe(project_id).services}
        return {service: choice.tool for service, choice in choices.items() if choice.tool}
