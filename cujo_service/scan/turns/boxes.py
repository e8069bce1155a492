"""Opens the boxes of one scan."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import InitVar, dataclass, replace
from pathlib import Path

from cujo_sandbox.credentials import Credential
from cujo_sandbox.steps import Code
from cujo_service.scan.analysis.decoy_owners import DecoyOwners
from cujo_service.scan.analysis.watch_lists import SENSITIVE_PATHS
from cujo_service.scan.ecosystems.catalogue import ECOSYSTEMS
from cujo_service.scan.ecosystems.interface import Need
from cujo_service.scan.model.ids import ProjectId
from cujo_service.scan.model.observations import Side
from cujo_service.scan.planning.recipe import Recipe
from cujo_service.scan.planning.tools.toolset import Toolset, WantedTools
from cujo_service.scan.request import STARTING, Progress
from cujo_service.scan.turns.box_runner import BoxRunner
from cujo_service.scan.turns.context import ScanContext
from cujo_service.scan.turns.supplies import Supplies


@dataclass
class Boxes(ScanContext):
    scratch: InitVar[Path]  # a folder for packed code

    def __post_init__(self, scratch: Path) -> None:
        self.supplies = Supplies(self, scratch)

    @contextmanager
    def open(self, name: str, side: Side, *, lends_archives: bool = True) -> Iterator[BoxRunner]:
        """Open a box with a side's code and tools, and with those of its locked archives that are at hand."""
        self.progress(Progress(name, STARTING))
        code, skipped_submodules = self.supplies.code(self.commit(side))
        toolset = self.supplies.toolset(side)
        checksums = self.plan.archive_checksums(side) if lends_archives else ()
        with self._box(name, side, code, toolset, checksums=checksums) as runner:
            for skipped in (*skipped_submodules, *toolset.skipped()):
                runner.skip(skipped)
            yield runner

    @contextmanager
    def open_apart(self, name: str, code: Code, variables: Mapping[str, str]) -> Iterator[BoxRunner]:
        """Open a box with head's tools, and with this code and these variables in place of the repository's."""
        self.progress(Progress(name, STARTING))
        toolset = self.supplies.toolset("head")
        wanted = {
            project_id: replace(asked, recipe=Recipe(variables=variables))
            for project_id, asked in toolset.wanted.items()
        }
        with self._box(name, "base", code, replace(toolset, wanted=wanted, servers={})) as runner:
            yield runner

    @contextmanager
    def open_bare(
        self, name: str, side: Side, code: Code, needs: Sequence[Need], decoys: Credential
    ) -> Iterator[BoxRunner]:
        """Open a box with this code, these tools and further decoys, and nothing that a project asks for."""
        self.progress(Progress(name, STARTING))
        wanted = {ProjectId(name): WantedTools(needs, frozenset(), Recipe())}
        toolset = Toolset.choose(wanted, self.sandbox.tools, lambda doing: self.progress(Progress(name, doing)))
        with self._box(name, side, code, toolset, decoys) as runner:
            for skipped in toolset.skipped():
                runner.skip(skipped)
            yield runner

    @contextmanager
    def _box(
        self, name: str, side: Side, code: Code, toolset: Toolset, *decoys: Credential, checksums: Collection[str] = ()
    ) -> Iterator[BoxRunner]:
        traits = {ecosystem.name: ecosystem.traits for ecosystem in ECOSYSTEMS}
        with self.sandbox.turn(
            code,
            run_id=self.request.run_id,
            sensitive=SENSITIVE_PATHS,
            credentials=[*DecoyOwners(traits).credentials, *decoys],
            package_folders=[ecosystem.package_folder for ecosystem in traits.values()],
            cancel=self.threads.stop,
            logins=self.request.registry_logins,
            tools=toolset.tools,
            host_names=toolset.host_names,
            checksums=checksums,
        ) as turn:
            yield BoxRunner(self, toolset, turn, name, side)
        self.progress(Progress(name, "done", done=True))
