"""Finds the lock entries that a change makes fetch something else than they name."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from cujo_service.scan.ecosystems.catalogue import ECOSYSTEMS
from cujo_service.scan.model.accounting import Effect, Skipped
from cujo_service.scan.model.changes import Change
from cujo_service.scan.model.observations import Notice
from cujo_service.scan.model.packages import Package
from cujo_service.scan.model.rules import Rule
from cujo_service.scan.planning.routes.registry_facts import RegistryFacts
from cujo_service.scan.planning.routes.sources import MAX_NOTICES
from cujo_service.scan.repository.tree import Tree
from cujo_service.text import one_line

MAX_QUESTIONS = 200  # about one lock file


class Mismatches:
    """Gathers them from all lock files first, so that a registry is asked once and the files share its time limit."""

    def __init__(self, base: Tree, head: Tree) -> None:
        self._base, self._head = base, head
        self._found: dict[str, dict[str, list[Package]]] = defaultdict(dict)  # by ecosystem and path

    def read(self, change: Change) -> None:
        for ecosystem in ECOSYSTEMS:
            part = ecosystem.dependencies
            if part and change.new and (entries := part.mismatches(self._head, change.new)):
                before = set(map(_meaning, part.mismatches(self._base, change.old or "")))
                self._found[ecosystem.name][change.new] = [entry for entry in entries if _meaning(entry) not in before]

    def settled(self, facts: RegistryFacts) -> Iterator[Notice | Skipped]:
        """A notice for each mismatch, and a record of the entries that the registry did not answer for."""
        for ecosystem in ECOSYSTEMS:
            by_path = self._found[ecosystem.name]
            doubtful = [entry for entries in by_path.values() for entry in _renamed(entries)[:MAX_QUESTIONS]]
            is_swap: Mapping[Package, bool] = {}
            if doubtful and ecosystem.dependencies:
                is_swap = ecosystem.dependencies.swaps(doubtful, partial(facts.requirements_in, ecosystem.name))
            for path, entries in by_path.items():
                for entry in [entry for entry in entries if not entry.via or is_swap.get(entry)][:MAX_NOTICES]:
                    subject, name = one_line(entry.source, 200), one_line(entry.name, 200)
                    yield Notice(rule=Rule.LOCK_MISMATCH, subject=subject, path=path, line=entry.line, package=name)
                if unanswered := [entry for entry in _renamed(entries) if entry not in is_swap]:
                    yield _unanswered(path, unanswered)


def _meaning(entry: Package) -> tuple[object, ...]:
    return entry.name, entry.source, entry.via


def _renamed(entries: Sequence[Package]) -> list[Package]:
    return [entry for entry in entries if entry.via]


def _unanswered(path: str, entries: Sequence[Package]) -> Skipped:
    first, *others = entries
    more = f", and {len(others):,} more such entries" if others else ""
    return Skipped(
        one_line(f"why {path} fetches {first.source} for {first.name}", 300) + more,
        one_line(f"the registry did not say whether {first.via[0]} asks for that alias", 300),
        Effect.WARN,
        "Scan again, or make the lock file afresh and see that the entry stays.",
        path,
        first.line,
    )
