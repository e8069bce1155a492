"""Finds the lock entries that a change makes fetch something else than they name."""

from collections.abc import Iterator, Mapping, Sequence

from cujo_service.scan.ecosystems.catalogue import ECOSYSTEMS
from cujo_service.scan.ecosystems.node.locks.graph import split_spec
from cujo_service.scan.ecosystems.node.locks.mismatches import is_range
from cujo_service.scan.model.changes import Change
from cujo_service.scan.model.observations import Notice
from cujo_service.scan.model.packages import Package
from cujo_service.scan.planning.routes.registry_facts import RegistryFacts
from cujo_service.scan.planning.routes.sources import MAX_NOTICES
from cujo_service.scan.repository.tree import Tree
from cujo_service.text import one_line

MAX_QUESTIONS = 200  # about one lock file


def new_mismatches(base: Tree, head: Tree, change: Change) -> Iterator[Package]:
    for ecosystem in ECOSYSTEMS:
        part = ecosystem.dependencies
        if part and change.new and (found := part.mismatches(head, change.new)):
            before = {(each.name, each.source, each.via) for each in part.mismatches(base, change.old or "")}
            yield from (each for each in found if (each.name, each.source, each.via) not in before)


def mismatch_notices(by_path: Mapping[str, Sequence[Package]], facts: RegistryFacts) -> Iterator[Notice]:
    """The registry is asked once for all lock files, so that they share its time limit."""
    renamed = [each for entries in by_path.values() for each in [each for each in entries if each.via][:MAX_QUESTIONS]]
    unasked = _unasked(renamed, facts)
    for path, entries in by_path.items():
        for each in [each for each in entries if not each.via or each in unasked][:MAX_NOTICES]:
            subject, name = one_line(each.source, 200), one_line(each.name, 200)
            yield Notice(rule="lock-mismatch", subject=subject, path=path, line=each.line, package=name)


def _unasked(renamed: list[Package], facts: RegistryFacts) -> set[Package]:
    """Those whose parent, as it was published, asks for a range of the name itself."""
    parents = {each: split_spec(each.via[0]) for each in renamed}
    asked = facts.npm_requirements(list(parents.values())) if parents else {}
    specs = {each: asked.get(parent, {}).get(each.name) for each, parent in parents.items()}
    return {each for each, spec in specs.items() if spec is not None and is_range(spec)}
