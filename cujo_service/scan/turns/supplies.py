"""What the boxes of one scan are given: packed code and tools, each made once."""

from pathlib import Path
from threading import Lock

from cujo_sandbox.steps import Code
from cujo_service.errors import CancelledError
from cujo_service.scan.model.accounting import Skipped
from cujo_service.scan.model.observations import Absent, Side
from cujo_service.scan.model.result import Environment
from cujo_service.scan.planning.plan import absent_from_box
from cujo_service.scan.planning.tools.toolset import Toolset
from cujo_service.scan.request import Progress
from cujo_service.scan.turns.context import ScanContext


class Supplies:
    def __init__(self, scan: ScanContext, scratch: Path) -> None:
        self._scan, self._scratch = scan, scratch
        self._codes: dict[str, tuple[Code, tuple[Skipped, ...]]] = {}
        self._packing: dict[str, Lock] = {}
        self._toolsets: dict[Side, Toolset] = {}
        self._choosing = Lock()

    def environment(self, side: Side) -> Environment:
        return self.toolset(side).environment()

    def toolset(self, side: Side) -> Toolset:
        """A side's tools. They are chosen, and downloaded if need be, when a box first asks."""
        with self._choosing:
            if side not in self._toolsets:
                heard: list[str] = []

                def hear(doing: str) -> None:
                    if self._scan.threads.cancel.is_set() or self._scan.threads.stop.is_set():
                        raise CancelledError
                    heard.append(doing)
                    self._scan.progress(Progress("tools", doing))

                toolset = Toolset.choose(self._scan.plan.wanted(side), self._scan.sandbox.tools, hear)
                for tool in toolset.tools:
                    self._scan.sandbox.tools.prepare(tool, hear)
                self._toolsets[side] = toolset
                if heard:
                    self._scan.progress(Progress("tools", "done", done=True))
            return self._toolsets[side]

    def absent(self, side: Side) -> Absent:
        absent = absent_from_box(self._scan.plan.base if side == "base" else self._scan.plan.head)
        if not absent.submodules:
            return absent
        _, skipped_submodules = self.code(self._scan.commit(side))
        return absent.model_copy(update={"submodules": tuple(skipped.what for skipped in skipped_submodules)})

    def fingerprint(self, side: Side) -> str:
        """Text that differs whenever this side's boxes are given other tools, servers, variables or logins."""
        recipes = sorted(repr(each) for each in self._scan.plan.recipes[side].items())
        given = (self.environment(side).model_dump_json(), self.absent(side).model_dump_json(), *recipes)
        return repr((self._scan.request.registry_logins, *given))

    def code(self, commit: str) -> tuple[Code, tuple[Skipped, ...]]:
        """A commit packed for a box, and a record of each submodule that was left out."""
        with self._packing.setdefault(commit, Lock()):
            if commit not in self._codes:
                self._codes[commit] = self._scan.request.code(commit, self._scratch / f"{commit}.pack")
            return self._codes[commit]
