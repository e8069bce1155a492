"""The tools of one side's boxes: for each project, and for the servers that its tests use."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from cujo_sandbox.tools.tool import Tool
from cujo_service.scan.ecosystems.interface import Need
from cujo_service.scan.model.accounting import Effect, Skipped
from cujo_service.scan.model.causes import box_lacks
from cujo_service.scan.model.ids import ProjectId
from cujo_service.scan.model.result import Environment
from cujo_service.scan.model.testing import Readiness
from cujo_service.scan.planning.recipe import Recipe
from cujo_service.scan.planning.services import WantedServer
from cujo_service.scan.planning.tools.choice import Choice, Chooser, ToolSupply


@dataclass(frozen=True)
class WantedTools:
    """What one project asks for."""

    needs: Sequence[Need]  # in the order in which they count
    essential: frozenset[str]  # the tools that it cannot run without
    recipe: Recipe


@dataclass
class Toolset:
    wanted: Mapping[ProjectId, WantedTools] = field(default_factory=dict)
    choices: dict[ProjectId, dict[str, Choice]] = field(default_factory=dict)
    servers: dict[WantedServer, Choice] = field(default_factory=dict)

    @classmethod
    def choose(
        cls, wanted: Mapping[ProjectId, WantedTools], store: ToolSupply, progress: Callable[[str], None]
    ) -> "Toolset":
        toolset = cls(wanted)
        known: dict[tuple[Need, ...], Choice] = {}
        for project_id, each in wanted.items():
            toolset.choices[project_id] = {}
            for name in dict.fromkeys(need.tool for need in each.needs):
                needs = tuple(need for need in each.needs if need.tool == name)
                if needs not in known:
                    known[needs] = Chooser(name, needs, store, progress).choose()
                toolset.choices[project_id][name] = known[needs]
            for service in each.recipe.services:
                need = Need(service.tool, service.version, service.path, is_preference=True)
                if service not in toolset.servers:
                    toolset.servers[service] = Chooser(service.tool, [need], store, progress).choose(any_will_do=True)
        return toolset

    @property
    def tools(self) -> list[Tool]:
        found = (choice.tool for choice in self._every_choice() if choice.tool)
        return list({(tool.name, tool.version): tool for tool in found}.values())

    @property
    def host_names(self) -> list[str]:
        return sorted({service.host_name for service in self.servers} - {""})

    def tools_of(self, project_id: ProjectId) -> list[Tool]:
        """Its own first. One project's tests may call on another's tools."""
        own = [
            *self.choices.get(project_id, {}).values(),
            *map(self.servers.__getitem__, self.recipe(project_id).services),
        ]
        tools: dict[str, Tool] = {}
        for choice in (*own, *self._every_choice()):
            if choice.tool:
                tools.setdefault(choice.tool.name, choice.tool)
        return list(tools.values())

    def recipe(self, project_id: ProjectId) -> Recipe:
        return self.wanted[project_id].recipe if project_id in self.wanted else Recipe()

    def readiness(self, project_id: ProjectId) -> Readiness:
        """Whether the project has all that it cannot run without."""
        for choice in self._essential(project_id):
            if not choice.tool:
                return Readiness(False, obstacle=box_lacks(f"{choice.problem}.", choice.remedy))
        return Readiness(True)

    def skipped(self) -> Iterator[Skipped]:
        """Where a tool is missing or differs from what was asked, and the project ran all the same."""
        essential = [choice for project_id in self.wanted for choice in self._essential(project_id)]
        named = [*(pair for each in self.choices.values() for pair in each.items())]
        named += [(service.tool, choice) for service, choice in self.servers.items()]
        for name, choice in named:
            if choice.problem and (choice.tool or choice not in essential):
                yield Skipped(f"the version of {name}", choice.problem, Effect.NONE, choice.remedy)

    def environment(self) -> Environment:
        files = [path for each in self.wanted.values() for path in each.recipe.read_from]
        files += [path for choice in self._every_choice() for path in choice.read_from]
        return Environment(
            tools={tool.name: tool.version for tool in reversed(self.tools)},
            services=tuple(dict.fromkeys(service.tool for service, choice in self.servers.items() if choice.tool)),
            read_from=tuple(dict.fromkeys(filter(None, files))),
        )

    def _essential(self, project_id: ProjectId) -> list[Choice]:
        if not (wanted := self.wanted.get(project_id)):
            return []
        tools = [choice for name, choice in self.choices[project_id].items() if name in wanted.essential]
        return tools + [self.servers[service] for service in wanted.recipe.services]

    def _every_choice(self) -> list[Choice]:
        return [*(choice for each in self.choices.values() for choice in each.values()), *self.servers.values()]


def without_servers(wanted: WantedTools) -> WantedTools:
    return replace(wanted, recipe=replace(wanted.recipe, services=()))
