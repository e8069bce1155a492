"""Chooses one version of a tool from all that a repository says about it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from typing import Protocol

from cujo_sandbox.tools.dialects import LATEST, dialect_of
from cujo_sandbox.tools.tool import Tool, ToolError
from cujo_service.scan.ecosystems.interface import Need
from cujo_service.scan.planning.tools.versions import allows, alternatives, numbers, series
from cujo_service.scan.workflows.other_services import GITLAB, TRAVIS
from cujo_service.text import one_line

_TITLES = {"postgresql": "PostgreSQL", "mysql": "MySQL", "mongodb": "MongoDB"}


class ToolSupply(Protocol):
    def at_hand(self, name: str) -> list[Tool]: ...

    def obtainable(self, name: str) -> list[str]: ...

    def get(self, name: str, version: str, progress: Callable[[str], None]) -> Tool: ...


@dataclass(frozen=True)
class Choice:
    tool: Tool | None
    read_from: tuple[str, ...] = ()
    # Why there is no tool, or why it is not the version that was asked for.
    problem: str = ""
    remedy: str = ""


class Chooser:
    """`needs` holds conditions, which all have to hold, and preferences, of which the first that can is taken."""

    def __init__(self, name: str, needs: Sequence[Need], store: ToolSupply, progress: Callable[[str], None]) -> None:
        self._name, self._store, self._progress = name, store, progress
        self._dialect = dialect_of(name)
        self._title = _TITLES.get(name, name.capitalize())
        self._conditions = [each for each in needs if each.versions and not each.is_preference]
        self._preferences = [each for each in needs if each.is_preference]
        self._unreachable = ""

    def choose(self, any_will_do: bool = False) -> Choice:
        try:
            return self._choose(any_will_do)
        except ToolError as error:
            return Choice(None, problem=one_line(f"{self._title} could not be fetched: {error}"), remedy="Scan again.")

    def _choose(self, any_will_do: bool) -> Choice:
        conditions = tuple(each.path for each in self._conditions)
        for need in self._preferences:
            ranges = alternatives(self._name, need.versions, datetime.now(UTC).date())
            ranges = [self._newest_series() if wanted == LATEST else wanted for wanted in ranges]
            if tool := self._find(ranges):
                return Choice(tool, (need.path, *conditions))
            tool = self._find([series(self._name, each) for each in ranges])
            is_open = not ranges or self._is_ruled_out(ranges)
            # A workflow that has only versions past their end of life no longer runs anywhere.
            if (
                not tool
                and not is_open
                and (any_will_do or (need.path.startswith((".github/", GITLAB, TRAVIS)) and self._is_old(ranges)))
            ):
                tool = self._find(["*"], near=numbers(ranges[0]))
            if tool:
                return Choice(tool, (need.path, *conditions), f"{self._lacking(need)}, so {tool.version} was used")
            if not is_open:
                return self._refusal(need)
        if tool := self._usual():
            return Choice(tool, conditions)
        return self._refusal(self._conditions[-1] if self._conditions else Need(self._name))

    def _newest_series(self) -> str:
        """Return the newest major version that can be had and that the project allows."""
        known = filter(self._fits, [*self._obtainable, *(tool.version for tool in self._at_hand)])
        return series(self._name, max(known, key=numbers, default="*"))

    def _usual(self) -> Tool | None:
        """An old version that another repository brought into the store is the last resort."""
        usual = self._dialect.usual
        for tool in self._at_hand:
            if self._fits(tool.version) and not (tool.stored and numbers(tool.version) < usual):
                return tool
        if self._meets_conditions(".".join(map(str, (*usual, 0, 0)[:3]))) and usual:
            recent = [each for each in self._obtainable if self._fits(each) and numbers(each) >= usual]
            # Interpreters' packages are built for each version, where a newer compiler builds all that an older does.
            if recent:
                version = _nearest(recent, usual) if self._dialect.oldest else recent[0]
                return self._store.get(self._name, version, self._progress)
        return self._find(["*"], near=usual if self._dialect.oldest else None)

    @cached_property
    def _at_hand(self) -> list[Tool]:
        return self._store.at_hand(self._name)

    @cached_property
    def _obtainable(self) -> list[str]:
        self._progress(f"looking for {self._title}")
        try:
            return self._store.obtainable(self._name)
        except ToolError as error:
            self._unreachable = str(error)
            return []

    def _find(self, ranges: Sequence[str], near: tuple[int, ...] | None = None) -> Tool | None:
        for tool in self._at_hand if ranges else ():
            if self._fits(tool.version) and any(allows(self._name, each, tool.version) for each in ranges):
                return tool
        for wanted in ranges:
            if fitting := [each for each in self._obtainable if self._fits(each) and allows(self._name, wanted, each)]:
                return self._store.get(self._name, _nearest(fitting, near) if near else fitting[0], self._progress)
        return None

    def _fits(self, version: str) -> bool:
        return self._is_supported(version) and self._meets_conditions(version)

    def _is_supported(self, version: str) -> bool:
        return numbers(version) >= self._dialect.oldest

    def _meets_conditions(self, version: str) -> bool:
        return all(allows(self._name, each.versions, version) for each in self._conditions)

    def _is_ruled_out(self, ranges: Sequence[str]) -> bool:
        """As when a change raises `requires-python` past what the workflow has."""
        return not any(self._meets_conditions(f"{each}{end}") for each in ranges for end in (".0.0", ".99.99"))

    def _is_old(self, ranges: Sequence[str]) -> bool:
        return not any(self._is_supported(f"{each}.99") for each in ranges)

    def _lacking(self, need: Need) -> str:
        wanted = one_line(f"{self._title} {need.versions}", 80)
        return f"{need.path} asks for {wanted}, which cannot be had" if need.path else f"{wanted} cannot be had"

    def _refusal(self, need: Need) -> Choice:
        known = [*self._obtainable, *(tool.version for tool in self._at_hand)]
        problem = self._lacking(need) + (f": {one_line(self._unreachable)}" if self._unreachable else "")
        if not (supported := list(filter(self._is_supported, known))):
            return Choice(None, (need.path,), problem, "Check that this machine can reach conda-forge, and scan again.")
        nearest = _nearest(supported, numbers(need.versions))
        fix = f'`tools: {{{self._name}: "{nearest}"}}` in `.cujo.yml`' if need.is_preference else f"it in {need.path}"
        remedy = f"Name {fix}." if need.is_preference else f"Allow {fix}."
        return Choice(None, (need.path,), f"{problem}. The nearest that can is {nearest}", remedy)


def _nearest(versions: Sequence[str], wanted: tuple[int, ...]) -> str:
    """The newest of those that differ least."""

    def weight(parts: tuple[int, ...]) -> int:
        return sum(part * scale for part, scale in zip(parts[: len(wanted)], (10**6, 10**3, 1), strict=False))

    return min(versions, key=lambda each: (abs(weight(numbers(each)) - weight(wanted)), [-n for n in numbers(each)]))
